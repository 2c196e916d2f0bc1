"""Divides blocks into pages: runs of whole records that are small enough to read again for one query."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import polars as pl

from logwitness.sources.reading import Block

# Parsing this much again takes a few milliseconds, and 10 GB has only 40,000 of them.
PAGE_BYTES = 256 << 10
# A page with more shapes than this is `mixed`: it is not listed under each, and may hold any.
_MAX_KEYS = 256

_PLACES = pl.Schema(
    {
        "block": pl.UInt32,
        "file": pl.String,
        "offset": pl.Int64,
        "length": pl.Int64,
        "first_line": pl.Int64,
        "lines": pl.Int64,
    }
)


@dataclass(frozen=True)
class Pages:
    """`table` has a row for each page, in the order read. `keys` pairs a row's number with the short keys it holds."""

    table: pl.DataFrame
    keys: pl.DataFrame


def short(key: pl.Expr) -> pl.Expr:
    """Half of a key. Two shapes that share it only cause a page to be read in vain."""
    return key.cast(pl.UInt32, wrap_numerical=True)


def paginate(blocks: Sequence[Block], records: pl.DataFrame, wanted: pl.Expr, page_bytes: int = PAGE_BYTES) -> Pages:
    """The pages of these blocks, given all their records. Only the `wanted` ones are counted and listed."""
    records = records.select("block", "line", "end_line", "time", "understood", key=short(pl.col("key")), wanted=wanted)
    starts = _safe_starts(records) if any(len(block.data) > page_bytes for block in blocks) else pl.Series()
    places = [place for index, block in enumerate(blocks) for place in _places(index, block, starts, page_bytes)]
    table = pl.DataFrame(places, _PLACES, orient="row").with_row_index("page")
    paged = records.filter("wanted")
    position = table.select(_position("first_line")).to_series()
    paged = paged.with_columns(page=position.search_sorted(paged.select(_position("line")).to_series(), "right") - 1)
    counts = paged.group_by("page").agg(
        records=pl.len().cast(pl.Int64),
        not_understood=((pl.col("end_line") - pl.col("line") + 1) * ~pl.col("understood")).sum(),
        first_time=pl.min("time"),
        last_time=pl.max("time"),
    )
    table = table.join(counts, on="page", how="left", maintain_order="left")
    keys = paged.select("page", "key").unique().filter(pl.len().over("page") <= _MAX_KEYS)
    mixed = ~pl.col("page").is_in(keys["page"].unique().implode())
    table = table.with_columns(pl.col("records", "not_understood").fill_null(0), mixed=mixed)
    return Pages(table.drop("page", "block"), keys)


def join_pages(parts: Sequence[Pages]) -> Pages:
    """The pages of several batches as one."""
    keys, before = [], 0
    for part in parts:
        keys.append(part.keys.with_columns(pl.col("page") + before))
        before += part.table.height
    return Pages(pl.concat((part.table for part in parts), rechunk=True), pl.concat(keys))


def _position(line: str) -> pl.Expr:
    return pl.col("block").cast(pl.Int64) * (1 << 40) + pl.col(line)


def _safe_starts(records: pl.DataFrame) -> pl.Series:
    """Where a parse can begin and give the same records: no record spans the line, and it has a stamp of its own."""
    time = pl.col("time")
    own_time = time.is_null() | (time != time.shift(1))
    start = _position("line")
    safe = (_position("end_line").cum_max().shift(1) < start) & own_time
    return records.select(start.filter(safe)).to_series()


def _places(index: int, block: Block, starts: pl.Series, size: int) -> list[tuple[int, str, int, int, int, int]]:
    data, base = block.data, index << 40
    cuts = [(0, block.first_line)]
    steps = range(size, len(data) - size // 2, size)
    lines = list(accumulate((block.line_feeds(step - size, step) for step in steps), initial=block.first_line))[1:]
    found = starts.search_sorted(pl.Series([base + line for line in lines]), "right") if lines else pl.Series()
    for step, line, place in zip(steps, lines, found, strict=True):
        if place == len(starts):
            break
        ahead = starts[place] - base - line
        cut = step
        for _ in range(ahead):
            if not (cut := data.find(b"\n", cut, step + size // 2) + 1):
                break
        if cut:
            cuts.append((cut, line + ahead))
    ends = [*cuts[1:], (len(data), block.first_line + block.lines)]
    path = block.source.file.path
    return [
        (index, path, block.offset + start, end - start, first, last - first)
        for (start, first), (end, last) in zip(cuts, ends, strict=True)
    ]
