"""Finds the pages that a query can match, and reads only those again."""

from collections.abc import Iterator, Mapping
from itertools import groupby

import polars as pl

from logwitness.analysis.scan.folding import ELLIPSIS
from logwitness.analysis.scan.pages import Pages, short
from logwitness.analysis.scan.selection import Selection
from logwitness.analysis.scan.shaping import key
from logwitness.errors import InputError
from logwitness.sources.inputs.logfile import READ_ERRORS, describe, open_bytes
from logwitness.sources.reading import BLOCK_BYTES, Block, Source

# A query with a limit is often answered by the first few pages, so the first step is small and the next ones double.
_FIRST_STEP_BYTES = 512 << 10


def candidates(pages: Pages, shapes: pl.DataFrame, selection: Selection) -> pl.DataFrame:
    """The pages that can hold a selected record, by the earliest time that one can have (`earliest`)."""
    rows = shapes.filter(selection.of_groups() & selection.of_times("first_time", "last_time"))
    lines = pl.col("first_line").append(pl.col("last_line"))
    spans = rows.group_by("file").agg(start=lines.min(), end=lines.max(), since=pl.min("first_time"))
    found = (
        pages.table.with_row_index("page")
        .filter(pl.col("records") > 0, selection.of_times("first_time", "last_time"))
        .join(spans, on="file")
        .filter(pl.col("first_line") <= pl.col("end"), pl.col("first_line") + pl.col("lines") > pl.col("start"))
    )
    # Pages list the shapes that they held before any folding.
    if rows.height < shapes.height and not rows["pattern"].str.ends_with(ELLIPSIS).any():
        keys = rows.select(short(key(pl.col("pattern"), pl.col("site"))).unique()).to_series()
        listed = pages.keys.filter(pl.col("key").is_in(keys.implode()))["page"]
        found = found.filter(pl.col("mixed") | pl.col("page").is_in(listed.implode()))
    earliest = pl.when(pl.col("first_time").is_not_null()).then(pl.max_horizontal("first_time", "since"))
    return found.with_columns(earliest=earliest).sort("earliest", "file", "offset", nulls_last=True)


def holding(pages: Pages, places: pl.DataFrame) -> pl.DataFrame:
    """The pages in which these places (`file`, `line`) lie."""
    found = places.sort("line").join_asof(
        pages.table.sort("first_line"), left_on="line", right_on="first_line", by="file", check_sortedness=False
    )
    return found.drop_nulls("offset").unique(["file", "offset"])


def steps(pages: pl.DataFrame) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """The pages a few at a time, each time with those that are left."""
    size = _FIRST_STEP_BYTES
    while not pages.is_empty():
        count = max(1, pages["length"].cum_sum().search_sorted(size, "right"))
        step, pages = pages.head(count), pages.slice(count)
        yield step, pages
        size = min(2 * size, 4 * BLOCK_BYTES)


def read(pages: pl.DataFrame, sources: Mapping[str, Source], selection: Selection) -> Iterator[list[Block]]:
    """The pages as batches of blocks, less those that lack the text asked for. Each file is passed over once."""
    batch: list[Block] = []
    held = 0
    rows = pages.sort("file", "offset").select("file", "offset", "length", "first_line", "lines").iter_rows()
    for path, places in groupby(rows, key=lambda row: row[0]):
        for block in _read_file(sources[path], [place[1:] for place in places]):
            if _may_contain(block, selection):
                batch.append(block)
                held += len(block.data)
            if held >= BLOCK_BYTES // 2:
                yield batch
                batch, held = [], 0
    if batch:
        yield batch


def _read_file(source: Source, places: list[tuple[int, int, int, int]]) -> Iterator[Block]:
    file, position = source.file, 0
    try:
        with open_bytes(file) as stream:
            for offset, length, first_line, lines in places:
                if file.compression is None:
                    stream.seek(offset)
                else:
                    for start in range(position, offset, BLOCK_BYTES):
                        stream.read(min(BLOCK_BYTES, offset - start))
                block, position = Block(source, offset, first_line, stream.read(length)), offset + length
                if len(block.data) != length or block.lines != lines:
                    raise InputError(f"{file.path}: it was rotated or rewritten while being read; run again")
                yield block
    except READ_ERRORS as error:
        raise InputError(f"{file.path}: cannot be read again: {describe(error)}") from error


def _may_contain(block: Block, selection: Selection) -> bool:
    """Whether the bytes can hold the text. A reader may unescape or join what it finds, and then they cannot tell."""
    if not selection.contains:
        return True
    plain = all(
        text.isascii() and text.isprintable() and not set(text) & set("\"\\<>&/'") for text in selection.contains
    )
    if not plain or b"\0" in block.data or b"\x1b" in block.data:
        return True
    lowered = block.data.lower()
    return any(text.lower().encode() in lowered for text in selection.contains)
