"""The lines of some blocks as arrays, from which bytes and numbers are taken by position."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from logwitness.analysis.scan.skim.blanking import Bytes, blank
from logwitness.sources.reading import Block, gathered

Ints = NDArray[np.int64]

# This much, with what is made of it, stays in the processor's cache.
_STEP_BYTES = 2 << 20


@dataclass(frozen=True)
class Lines:
    """Line `i` is `starts[i]:ends[i]` of its block's text. Block `b` begins with line `firsts[b]`."""

    data: list[bytes]
    starts: Ints
    ends: Ints
    firsts: Ints
    files: Ints
    """A number for each block's file."""
    blanked: pl.Series
    """A hash of each line when blanked."""

    @classmethod
    def of(cls, blocks: Sequence[Block]) -> "Lines":
        starts = np.concatenate([np.r_[0, block.ends[:-1] + 1] for block in blocks])
        ends = np.concatenate([block.ends for block in blocks])
        hashes = pl.concat([_hashes(some) for some in gathered(blocks, _STEP_BYTES)], rechunk=True)
        firsts = np.cumsum([0, *(block.lines for block in blocks)])
        files = np.unique([block.source.file.path for block in blocks], return_inverse=True)[1]
        return cls([block.data for block in blocks], starts, ends, firsts, files, hashes)

    def __len__(self) -> int:
        return len(self.starts)

    def block_of(self, rows: Ints) -> Ints:
        """The block of each of these lines."""
        return np.searchsorted(self.firsts, rows, "right") - 1

    def texts(self, rows: Ints) -> list[bytes]:
        """These lines, without their line ends."""
        spans = zip(self.block_of(rows).tolist(), self.starts[rows].tolist(), self.ends[rows].tolist(), strict=True)
        return [self.data[block][start:end].rstrip(b"\r") for block, start, end in spans]

    def take(self, rows: Ints, at: Ints, width: int) -> Bytes:
        """A row of `width` bytes from each of these lines, which are in order, beginning at its place `at`."""
        places, table = self.starts[rows] + at, np.empty(len(rows), f"V{width}")
        for data, (first, end) in zip(self.data, pairwise(np.searchsorted(rows, self.firsts).tolist()), strict=True):
            if first < end:
                table[first:end] = np.ndarray(len(data) - width + 1, table.dtype, data, strides=(1,))[places[first:end]]
        return table.view(np.uint8).reshape(-1, width)


def only(block: Block, rows: Ints) -> Block:
    """A block with just these of its lines, which are in order."""
    breaks = np.flatnonzero(np.diff(rows) != 1)
    first, last = np.r_[rows[:1], rows[breaks + 1]], np.r_[rows[breaks], rows[-1:]]
    spans = zip(np.where(first, block.ends[first - 1] + 1, 0).tolist(), (block.ends[last] + 1).tolist(), strict=True)
    data = b"".join([block.data[start:end] for start, end in spans])
    return replace(block, data=data, numbers=pl.Series(rows + block.first_line))


def _hashes(blocks: Sequence[Block]) -> pl.Series:
    """Small blocks are blanked as one text, since each step has a fixed cost."""
    ended = [block.data if block.data.endswith(b"\n") else block.data + b"\n" for block in blocks]
    text, offsets = np.frombuffer(b"".join(ended), np.uint8), accumulate(map(len, ended), initial=0)
    ends = np.concatenate([block.ends + offset for block, offset in zip(blocks, offsets, strict=False)]) + 1
    blanked = np.empty((1, len(text)), np.uint8)
    cuts = np.unique(ends[np.searchsorted(ends, [*range(_STEP_BYTES, len(text), _STEP_BYTES), len(text)])])
    for start, end in pairwise([0, *cuts.tolist()]):
        blank(text[start:end], blanked[0, start:end])
    whole = pl.lit(pl.Series(blanked).cast(pl.List(pl.UInt8)).cast(pl.Binary))
    lengths = np.diff(ends, prepend=0)
    spans = pl.DataFrame({"start": ends - lengths, "length": lengths})
    return spans.select(whole.bin.slice("start", "length").hash()).to_series()


def digits(table: Bytes) -> Ints:
    """The whole number that each row spells."""
    number = np.zeros(len(table), np.int64)
    for column in table.T:
        number *= 10
        number += column & 0x0F
    return number


def decimals(table: Bytes, whole: int) -> NDArray[np.float64]:
    """The number in each row, which has `whole` digits and then perhaps a point and more."""
    scale = 10 ** max(0, table.shape[1] - whole - 1)
    before, after = digits(table[:, :whole]), digits(table[:, whole + 1 :])
    # One division rounds as reading the text does, but only while a float holds every digit.
    if 10**whole * scale < 2**53:
        return (before * scale + after).astype(np.float64) / scale
    return before.astype(np.float64) + after.astype(np.float64) / scale
