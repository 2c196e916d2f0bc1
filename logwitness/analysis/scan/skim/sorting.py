"""Sorts the lines of one dialect into those that the parser has to read, and those whose records follow without it."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from logwitness.analysis.scan.skim.lines import Ints, Lines, decimals, digits
from logwitness.analysis.scan.skim.memory import NONE, Memory
from logwitness.analysis.scan.skim.probing import MAX_PINS, Stamp

Flags = NDArray[np.bool_]

MINUTE = 60_000_000
# Microseconds in a unit of a count since 1970, by its number of digits.
_EPOCH_UNITS = {10: 1e6, 13: 1e3, 16: 1.0}
# An odd number with well-mixed bits, to fold pinned bytes into a hash.
_MIX = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Skimmed:
    """The lines at `rows` need no parsing. Each is `micros` later than its anchor, which is a line that is parsed."""

    rows: Ints
    kinds: pl.DataFrame
    kind: Ints
    duration: NDArray[np.float64]
    """NaN where the kind's own holds."""
    anchor: Ints
    anchor_micros: Ints
    """What the anchor's stamp says, less the part that the two stamps share."""
    micros: Ints

    @property
    def all_headed(self) -> bool:
        return bool(self.kinds["headed"].to_numpy()[self.kind].all())


def sort_lines(lines: Lines, memory: Memory) -> Skimmed | None:
    """None if too few lines are plain to be worth it."""
    stencils = memory.stencils(lines)
    column = {name: stencils[name].to_numpy() for name in stencils.columns}
    rows = np.flatnonzero(column["stamp"] != NONE)
    if 2 * len(rows) < len(lines):
        return None
    kinds, found = memory.kinds(lines, rows, _keys(lines, rows, column))
    kind = np.full(len(lines), NONE)
    kind[rows] = found
    plain = kinds["plain"]
    if memory.multiline:
        # After a header that may open a message of several lines, any line without a header may be part of it.
        plain &= kinds["headed"]
    skimmed = _far_from_others(np.append(plain.to_numpy(), False)[kind], kinds["lane"], kind, lines.firsts)

    duration = np.full(len(lines), np.nan)
    for index, rows in _by_value(column["duration"], skimmed):
        width, whole, seconds = memory.durations[index]
        table = lines.take(rows, column["duration_at"][rows], width)
        duration[rows] = decimals(table, whole) * seconds
        skimmed[rows[(table > ord("9")).any(axis=1)]] = False
    anchor, micros = np.zeros(len(lines), np.int64), np.zeros(len(lines), np.int64)
    for index, rows in _by_value(column["stamp"], skimmed):
        micros[rows], opens = _times(lines, rows, column["stamp_at"][rows], memory.stamps[index])
        anchor[rows] = rows[opens][np.cumsum(opens) - 1]
        skimmed[rows[opens]] = False
    rows = np.flatnonzero(skimmed)
    anchor = anchor[rows]
    return Skimmed(rows, kinds, kind[rows], duration[rows], anchor, micros[anchor], micros[rows] - micros[anchor])


def _by_value(values: Ints, wanted: Flags) -> list[tuple[int, Ints]]:
    """Each value but NONE, with the wanted rows that have it."""
    rows = np.flatnonzero(wanted & (values != NONE))
    values = values[rows]
    return [(int(value), rows[values == value]) for value in np.flatnonzero(np.bincount(values))]


def _keys(lines: Lines, rows: Ints, column: dict[str, Ints]) -> pl.Series:
    """For these lines, a hash of the blanked text and of the numbers that are pinned."""
    keys = column["blanked"].astype(np.uint64)
    for pin in range(MAX_PINS):
        for width, some in _by_value(column[f"pin{pin}_width"], column["stamp"] != NONE):
            padded = np.zeros((len(some), 8), np.uint8)
            padded[:, :width] = lines.take(some, column[f"pin{pin}_at"][some], width)
            keys[some] = keys[some] * _MIX + padded.view(np.uint64)[:, 0]
    return pl.Series(keys[rows])


def _far_from_others(plain: Flags, lanes: pl.Series, kind: Ints, firsts: Ints) -> Flags:
    """The plain lines that have plain lines on both sides in their lane. The parser needs the rest to join records."""
    plain[firsts[:-1]] = plain[firsts[1:] - 1] = False
    rows = np.flatnonzero(plain)
    others_before = rows - np.arange(len(rows))
    lane = lanes.hash().to_numpy()[kind[rows]]
    order = np.argsort(lane, kind="stable")
    rows, others_before, lane = rows[order], others_before[order], lane[order]
    adjoins = (lane[1:] == lane[:-1]) & (others_before[1:] == others_before[:-1])
    far = np.zeros(len(plain), np.bool_)
    far[rows[1:-1]] = adjoins[1:] & adjoins[:-1]
    return far


def _times(lines: Lines, rows: Ints, at: Ints, stamp: Stamp) -> tuple[Ints, Flags]:
    """Microseconds past the hour or since 1970, and whether each line opens a run that shares all else of its time."""
    table = lines.take(rows, at, stamp.width)
    opens = np.zeros(len(rows), np.bool_)
    if stamp.minutes < 0:
        count = decimals(table, stamp.digits)
        micros = np.rint(count * _EPOCH_UNITS[stamp.digits] if stamp.digits in _EPOCH_UNITS else count / 1e3)
        micros, odd = micros.astype(np.int64), (table > ord("9")).any(axis=1) | (table[:, 0] == ord("0"))
    else:
        start, known = stamp.minutes, min(stamp.digits, 6)
        minutes, seconds = digits(table[:, start : start + 2]), digits(table[:, start + 3 : start + 5])
        fraction = digits(table[:, start + 6 : start + 6 + known]) * 10 ** (6 - known)
        micros, odd = minutes * MINUTE + seconds * 1_000_000 + fraction, (minutes > 59) | (seconds > 59)
        table[:, start : start + 5] = table[:, start + 6 : start + 6 + stamp.digits] = 0
        shared = table.view(f"V{stamp.width}")[:, 0]
        # A clock that goes back within one hour may be going through that hour again, as when summer time ends.
        opens[1:] = (shared[1:] != shared[:-1]) | (np.diff(micros) < -MINUTE)
    block = np.searchsorted(lines.firsts, rows, "right")
    opens[1:] |= odd[1:] | odd[:-1] | (block[1:] != block[:-1])
    opens[0] = True
    return micros, opens
