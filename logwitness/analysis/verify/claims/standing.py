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
from logwitness.analysis.rank.ranking import Ranking
from logwitness.domain.evidence import Level, Selector
from logwitness.domain.record import LogRecord

Mark = Literal["new", "changed", "shared", "uncompared"]
_VALUE = r"[\w./-]*\w"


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
        self._ruled_out = {id(item.event) for item in comparison.dismissed}
        self._candidates = {
            (s.record.file, s.record.line): s for s in comparison.candidates if s.record and not s.is_absence
        }
        self._apart = {
            (shape, candidate.record.level, candidate.record.status)
            for candidate in self._candidates.values()
            for shape in candidate.selector.shapes
            if candidate.record
        }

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
        if id(event) in self._ruled_out:
            return "shared"
        if not event.covered:
            return "uncompared"
        if event.before is None:
            return "new"
        return "changed" if (kind.shape, kind.level, kind.status) in self._apart else "shared"

    def is_shared(self, record: LogRecord) -> bool:
        """Whether the healthy logs show it at a like rate."""
        return self.mark(self.kind(record)) == "shared"

    def healthy_twin(self, record: LogRecord) -> str | None:
        """What the healthy logs say in place of a quiet line, if it is the same message with other values."""
        event = self.event(record)
        if event is None or event.before is None or event.is_alarming or id(event) in self._ruled_out:
            return None
        return event.before.example if event.before.example != record.message else None

    def changed_values(self, record: LogRecord, prose: str) -> list[str]:
        """The line's values that the prose sets beside their healthy ones, and that no healthy line of its kind has."""
        twin, event, baseline = self.healthy_twin(record), self.event(record), self.case.baseline
        if not (twin and event and baseline and baseline.has_records):
            return []
        said, now, before = (set(re.findall(_VALUE, text.lower())) for text in (prose, record.message, twin))
        if not said & (before - now):
            return []
        message = pl.col("message").str.to_lowercase().str.extract_all(_VALUE)
        shapes = event.selector().shapes
        return [
            value
            for value in sorted(said & (now - before))
            if baseline.records(shapes=shapes, where=message.list.contains(value), limit=1).is_empty()
        ]

    def candidate(self, record: LogRecord) -> Candidate:
        """The record as a candidate: the ranker's own if it has one for it."""
        if (place := (record.file, record.line)) not in self._candidates:
            kind, event = self.kind(record), self.event(record)
            selector, course = event.selector() if event else kind.selector(), Course(self.spreads[kind].count)
            made = candidate_at(
                self.case, "new" if self.mark(kind) == "new" else "uncompared", record, selector, course
            )
            self._candidates[place] = replace(made, known=recognise(self.case, [record])[0])
        return self._candidates[place]

    def same_kind(self, one: LogRecord, other: LogRecord) -> bool:
        """Whether two records are repeats of one message."""
        event = self.event(one)
        return self.kind(one) == self.kind(other) or (event is not None and event is self.event(other))
