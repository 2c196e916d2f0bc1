"""Gives each skimmed line its record: that of a parsed line like it, with its own time and duration."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from logwitness.analysis.scan.profile import GROUP, GROUPED_BY
from logwitness.analysis.scan.shaping import shape_records
from logwitness.analysis.scan.skim.lines import Ints, Lines, only
from logwitness.analysis.scan.skim.memory import Memory
from logwitness.analysis.scan.skim.sorting import MINUTE, Skimmed
from logwitness.sources.reading import SCHEMA, Block, gathered, parse

# What every record has, and what only a parsed one has.
_OF_ALL = ("block", "line", "end_line", "time", "duration", "group", "key", "understood")
_OF_PARSED = tuple(dict.fromkeys((*_OF_ALL, *GROUPED_BY, "pattern", "site", "message", "multiline")))


@dataclass(frozen=True)
class Part:
    """Blocks that share a dialect, and their lines."""

    blocks: Sequence[Block]
    lines: Lines
    memory: Memory
    skimmed: Skimmed

    def rest(self) -> list[Block]:
        """The blocks with only the lines that have to be parsed."""
        needed = np.ones(len(self.lines), np.bool_)
        needed[self.skimmed.rows] = False
        each = np.split(needed, self.lines.firsts[1:-1])
        return [only(block, np.flatnonzero(rows)) for block, rows in zip(self.blocks, each, strict=True)]


def all_records(parts: Sequence[Part]) -> tuple[pl.DataFrame, pl.DataFrame] | None:
    """All records in order, each with the row of the parsed one that it is `like`; and those. None on a surprise."""
    parsed = _parsed([block for part in parts for block in part.rest()])
    if parsed["multiline"].any() and not all(part.skimmed.all_headed for part in parts):
        for part in parts:
            part.memory.multiline = True
        return None
    frames, before = [parsed.select(*_OF_ALL, like=pl.int_range(pl.len()))], 0
    for part in parts:
        of_part = frames[0].filter(pl.col("block").is_between(before, before + len(part.blocks), "left"))
        if (derived := _derived(part, of_part, before)) is None:
            return None
        frames.append(derived)
        before += len(part.blocks)
    records = pl.concat(frames, rechunk=True)
    places = records["block"].to_numpy().astype(np.int64) << 40 | records["line"].to_numpy()
    return records[np.argsort(places, kind="stable")], parsed


def with_examples(
    records: pl.DataFrame, parsed: pl.DataFrame, blocks: Sequence[Block]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The two tables after some records were dropped, with the first of each group parsed once more."""
    firsts = records.with_row_index("row")[records["group"].arg_unique()]
    firsts = firsts.filter(firsts["line"] != parsed["line"].gather(firsts["like"]))
    if firsts.is_empty():
        return records, parsed
    lines = firsts.select("block", "line").partition_by("block", as_dict=True)
    more = _parsed([only(blocks[at], some["line"].to_numpy() - blocks[at].first_line) for (at,), some in lines.items()])
    like = records["like"].scatter(firsts["row"], range(parsed.height, parsed.height + more.height))
    return records.with_columns(like), pl.concat([parsed, more])


def _parsed(blocks: Sequence[Block]) -> pl.DataFrame:
    frames, before = [], 0
    for batch in gathered(blocks):
        records = shape_records(parse(batch, [*SCHEMA, "multiline"]))
        frames.append(records.with_columns(GROUP, pl.col("block") + before).select(_OF_PARSED))
        before += len(batch)
    return pl.concat(frames, rechunk=True)


def _derived(part: Part, parsed: pl.DataFrame, before: int) -> pl.DataFrame | None:
    """None unless each model and anchor became a record of one line, and each anchor's time was read as it was here."""
    skimmed, lines = part.skimmed, part.lines
    shift = np.array([block.first_line for block in part.blocks]) - lines.firsts[:-1]
    single = parsed.filter(pl.col("line") == pl.col("end_line"))
    record_of = np.full(len(lines), -1)
    record_of[single["line"].to_numpy() - shift[single["block"].to_numpy() - before]] = np.arange(single.height)
    models, anchors = record_of[skimmed.model], record_of[skimmed.anchor]
    if (models < 0).any() or (anchors < 0).any():
        return None
    times: Ints = single["time"].cast(pl.Int64).fill_null(-1).to_numpy()[anchors]
    if ((times - skimmed.anchor_micros) % MINUTE).any():
        return None
    block: NDArray[np.uint32] = np.repeat(np.arange(len(part.blocks), dtype=np.uint32), np.diff(lines.firsts))
    block = block[skimmed.rows]
    line = pl.Series(skimmed.rows + shift[block])
    return (
        single.select("group", "key", "understood", "like")[models]
        .with_columns(
            block=block + np.uint32(before),
            line=line,
            end_line=line,
            time=pl.Series(times + skimmed.micros).cast(parsed["time"].dtype),
            duration=pl.Series(skimmed.duration, nan_to_null=True),
        )
        .select(parsed.columns)
    )
