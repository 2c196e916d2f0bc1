"""Gives the records of a batch with just what a profile needs, parsing as few of its lines as it can."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from logwitness.analysis.scan.profile import GROUP
from logwitness.analysis.scan.shaping import shape_records
from logwitness.analysis.scan.skim.lines import Ints, Lines
from logwitness.analysis.scan.skim.memory import Memory
from logwitness.analysis.scan.skim.sorting import MINUTE, Skimmed, sort_lines
from logwitness.sources.parse.headers import Dialect
from logwitness.sources.reading import BLOCK_BYTES, SCHEMA, Block, parse

# With fewer lines of a dialect in a batch, parsing them all is quicker.
_MIN_LINES = 1000
# After batches that could not be skimmed, this many at most go straight to the parser before the next try.
_LONGEST_PAUSE = 32
_MAX_EXAMPLES = 200_000

_COLUMNS = (
    *("block", "file", "line", "end_line", "time", "service", "level", "status", "duration", "understood"),
    *("key", "pattern", "site", "message"),
)


@dataclass
class _Pause:
    length: int = 0
    left: int = 0


@dataclass(frozen=True)
class _Part:
    """The blocks of a batch that share a dialect, by their places in it."""

    indexes: list[int]
    lines: Lines
    memory: Memory
    skimmed: Skimmed


@dataclass
class Skimmer:
    """Holds what one scan has learned. Threads may share it."""

    memories: dict[Dialect, Memory] = field(default_factory=dict)
    """These hold nothing about a file, so the scans of both sides of a comparison can share them."""
    gains: bool = False
    """Whether most of the last batch was skimmed. Batches may then be larger, since they take little memory."""
    _pauses: dict[Dialect, _Pause] = field(default_factory=lambda: defaultdict(_Pause))
    _examples: dict[int, int] = field(default_factory=dict)
    """For each group, the first line known to have its message."""
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def records(self, blocks: Sequence[Block]) -> pl.DataFrame:
        """The shaped records, in order. `message` is null for those that were not parsed."""
        parts = []
        for some in _groups(blocks):
            alike: dict[Dialect, list[int]] = defaultdict(list)
            for index in some:
                if _can_skim(block := blocks[index]):
                    alike[block.source.dialect].append(index)
            parts += [part for dialect, indexes in alike.items() if (part := self._sorted(blocks, indexes, dialect))]
        self.gains = 2 * sum(len(part.skimmed.rows) for part in parts) > sum(block.lines for block in blocks)
        if not parts:
            return _parsed(blocks).select(_COLUMNS)
        rest = list(blocks)
        for part in parts:
            needed = np.ones(len(part.lines), np.bool_)
            needed[part.skimmed.rows] = False
            for index, first, end in zip(part.indexes, part.lines.firsts, part.lines.firsts[1:], strict=False):
                rows = np.flatnonzero(needed[first:end])
                numbers = pl.Series(rows + blocks[index].first_line)
                rest[index] = replace(blocks[index], data=part.lines.joined(rows + first), numbers=numbers)
        parsed = _parsed(rest)
        if parsed["multiline"].any() and not all(part.skimmed.all_headed for part in parts):
            for part in parts:
                part.memory.multiline = True
            return _parsed(blocks).select(_COLUMNS)
        parsed = parsed.select(_COLUMNS)
        derived = [frame for part in parts if (frame := _derived(part, blocks, parsed)) is not None]
        if len(derived) < len(parts):
            return _parsed(blocks).select(_COLUMNS)
        records = pl.concat([parsed, *derived], rechunk=True)
        return records[np.argsort(_places(records["block"].to_numpy(), records["line"].to_numpy()), kind="stable")]

    def with_examples(self, records: pl.DataFrame, blocks: Sequence[Block]) -> pl.DataFrame:
        """The records with their `group`, and a `message` for each that may be the first of its group in its file."""
        records = records.with_columns(GROUP)
        rows = records["group"].arg_unique()
        firsts = records.select("group", "block", "line", unread=pl.col("message").is_null())[rows]
        wanted: dict[int, list[tuple[int, int]]] = defaultdict(list)
        with self._lock:
            if len(self._examples) > _MAX_EXAMPLES:
                self._examples.clear()
            for row, (group, block, line, unread) in zip(rows, firsts.iter_rows(), strict=True):
                if line <= self._examples.get(group, line):
                    self._examples[group] = line
                    if unread:
                        wanted[block].append((row, line))
        if not wanted:
            return records
        chosen = [_only(blocks[index], [line for _, line in places]) for index, places in wanted.items()]
        places = [row for places in wanted.values() for row, _ in places]
        return records.with_columns(records["message"].scatter(places, parse(chosen)["message"]))

    def _sorted(self, blocks: Sequence[Block], indexes: list[int], dialect: Dialect) -> _Part | None:
        if sum(blocks[index].lines for index in indexes) < _MIN_LINES:
            return None
        with self._lock:
            memory, pause = self.memories.setdefault(dialect, Memory(dialect)), self._pauses[dialect]
            if pause.left:
                pause.left -= 1
                return None
        try:
            lines = Lines.of([blocks[index] for index in indexes])
        except pl.exceptions.ComputeError:  # Not all of it is UTF-8.
            skimmed = None
        else:
            skimmed = sort_lines(lines, memory)
        if skimmed is None:
            pause.left, pause.length = pause.length, min(2 * pause.length + 1, _LONGEST_PAUSE)
            return None
        pause.length = 0
        return _Part(indexes, lines, memory, skimmed)


def _can_skim(block: Block) -> bool:
    """Tables and exports have records that are not lines, and a NUL would pass for a blank."""
    source = block.source
    return bool(block.data) and not (source.dialect.table or source.file.marked or b"\0" in block.data)


def _groups(blocks: Sequence[Block]) -> list[list[int]]:
    """The places of the blocks, in groups that are small enough to be parsed at once."""
    groups: list[list[int]] = [[]]
    held = 0
    for index, block in enumerate(blocks):
        if groups[-1] and held + len(block.data) > BLOCK_BYTES:
            groups.append([])
            held = 0
        groups[-1].append(index)
        held += len(block.data)
    return groups


def _parsed(blocks: Sequence[Block]) -> pl.DataFrame:
    frames = (
        shape_records(parse([blocks[index] for index in some], [*SCHEMA, "multiline"]))
        .select(*_COLUMNS, "multiline")
        .with_columns(pl.col("block") + some[0])
        for some in _groups(blocks)
    )
    return pl.concat(frames)


def _places(block: NDArray[np.uint32], line: Ints) -> Ints:
    return block.astype(np.int64) << 40 | line


def _only(block: Block, numbers: list[int]) -> Block:
    ends = np.r_[-1, block.ends] + 1
    rows = np.array(numbers) - block.first_line
    spans = zip(ends[rows].tolist(), ends[rows + 1].tolist(), strict=True)
    return replace(block, data=b"".join([block.data[start:end] for start, end in spans]), numbers=pl.Series(numbers))


def _derived(part: _Part, blocks: Sequence[Block], parsed: pl.DataFrame) -> pl.DataFrame | None:
    """The records of the skimmed lines; None if the parser did not read every anchor's time as it was read here."""
    skimmed, firsts = part.skimmed, part.lines.firsts
    among = np.searchsorted(firsts, skimmed.rows, "right") - 1
    block = np.array(part.indexes, np.uint32)[among]
    shift = (np.array([blocks[index].first_line for index in part.indexes]) - firsts[:-1])[among]
    known, wanted = (
        _places(parsed["block"].to_numpy(), parsed["line"].to_numpy()),
        _places(block, skimmed.anchor + shift),
    )
    anchors = np.searchsorted(known, wanted).clip(max=len(known) - 1)
    times = parsed["time"].cast(pl.Int64).fill_null(-1).to_numpy()[anchors]
    if (known[anchors] != wanted).any() or ((times - skimmed.anchor_micros) % MINUTE).any():
        return None
    files = [block.source.file for block in blocks]
    kinds = skimmed.kinds.select("service", "level", "status", "key", "pattern", "understood", "duration")[skimmed.kind]
    line = pl.Series(skimmed.rows + shift)
    return kinds.with_columns(
        block=block,
        line=line,
        end_line=line,
        time=pl.Series(times + skimmed.micros).cast(parsed["time"].dtype),
        duration=pl.lit(pl.Series(skimmed.duration, nan_to_null=True)).fill_null(pl.col("duration")),
        file=pl.Series([file.path for file in files]).gather(block),
        service=pl.col("service").fill_null(pl.Series([file.service for file in files]).gather(block)),
        site=pl.lit(""),
        message=pl.lit(None, pl.String),
    ).select(_COLUMNS)
