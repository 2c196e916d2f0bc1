"""Blocks of bytes in, one row for each record out. Nothing here loops over lines."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from logwitness.sources import limits
from logwitness.sources.inputs.logfile import LogFile
from logwitness.sources.parse.headers import Dialect, plain, read_headers
from logwitness.sources.parse.records import gather
from logwitness.sources.parse.tables import as_in_file
from logwitness.sources.parse.values import LEVEL
from logwitness.sources.time.clocks import Clock, carried_on, utc
from logwitness.sources.time.stamps import TIME

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# From this size on, NumPy finds line ends so much faster than `bytes.count` that importing it pays.
_LARGE_BYTES = 1 << 20
_STEP_BYTES = 512 << 10

SCHEMA = pl.Schema(
    {  # type: ignore[arg-type]
        "block": pl.UInt32,
        "file": pl.String,
        "line": pl.Int64,
        "end_line": pl.Int64,
        "message_line": pl.Int64,
        "time": TIME,
        "level": LEVEL,
        "service": pl.String,
        "host": pl.String,
        "logger": pl.String,
        "message": pl.String,
        "heading": pl.String,
        "detail": pl.String,
        "raw": pl.String,
        "status": pl.Int16,
        "duration": pl.Float64,
        "understood": pl.Boolean,
    }
)


@dataclass(frozen=True)
class Source:
    """A file, and how to read it."""

    file: LogFile
    format: str
    """The name of the format that most of its lines have."""
    assumptions: tuple[str, ...]
    """What was assumed about its times, in plain words."""
    dialect: Dialect
    clock: Clock


@dataclass(frozen=True)
class Block:
    """Whole records of one file. It carries all that `parse` needs, so it can be sent to another machine."""

    source: Source
    offset: int
    """Where it starts in the file, after decompression."""
    first_line: int
    data: bytes
    numbers: pl.Series | None = field(default=None, compare=False)
    """The number of each line, if some lines between them were left out."""

    @cached_property
    def lines(self) -> int:
        if len(self.data) >= _LARGE_BYTES:
            return len(self.ends)
        return self.data.count(b"\n") + (self.data[-1:] not in (b"\n", b""))

    @cached_property
    def ends(self) -> "NDArray[np.int64]":
        """The place of each line feed, and that of the missing one after an unfinished last line."""
        import numpy as np

        text = np.frombuffer(self.data, np.uint8)
        # As bits, eight times fewer bytes have to be searched.
        steps = [np.packbits(text[at : at + _STEP_BYTES] == ord("\n")) for at in range(0, len(text) + 1, _STEP_BYTES)]
        bits = np.concatenate(steps)
        some = np.flatnonzero(bits != 0)
        among = np.flatnonzero(np.unpackbits(bits[some]).view(np.bool_))
        unfinished = [len(text)] if self.data[-1:] not in (b"\n", b"") else []
        return np.concatenate([some[among >> 3] * 8 + (among & 7), np.array(unfinished, np.int64)])

    def line_feeds(self, start: int, end: int) -> int:
        """How many lie between these places."""
        if len(self.data) < _LARGE_BYTES:
            return self.data.count(b"\n", start, end)
        return int(self.ends.searchsorted(end) - self.ends.searchsorted(start))


def parse(blocks: Sequence[Block], columns: Sequence[str] | None = None) -> pl.DataFrame:
    """The records of these blocks, in order of block and line, with the columns of SCHEMA or just those named."""
    names = list(columns or SCHEMA)
    records = read_records(blocks)
    if records is None:
        return SCHEMA.to_frame().select(names)

    def each(values: list[str]) -> pl.Series:
        return pl.Series(values, dtype=pl.String).gather(records["block"])

    clocks = [block.source.clock for block in blocks]
    time = utc(records, clocks)
    if time.has_nulls():
        time = carried_on(time, records["block"], clocks)
    cited = as_in_file(records, [block.source.file.marked for block in blocks])
    return cited.with_columns(
        time=time,
        file=each([block.source.file.path for block in blocks]),
        service=pl.col("service").fill_null(each([block.source.file.service for block in blocks])),
    ).select(names)


def read_records(blocks: Sequence[Block]) -> pl.DataFrame | None:
    """The records with their stamps as written, or None if there are no lines."""
    alike: dict[int, list[int]] = {}
    dialects: list[Dialect] = []
    for index, block in enumerate(blocks):
        if block.data:
            if block.source.dialect not in dialects:
                dialects.append(block.source.dialect)
            alike.setdefault(dialects.index(block.source.dialect), []).append(index)
    parts = [_read_alike(blocks, indexes, dialects[dialect]) for dialect, indexes in alike.items()]
    if len(parts) < 2:
        return parts[0] if parts else None
    return pl.concat(parts).sort("block", maintain_order=True)


def _read_alike(blocks: Sequence[Block], indexes: list[int], dialect: Dialect) -> pl.DataFrame:
    chosen = [blocks[index] for index in indexes]
    places = pl.DataFrame(
        {"block": indexes, "line": [block.first_line for block in chosen], "count": [block.lines for block in chosen]},
        schema_overrides={"block": pl.UInt32},
    )
    lines = places.select("block", line=pl.int_ranges("line", pl.col("line") + pl.col("count"))).explode("line")
    if given := [
        (index, block.numbers) for index, block in zip(indexes, chosen, strict=True) if block.numbers is not None
    ]:
        rows = lines["block"].is_in([index for index, _ in given]).arg_true()
        lines = lines.with_columns(lines["line"].scatter(rows, pl.concat([numbers for _, numbers in given])))
    return _records(lines.with_columns(raw=_split(chosen)), dialect)


def read_apart(raw: pl.Series, block: pl.Series, dialect: Dialect) -> pl.DataFrame:
    """The records of some lines, like those of `read_records`. Lines of different blocks never share one."""
    lines = pl.DataFrame({"block": block, "raw": raw}).with_columns(line=pl.int_range(pl.len()))
    return _records(lines, dialect, block.eq_missing(block.shift(-1)))


def _records(lines: pl.DataFrame, dialect: Dialect, goes_on: pl.Series | bool = True) -> pl.DataFrame:
    return gather(read_headers(plain(lines["raw"]), dialect, goes_on).hstack(lines))


def _split(blocks: Sequence[Block]) -> pl.Series:
    # The empty line in front keeps Polars from taking the first bytes for a compressed file's.
    pieces = [b"\n"]
    for block in blocks:
        pieces.append(block.data.removeprefix(codecs.BOM_UTF8) if block.offset == 0 else block.data)
        if not block.data.endswith(b"\n"):
            pieces.append(b"\n")
    data = b"".join(pieces)
    if b"\0" in data:
        data = data.replace(b"\0", b"")
    try:
        raw = pl.read_lines(data, name="raw").to_series()[1:]
    except pl.exceptions.ComputeError:  # Not all of it is UTF-8.
        raw = pl.read_lines(data.decode(errors="replace").encode(), name="raw").to_series()[1:]
    raw = raw.rechunk()
    if raw.str.ends_with("\r").any():
        raw = raw.str.strip_chars_end("\r")
    if len(data) > limits.LINE_BYTES and (raw.str.len_bytes() > limits.LINE_BYTES).any():
        raw = raw.str.head(limits.LINE_BYTES)
    return raw
