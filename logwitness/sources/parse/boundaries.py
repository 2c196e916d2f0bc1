"""Finds the starts of lines that no record spans, where a file can be cut. The parser itself says which they are."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import polars as pl

from logwitness.sources import limits
from logwitness.sources.inputs.logfile import READ_ERRORS, open_bytes
from logwitness.sources.parse.parsing import Block, Source, read_records

# How much is parsed to find a boundary.
_WINDOW_BYTES = 32 << 10
# So many windows are parsed at once, since most of the cost of a small parse is fixed.
_WINDOWS = 128


def boundary(source: Source, data: bytes, end: int) -> int:
    """A boundary near `end`, or 0. The window doubles until one is found."""
    window = _WINDOW_BYTES
    while True:
        start = data.rfind(b"\n", 0, max(0, end - window)) + 1
        if found := _in_windows([Block(source, 1, 0, data[start:end])]):
            return start + found[0]
        if start == 0 or window >= limits.LINE_BYTES:
            return 0
        window *= 2


def planned(sources: Sequence[Source], size: int) -> dict[str, list[int]]:
    """For each large file that can seek, boundaries about `size` apart. Where none shows at once, one is left out."""
    cuts: dict[str, list[int]] = {}
    windows = _windows(sources, size)
    while some := list(islice(windows, _WINDOWS)):
        for index, place in sorted(_in_windows(some).items()):
            cuts.setdefault(some[index].source.file.path, []).append(some[index].offset + place)
    return cuts


def _windows(sources: Iterable[Source], size: int) -> Iterator[Block]:
    for source in sources:
        file = source.file
        if file.compression is None and file.size > size > 4 * _WINDOW_BYTES:
            step = file.size // (file.size // size + 1)
            try:
                with open_bytes(file) as stream:
                    for start in range(step, file.size - step // 2, step):
                        stream.seek(start)
                        data = stream.read(_WINDOW_BYTES)
                        first = data.find(b"\n") + 1
                        yield Block(source, start + first, 0, data[first : data.rfind(b"\n") + 1])
            except READ_ERRORS:  # Reading the file will meet the same error, and report it.
                continue


def _in_windows(windows: Sequence[Block]) -> dict[int, int]:
    """For the index of each window that has a boundary, its place in it."""
    records = read_records(windows)
    if records is None:
        return {}
    line, lines = pl.col("line"), pl.lit(pl.Series([window.lines for window in windows]).gather(records["block"]))
    # The lines at either edge of a window may belong to records that it does not show whole.
    inside = line.is_between(lines // 3 + 1, lines * 2 // 3)
    free = pl.col("end_line").cum_max().shift(1).over("block") < line
    # A record without a stamp takes its time from the one before, so it should not open a block.
    stamped = pl.col("stamp").is_not_null()
    last = records.filter(inside, free, stamped | ~stamped.any().over("block")).group_by("block").agg(line.max())
    return {
        index: len(windows[index].data) - len(windows[index].data.split(b"\n", number)[-1])
        for index, number in last.iter_rows()
    }
