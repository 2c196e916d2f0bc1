"""How any record of the incident stands: against the baseline, and as a possible cause."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Literal, NamedTuple

import polars as pl

from logwitness.analysis.case import Case
from logwitness.analysis.detect.candidate import Candidate, Course
from logwitness.analysis.detect.differences import Comparison
from logwitness.analysis.detect.events import Event
from logwitness.analysis.detect.lines import candidate_at, recognise
from logwitness.analysis.evidence.findings import cite
from logwitness.analysis.phrases import times
from logwitness.analysis.rank.ranking import Ranking
from logwitness.analysis.redaction import safe
from logwitness.analysis.verify.checks import is_ignored
from logwitness.domain.evidence import Level, Selector
from logwitness.domain.record import LogRecord

Mark = Literal["new", "changed", "shared", "uncompared"]
_VALUE = r"[\w./-]*\w"
# A rate or a number is unlike the healthy ones from this many times theirs, and a rate from this many more lines.
_FACTOR, _FEWEST_MORE = 2, 3
# The rarest healthy messages are read, up to this many records. In commoner ones, `detect` finds the shifts.
_MOST_HEALTHY = 20_000


class Kind(NamedTuple):
    """Records that differ only in their numbers and ids."""

    service: str
    level: Level | None
    status: int | None
    shape: str

    def selector(self) -> Selector:
        """Selects these records."""
        levels, statuses = (self.level,) if self.level else (), (self.status,) if self.status else ()
        return Selector(shapes=(self.shape,), services=(self.service,), levels=levels, statuses=statuses)


@dataclass(frozen=True)
class Spread:
    """How often a kind occurs, where it first does, and when it last does."""

    count: int
    first: tuple[str, int]
    last: datetime | None


class Standing:
    """Answers for any record what `compare` worked out only for the first of each kind."""

    def __init__(self, case: Case, comparison: Comparison, ranking: Ranking) -> None:
        self.case, self.comparison, self.ranking = case, comparison, ranking
        self._kinds: dict[tuple[str, int], Kind] = {}
        self._events = {
            Kind(event.service, event.level, event.status, shape): event
            for event in comparison.events
            for shape in (event.now.shapes if event.now else ())
        }
        # Of several candidates at one line, the likeliest stands for it.
        self._candidates = {
            (one.record.file, one.record.line): one
            for one in reversed(list(ranking.causes))
            if one.record and not one.is_absence
        }
        self._absences: dict[str, Candidate] = {}
        self._apart = {
            (shape, one.record.level, one.record.status)
            for one in self._candidates.values()
            for shape in one.selector.shapes
            if one.record and one.kind != "value"
        }
        self.shown: dict[str, str] = {}
        """What code has shown the model under each id."""

    @cached_property
    def services(self) -> frozenset[str]:
        """Those that wrote the logs of either side."""
        healthy = self.case.baseline.shapes["service"].unique() if self.case.baseline else ()
        return frozenset((*self.comparison.extent.services, *healthy))

    @cached_property
    def systems(self) -> frozenset[str]:
        """The plain words that are names."""
        return frozenset(name.lower() for name in (*self.services, *self.case.catalogue.names))

    @cached_property
    def spreads(self) -> dict[Kind, Spread]:
        """Every kind of record in the incident, in order of first appearance."""
        rows = (
            self.case.incident.shapes.with_columns(pl.col("service", "level", "shape", "file").cast(pl.String))
            .sort("first_time", "file", "first_line", nulls_last=True)
            .group_by(*Kind._fields, maintain_order=True)
            .agg(pl.sum("count"), pl.first("file", "first_line"), pl.max("last_time"))
        )
        return {Kind(*key): Spread(count, (file, line), last) for *key, count, file, line, last in rows.iter_rows()}

    @cached_property
    def _healthy_shapes(self) -> frozenset[str]:
        return frozenset(self.case.baseline.shapes["shape"].cast(pl.String) if self.case.baseline else ())

    @cached_property
    def _healthy_values(self) -> dict[str, list[set[str]]]:
        """For a shape, the values that healthy lines have in each place."""
        baseline = self.case.baseline
        if baseline is None:
            return {}
        shape = pl.col("shape").cast(pl.String)
        counts = baseline.shapes.group_by(shape).agg(pl.sum("count"), message=pl.first("example"))
        if not baseline.has_records:
            rows = counts.filter(pl.col("count") == 1)
        elif (
            rare := counts.sort("count", "shape").filter(pl.col("count").cum_sum() <= _MOST_HEALTHY)["shape"].to_list()
        ):
            rows = baseline.records(shapes=rare, limit=_MOST_HEALTHY)
        else:
            return {}
        lines = rows.group_by(shape).agg(pl.col("message").str.extract_all(_VALUE))
        return {name: [set(place) for place in zip(*values, strict=False)] for name, values in lines.iter_rows()}

    def read(self, frame: pl.DataFrame) -> list[LogRecord]:
        """The records in a frame from the incident. Their kinds are remembered, which saves reading them again."""
        records = []
        for row in frame.iter_rows(named=True):
            records.append(LogRecord.from_row(row))
            self._kinds[row["file"], row["line"]] = Kind(*(row[name] for name in Kind._fields))
        return records

    def at(self, places: Sequence[tuple[str, int]]) -> list[LogRecord]:
        """The incident's records that start at these places."""
        return self.read(self.case.incident.at(list(dict.fromkeys(places))))

    def around(self, record: LogRecord, lines: int) -> list[LogRecord]:
        """The records within so many lines of one in its file, itself first and then the nearest."""
        near = self.between(record.file, record.line - lines, record.end_line + lines)
        return sorted(near, key=lambda other: max(other.line - record.end_line, record.line - other.end_line, 0))

    def between(self, file: str, first: int, last: int) -> list[LogRecord]:
        """The records that have any of these lines of a file, in its order."""
        where = (pl.col("end_line") >= first) & (pl.col("line") <= last)
        found = self.read(self.case.incident.records(files=[file], where=where, limit=last - first + 1))
        return sorted(found, key=lambda record: record.line)

    def kind(self, record: LogRecord) -> Kind:
        """The kind of a record."""
        if (place := (record.file, record.line)) not in self._kinds:
            self.at([place])
        return self._kinds[place]

    def event(self, record: LogRecord) -> Event | None:
        """What both sides show of this kind of message. Routine debug lines have none."""
        return self._events.get(self.kind(record))

    def mark(self, kind: Kind) -> Mark:
        """How a kind compares with the healthy logs. What the user's ignore file lists counts as shared."""
        event = self._events.get(kind)
        if event is None:
            return "shared" if kind.shape in self._healthy_shapes else "uncompared"
        if event.now and is_ignored(event.now.example, self.case):
            return "shared"
        if not event.covered:
            return "uncompared"
        if event.before is None:
            return "new"
        return "changed" if (kind.shape, kind.level, kind.status) in self._apart else "shared"

    def is_shared(self, record: LogRecord) -> bool:
        """Whether the healthy logs show it at a like rate."""
        return self.mark(self.kind(record)) == "shared"

    def is_ignored(self, record: LogRecord) -> bool:
        """Whether the user's ignore file lists its kind."""
        event = self.event(record)
        return bool(event and event.now and is_ignored(event.now.example, self.case))

    def difference(self, record: LogRecord) -> tuple[Literal["value", "surge"], str] | None:
        """How a line of a kind that the healthy logs have too is unlike theirs, if it is."""
        event = self.event(record)
        if event is None or event.before is None or self.is_ignored(record):
            return None
        places = zip(
            re.findall(_VALUE, record.message), self._healthy_values.get(self.kind(record).shape, ()), strict=False
        )
        if values := [value for value, healthy in places if _is_unlike(value, healthy, event.before.count)]:
            twin = safe(event.before.example, 200)
            return "value", f'it has {safe(", ".join(values), 80)}, where the healthy logs say "{twin}"'
        if event.count >= max(_FACTOR * event.most_expected, event.most_expected + _FEWEST_MORE):
            return "surge", f"logged {times(event.count)}, where the healthy rate gives {event.most_expected:.0f}"
        return None

    def leading(self, most: int) -> list[Candidate]:
        """The likeliest candidates that have a line, each kind of message once."""
        found: dict[Selector, Candidate] = {}
        for one in self.ranking.causes:
            if one.record and len(found) < most:
                found.setdefault(one.selector, one)
        return list(found.values())

    def id_of(self, candidate: Candidate) -> str:
        """The id by which a model names a candidate: that of its line, or of the absence."""
        if candidate.record and not candidate.is_absence:
            return self.case.ledger.cite(candidate.record).id
        self._absences[id := cite(candidate, self.case)[-1]] = candidate
        return id

    def candidate(self, id: str) -> Candidate | None:
        """What an id stands for as a cause or an effect: the ranker's own candidate if it has one. A count has none."""
        if (record := self.case.ledger.record(id)) is None:
            return self._absences.get(id)
        if (place := (record.file, record.line)) not in self._candidates:
            kind, event = self.kind(record), self.event(record)
            selector, course = event.selector() if event else kind.selector(), Course(self.spreads[kind].count)
            made = candidate_at(
                self.case, "new" if self.mark(kind) == "new" else "uncompared", record, selector, course
            )
            self._candidates[place] = replace(made, known=recognise(self.case, [record])[0])
        return self._candidates[place]


def _is_unlike(value: str, healthy: set[str], lines: int) -> bool:
    """Whether it is new where healthy lines keep to a few values, or is far outside their numbers."""
    if value in healthy:
        return False
    if len(healthy) <= max(1, lines // 3):
        return True
    found = [re.fullmatch(r"(\d+(?:\.\d+)?)[A-Za-z]{0,3}", one) for one in (value, *healthy)]
    if not all(found):
        return False
    number, *usual = (float(one[1]) for one in found if one)
    return not min(usual) / _FACTOR <= number <= max(usual) * _FACTOR
