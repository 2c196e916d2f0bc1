"""What a scan has learned about the lines of one dialect: their stencils, and the kind of record that each gives."""

import threading
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from logwitness.analysis.scan.skim.blanking import blank
from logwitness.analysis.scan.skim.lines import Ints, Lines
from logwitness.analysis.scan.skim.probing import (
    MAX_PINS,
    Duration,
    Specimen,
    Stamp,
    Stencil,
    find_kinds,
    find_stencils,
)
from logwitness.sources.parse.headers import Dialect

# Learning a stencil takes as long as parsing four lines, so it has to be seen more often than that.
_MIN_SEEN = 6
# A round of learning also has a fixed cost, which is that of parsing about this many lines.
_MIN_LINES = 1500
# About 30 MB. Past it, all is forgotten and learned again.
_MAX_ROWS = 100_000
_SLOT_BITS = 18

T = TypeVar("T")

NONE = -1
_PINS = [f"pin{index}_{part}" for index in range(MAX_PINS) for part in ("at", "width")]
_STENCILS = pl.Schema(
    {"id": pl.UInt64} | dict.fromkeys(("stamp_at", "stamp", "duration_at", "duration", *_PINS), pl.Int64)
)
_COUNTS = pl.Schema({"id": pl.UInt64, "count": pl.Int64})


@dataclass(frozen=True)
class Found:
    """A table of what is known, and the row in it for each line, or NONE."""

    table: pl.DataFrame
    places: Ints

    def of_lines(self, column: str, rows: Ints | None = None) -> NDArray[Any]:
        """The column's value for each line, or for these. It is NONE where nothing is known."""
        values = np.append(self.table[column].to_numpy(), NONE)
        return values[self.places if rows is None else self.places[rows]]

    def by(self, column: str, wanted: NDArray[np.bool_] | bool = True) -> list[tuple[int, Ints]]:
        """Each of the column's values but NONE, with the wanted lines that have it."""
        if not (self.table[column] != NONE).any():
            return []
        values = self.of_lines(column)
        rows = np.flatnonzero((values != NONE) & wanted)
        values = values[rows]
        return [(int(value), rows[values == value]) for value in np.flatnonzero(np.bincount(values))]


class Memory:
    """Threads share it. Only one learns at a time, so that nothing is learned twice."""

    def __init__(self, dialect: Dialect):
        self.stamps: list[Stamp] = []
        self.durations: list[Duration] = []
        self.multiline = False
        """Whether a header was seen that may open a message of several lines."""
        self._dialect = dialect
        self._lock = threading.Lock()
        self._stencils, self._counts = _STENCILS.to_frame(), _COUNTS.to_frame()
        self._unlearned = 0
        self._kinds: pl.DataFrame | None = None

    def stencils(self, lines: Lines) -> Found:
        """The stencil of each line. Its `stamp` and `duration` index the lists."""
        with self._lock:
            if self._stencils.height > _MAX_ROWS:
                self._stencils = _STENCILS.to_frame()
            places = _places(self._stencils, lines.blanked)
            if (unknown := np.flatnonzero(places == NONE)).size:
                self._learn_stencils(lines, pl.DataFrame({"row": unknown, "id": lines.blanked.gather(unknown)}))
                places[unknown] = _places(self._stencils, lines.blanked.gather(unknown))
            return Found(self._stencils, places)

    def kinds(self, lines: Lines, rows: Ints, keys: NDArray[np.uint64]) -> Found:
        """The kind of record of each of these lines, whose `keys` stand for stencil and pins."""
        given, places = pl.DataFrame({"id": keys, "row": rows}), np.full(len(lines), NONE)
        with self._lock:
            if self._kinds is not None and self._kinds.height > _MAX_ROWS:
                self._kinds = None
            if self._kinds is not None:
                places[rows] = _places(self._kinds, given["id"])
            unknown = given.filter(places[rows] == NONE)
            self._unlearned += unknown.height
            if self._kinds is None or self._unlearned >= _MIN_LINES:
                self._unlearned = 0
                new = unknown.unique("id")
                kinds = find_kinds(lines.texts(new["row"].to_numpy()), self._dialect).with_columns(new["id"])
                self.multiline |= kinds["multiline"].any()
                self._kinds = kinds if self._kinds is None else pl.concat([self._kinds, kinds], rechunk=True)
                places[unknown["row"].to_numpy()] = _places(self._kinds, unknown["id"])
            return Found(self._kinds, places)

    def _learn_stencils(self, lines: Lines, unknown: pl.DataFrame) -> None:
        seen = unknown.group_by("id").agg(pl.first("row"), here=pl.len().cast(pl.Int64))
        seen = seen.join(self._counts, on="id", how="left").with_columns(pl.col("count").fill_null(0) + pl.col("here"))
        earlier = self._counts.join(seen, on="id", how="anti")
        self._counts = pl.concat([earlier, seen.select(_COUNTS.names())]).tail(_MAX_ROWS)
        ripe = seen.filter(pl.col("count") >= _MIN_SEEN)
        if ripe["count"].sum() < _MIN_LINES:
            return
        texts = lines.texts(ripe["row"].to_numpy().astype(np.int64))
        blanked = blank(np.frombuffer(b"\n".join(texts), np.uint8)).tobytes().split(b"\n")
        specimens = [Specimen(*parts) for parts in zip(texts, blanked, ripe["count"], strict=True)]
        hashes = ripe["id"].to_list()
        found = [self._row(hashes[index], each) for index, each in find_stencils(specimens, self._dialect).items()]
        self._stencils = pl.concat([self._stencils, pl.DataFrame(found, _STENCILS, orient="row")], rechunk=True)

    def _row(self, blanked: int, stencil: Stencil | None) -> list[int]:
        row = [blanked]
        if stencil:
            row += [stencil.stamp_at, _place(self.stamps, stencil.stamp), stencil.duration_at]
            row.append(_place(self.durations, stencil.duration) if stencil.duration else NONE)
            row += [number for pin in stencil.pins for number in pin]
        return row + [NONE] * (len(_STENCILS) - len(row))


def _place(known: list[T], value: T) -> int:
    if value not in known:
        known.append(value)
    return known.index(value)


def _places(table: pl.DataFrame, ids: pl.Series) -> Ints:
    """The row of each id, or NONE. The ids are hashes, so their first bits are a slot that few of them share."""
    known, wanted = table["id"].to_numpy(), ids.to_numpy()
    if not len(known):
        return np.full(len(wanted), NONE)
    slots, order = np.zeros(1 << _SLOT_BITS, np.int32), np.argsort(known)
    slots[(known >> np.uint64(64 - _SLOT_BITS)).view(np.int64)] = np.arange(len(known))
    places: Ints = slots[(wanted >> np.uint64(64 - _SLOT_BITS)).view(np.int64)].astype(np.int64)
    missed = np.flatnonzero(known[places] != wanted)
    nearest = order[np.searchsorted(known[order], wanted[missed]).clip(max=len(known) - 1)]
    places[missed] = np.where(known[nearest] == wanted[missed], nearest, NONE)
    return places
