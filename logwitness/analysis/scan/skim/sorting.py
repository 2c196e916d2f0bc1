"""Sorts the lines of one dialect into those that the parser has to read, and those whose records follow without it."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from logwitness.analysis.scan.skim.lines import Ints, Lines, decimals, digits
from logwitness.analysis.scan.skim.memory import NONE, Found, Memory
from logwitness.analysis.scan.skim.probing import MAX_PINS, Stamp

Flags = NDArray[np.bool_]

MINUTE = 60_000_000
# Microseconds in a unit of a count since 1970, by its number of digits.
_EPOCH_UNITS = {10: 1e6, 13: 1e3, 16: 1.0}
# An odd number with well-mixed bits, to fold pinned bytes into a hash.
_MIX = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Skimmed:
    """The lines at `rows` need no parsing. Each has a `model` and an `anchor`, which are lines that are parsed."""

    rows: Ints
    model: Ints
    """The first line of its file that has the same kind of record."""
    duration: NDArray[np.float64]
    anchor: Ints
    anchor_micros: Ints
    """What the anchor's stamp says, less the part that the two stamps share."""
    micros: Ints
    """How much later than its anchor the line is."""
    all_headed: bool


def sort_lines(lines: Lines, memory: Memory) -> Skimmed | None:
    """None if too few lines are plain to be worth it."""
    stencils = memory.stencils(lines)
    rows = np.flatnonzero(stencils.of_lines("stamp") != NONE)
    if 2 * len(rows) < len(lines):
        return None
    kinds = memory.kinds(lines, rows, _keys(lines, stencils)[rows])
    plain = kinds.of_lines("plain") == 1
    if memory.multiline:
        # After a header that may open a message of several lines, any line without a header may be part of it.
        plain &= kinds.of_lines("headed") == 1
    skimmed = _far_from_others(plain, kinds, lines.firsts)

    duration = kinds.of_lines("duration")
    for index, rows in stencils.by("duration", skimmed):
        width, whole, seconds = memory.durations[index]
        table = lines.take(rows, stencils.of_lines("duration_at", rows), width)
        duration[rows] = decimals(table, whole) * seconds
        skimmed[rows[np.flatnonzero(table > ord("9")) // width]] = False
    model = _models(lines, np.flatnonzero(skimmed), kinds)
    anchor, micros = np.zeros(len(lines), np.int64), np.zeros(len(lines), np.int64)
    for index, rows in stencils.by("stamp", skimmed):
        micros[rows], opens = _times(lines, rows, stencils.of_lines("stamp_at", rows), memory.stamps[index])
        anchor[rows] = rows[opens][np.cumsum(opens) - 1]
        skimmed[rows[opens]] = False
    rows = np.flatnonzero(skimmed & (model != np.arange(len(lines))))
    anchor, headed = anchor[rows], bool(kinds.of_lines("headed", rows).all())
    return Skimmed(rows, model[rows], duration[rows], anchor, micros[anchor], micros[rows] - micros[anchor], headed)


def _keys(lines: Lines, stencils: Found) -> NDArray[np.uint64]:
    """For each line, a hash of the blanked text and of the numbers that are pinned."""
    keys = lines.blanked.to_numpy().astype(np.uint64)
    for pin in range(MAX_PINS):
        for width, rows in stencils.by(f"pin{pin}_width"):
            padded = np.zeros((len(rows), 8), np.uint8)
            padded[:, :width] = lines.take(rows, stencils.of_lines(f"pin{pin}_at", rows), width)
            keys[rows] = (keys[rows] + padded.view(np.uint64)[:, 0]) * _MIX
    return keys


def _far_from_others(plain: Flags, kinds: Found, firsts: Ints) -> Flags:
    """The plain lines that have plain lines on both sides in their lane. The parser needs the rest to join records.

    If they all have headers, none goes on from the line before it, and only the line after counts.
    """
    plain[firsts[:-1]] = plain[firsts[1:] - 1] = False
    rows = np.flatnonzero(plain)
    others_before = rows - np.arange(len(rows))
    lane = kinds.of_lines("lane", rows)
    order = np.argsort(lane, kind="stable")
    rows, others_before, lane = rows[order], others_before[order], lane[order]
    adjoins = (lane[1:] == lane[:-1]) & (others_before[1:] == others_before[:-1])
    far = np.zeros(len(plain), np.bool_)
    far[rows[1:-1]] = adjoins[1:] & (adjoins[:-1] | kinds.of_lines("headed", rows).all())
    return far


def _models(lines: Lines, rows: Ints, kinds: Found) -> Ints:
    """For each of these lines, the first of them that is alike and in its file."""
    file = np.repeat(lines.files, np.diff(lines.firsts))[rows]
    frame = pl.DataFrame({"row": rows, "alike": kinds.of_lines("alike", rows) + file})
    model = np.full(len(lines), NONE)
    model[rows] = frame.select(pl.first("row").over("alike")).to_series().to_numpy()
    return model


def _times(lines: Lines, rows: Ints, at: Ints, stamp: Stamp) -> tuple[Ints, Flags]:
    """Microseconds past the hour or since 1970, and whether each line opens a run that shares all else of its time."""
    table = lines.take(rows, at, stamp.width)
    opens = np.zeros(len(rows), np.bool_)
    if stamp.minutes < 0:
        count = decimals(table, stamp.digits)
        micros = np.rint(count * _EPOCH_UNITS[stamp.digits] if stamp.digits in _EPOCH_UNITS else count / 1e3)
        micros, odd = micros.astype(np.int64), table[:, 0] == ord("0")
        odd[np.flatnonzero(table > ord("9")) // stamp.width] = True
    else:
        start, known = stamp.minutes, min(stamp.digits, 6)
        minutes, seconds = digits(table[:, start : start + 2]), digits(table[:, start + 3 : start + 5])
        fraction = digits(table[:, start + 6 : start + 6 + known]) * 10 ** (6 - known)
        micros, odd = minutes * MINUTE + seconds * 1_000_000 + fraction, (minutes > 59) | (seconds > 59)
        table[:, start : start + 5] = table[:, start + 6 : start + 6 + stamp.digits] = 0
        opens[1 + np.flatnonzero(table[1:] != table[:-1]) // stamp.width] = True
        # A clock that goes back within one hour may be going through that hour again, as when summer time ends.
        opens[1:] |= np.diff(micros) < -MINUTE
    opens[1:] |= odd[1:] | odd[:-1]
    opens[np.searchsorted(rows, lines.firsts[lines.firsts <= rows[-1]])] = True
    return micros, opens
