"""Blocks of bytes in, one row for each record out. Nothing here loops over lines."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from logwitness.sources import limits
from logwitness.sources.inputs.logfile import LogFile
from logwitness.sources.parse.headers import Dialect, plain, read_headers
from logwitness.sources.parse.records import gather
from logwitness.sources.parse.tables import as_in_file
from logwitness.sources.parse.values import LEVEL
from logwitness.sources.time.clocks import Clock, carried_on, utc
from logwitness.sources.time.stamps import TIME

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

    @cached_property
    def lines(self) -> int:
        return self.data.count(b"\n") + (self.data[-1:] not in (b"\n", b""))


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
    counts = [blocks[index].lines for index in indexes]
    raw = _split([blocks[index] for index in indexes])
    places = pl.DataFrame(
        {"block": indexes, "line": [blocks[index].first_line for index in indexes], "count": counts},
        schema_overrides={"block": pl.UInt32},
    )
    lines = places.select("block", line=pl.int_ranges("line", pl.col("line") + pl.col("count"))).explode("line")
    return gather(read_headers(plain(raw), dialect).hstack(lines.with_columns(raw=raw)))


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
