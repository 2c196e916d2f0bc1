"""The lines of some blocks as arrays, from which bytes and numbers are taken by position."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from logwitness.analysis.scan.skim.blanking import Bytes, blank
from logwitness.sources.reading import Block

Ints = NDArray[np.int64]

# This much, with what is made of it, stays in the processor's cache.
_STEP_BYTES = 2 << 20


@dataclass(frozen=True)
class Lines:
    """Line `i` is `data[starts[i]:starts[i + 1]]`, with its line feed. Block `b` begins with line `firsts[b]`."""

    data: bytes
    starts: Ints
    firsts: Ints
    blanked: pl.Series
    """A hash of each line when blanked."""

    @classmethod
    def of(cls, blocks: Sequence[Block]) -> "Lines":
        """Raises Polars' ComputeError if they are not UTF-8."""
        pieces = [block.data if block.data.endswith(b"\n") else block.data + b"\n" for block in blocks]
        data = b"".join(pieces)
        offsets = np.cumsum([0, *map(len, pieces)])
        starts = np.concatenate(
            [[0], *(block.ends + offset + 1 for block, offset in zip(blocks, offsets, strict=False))]
        )
        cuts = np.unique(starts[np.searchsorted(starts, [*range(0, len(data), _STEP_BYTES), len(data)])]).tolist()
        text = np.frombuffer(data, np.uint8)
        hashes = [_hashes(text[start:end]) for start, end in pairwise(cuts)]
        return cls(data, starts, np.searchsorted(starts, offsets), pl.concat(hashes, rechunk=True))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def texts(self, rows: Ints) -> list[bytes]:
        """These lines, without their line ends."""
        spans = zip(self.starts[rows].tolist(), self.starts[rows + 1].tolist(), strict=True)
        return [self.data[start : end - 1].rstrip(b"\r") for start, end in spans]

    def joined(self, rows: Ints) -> bytes:
        """These lines, which are in order, as one text."""
        breaks = np.flatnonzero(np.diff(rows) != 1)
        first, last = np.r_[rows[:1], rows[breaks + 1]], np.r_[rows[breaks], rows[-1:]]
        spans = zip(self.starts[first].tolist(), self.starts[last + 1].tolist(), strict=True)
        return b"".join([self.data[start:end] for start, end in spans])

    def take(self, rows: Ints, at: Ints, width: int) -> Bytes:
        """A row of `width` bytes from each of these lines, beginning at its place `at`."""
        table: Bytes = sliding_window_view(np.frombuffer(self.data, np.uint8), width)[self.starts[rows] + at]
        return table


def _hashes(text: Bytes) -> pl.Series:
    # The empty line in front keeps Polars from taking the first bytes for a compressed file's.
    return pl.read_lines(b"".join([b"\n", blank(text).data]), name="blanked").to_series()[1:].hash()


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
