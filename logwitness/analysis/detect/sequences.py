"""Runs of lines that mean something together: a start with no finish, and a success after many failures."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from fractions import Fraction
from itertools import pairwise

import polars as pl

from logwitness.analysis.case import Case
from logwitness.analysis.detect.candidate import Candidate, Course
from logwitness.analysis.detect.events import Event
from logwitness.analysis.detect.lines import candidate_at
from logwitness.analysis.detect.shifts import MOST_RECORDS_SEARCHED
from logwitness.analysis.evidence.selection import select, select_kinds
from logwitness.analysis.phrases import clock, times
from logwitness.analysis.scan.logset import LogSet
from logwitness.domain.evidence import Selector
from logwitness.domain.record import LogRecord, ids_in
from logwitness.sources.catalogue import Expectation, Message, has_phrase

# Starts and finishes are paired by id up to this many; beyond, only the profile's counts are compared.
MOST_PAIRED = 5_000
# Two kinds of message are taken for a start and its finish if the baseline has equally many, and at least this many.
FEWEST_LEARNT = 5
# Without a catalogue entry to give a time limit, a finish is overdue after this long.
LEARNT_LIMIT = 120.0
MOST_LEARNT = 10
# A person mistypes a password a few times; a success after this many failures from one address is a guess that worked.
FEWEST_FAILURES = 6


def find(case: Case, events: Sequence[Event]) -> list[Candidate]:
    """All unfinished sequences and suspicious successes."""
    examples = [(event.now.example.lower(), event) for event in events if event.now]
    found = [_expected(case, expectation, examples) for expectation in case.catalogue.expectations]
    found += [_after_failures(case, entry, examples) for entry in case.catalogue.messages if entry.after]
    known = [candidate for candidate in found if candidate]
    return known + [s for s in _learnt(case, events) if not any(s.ids & other.ids for other in known)]


def _selector(events: Sequence[Event]) -> Selector:
    parts = [event.selector() for event in events]
    return Selector(
        shapes=tuple(sorted({shape for part in parts for shape in part.shapes})),
        services=tuple(sorted({service for part in parts for service in part.services})),
    )


def _matching(examples: Sequence[tuple[str, Event]], phrases: Sequence[str]) -> list[Event]:
    return [event for text, event in examples if any(has_phrase(text, phrase) for phrase in phrases)]


def _expected(case: Case, expectation: Expectation, examples: Sequence[tuple[str, Event]]) -> Candidate | None:
    family = expectation.service
    if family not in {case.catalogue.family(file.service) for file in case.incident.files} | {
        e.source for _, e in examples
    }:
        return None
    services = tuple(
        sorted({s for s in case.incident.shapes["service"].unique() if case.catalogue.family(s) == family})
    )
    # Many expected steps are debug lines, which the comparison leaves out, so the shapes are asked.
    if not (starts := _count(case.incident, services, expectation.start)):
        return None
    # Pairing a large log's steps means reading it again, which is worth it only if fewer finish than usually do.
    large = sum(file.records for file in case.incident.files) > MOST_RECORDS_SEARCHED
    if large and _count(case.incident, services, expectation.finish) >= starts * _usual(case, services, expectation):
        return None
    begun, ended = (_with_phrase(case, services, phrases) for phrases in (expectation.start, expectation.finish))
    if len(ended) >= MOST_PAIRED or not (record := _unanswered(case, begun, ended, expectation.within)):
        return None
    # The absence is counted by one piece of each phrase, which must not be a piece that the start has too.
    said = record.headline.lower()
    finish = tuple(max(phrase.split("*"), key=lambda p: (p not in said, len(p))) for phrase in expectation.finish)
    selector = Selector(services=services, any_of=finish, all_of=tuple(_own_ids(record))[:1], since=record.time)
    measured = f"{expectation.name} began{_at(record)} and never finished; the next step likely never ran"
    known = Message(id=expectation.name, match=(), role="symptom", explain=expectation.explain, group="sequences")
    return replace(
        candidate_at(case, "unfinished", record, selector, Course(), measured),
        known=known if expectation.explain else None,
    )


def _usual(case: Case, services: tuple[str, ...], expectation: Expectation) -> Fraction:
    """The share of starts that finish in the healthy logs, or all of them."""
    if case.baseline is None or not (starts := _count(case.baseline, services, expectation.start)):
        return Fraction(1)
    return Fraction(min(starts, _count(case.baseline, services, expectation.finish)), starts)


def _shapes_with(logs: LogSet, services: tuple[str, ...], phrases: Sequence[str]) -> pl.DataFrame:
    patterns = (".*".join(map(pl.escape_regex, phrase.split("*"))) for phrase in phrases)
    having = pl.col("example").str.contains(f"(?is){'|'.join(patterns)}")
    return logs.shapes.filter(having, pl.col("service").cast(pl.String).is_in(services))


def _count(logs: LogSet, services: tuple[str, ...], phrases: Sequence[str]) -> int:
    return int(_shapes_with(logs, services, phrases)["count"].sum())


def _with_phrase(case: Case, services: tuple[str, ...], phrases: Sequence[str]) -> list[LogRecord]:
    having = _shapes_with(case.incident, services, phrases)
    if having.is_empty() or not services:
        return []
    selector = Selector(shapes=tuple(map(str, having["shape"].unique())), services=services)
    records = select(case.incident, selector, MOST_PAIRED)
    return [record for record in records if any(has_phrase(record.headline.lower(), phrase) for phrase in phrases)]


def _own_ids(record: LogRecord) -> list[str]:
    """Its ids, those of resources first: a later step often runs under another request."""
    return sorted(record.ids, key=lambda id: (id.startswith("req-"), id))


def _unanswered(case: Case, begun: Sequence[LogRecord], ended: Sequence[LogRecord], within: float) -> LogRecord | None:
    """The first start that no finish follows, though the logs go on for long enough to show one."""
    end = max((file.last_time for file in case.incident.files if file.last_time), default=None)
    finished = {id for record in ended for id in record.ids}
    last_finish = max((record.time or datetime.min for record in ended), default=None)
    for record in begun:
        if record.time is None or end is None or record.time + timedelta(seconds=within) > end:
            continue
        if record.ids and (finished or not ended):
            if not record.ids & finished:
                return record
        elif last_finish is None or last_finish < record.time:
            return record
    return None


def _learnt(case: Case, events: Sequence[Event]) -> Iterator[Candidate]:
    """Pairs that the baseline always has equally often, of which the incident has the first without the second."""
    steps: dict[tuple[str, int], list[Event]] = {}
    for event in events:
        if event.before and event.before.count >= FEWEST_LEARNT and event.level in (None, "info") and not event.status:
            steps.setdefault((event.service, event.before.count), []).append(event)
    pairs = []
    for alike in steps.values():
        alike.sort(key=lambda event: (event.before.first or datetime.min, event.before.line) if event.before else ())
        pairs += [(a, b) for a, b in pairwise(alike) if MOST_PAIRED > a.count > b.count and _go_together(a, b)][:1]
    pairs = pairs[:MOST_LEARNT]
    records = select_kinds(case.incident, [event.selector() for pair in pairs for event in pair], MOST_PAIRED)
    for (start, finish), begun, ended in zip(pairs, records[::2], records[1::2], strict=True):
        finished = {id for record in ended for id in record.ids}
        paired = sum(bool(record.ids & finished) for record in begun)
        if paired < len(ended) or not (record := _unanswered(case, begun, ended, LEARNT_LIMIT)) or not record.ids:
            continue
        selector = finish.selector().model_copy(update={"all_of": tuple(_own_ids(record))[:1]})
        measured = (
            f'"{start.template}"{_at(record)} was never followed by "{finish.template}", '
            "as it is in the healthy logs; that step likely never ran"
        )
        yield candidate_at(case, "unfinished", record, selector, Course(start.count - finish.count), measured)


def _go_together(start: Event, finish: Event) -> bool:
    """Equal counts may be chance. The baseline's first of each must also be about one thing, and close in time."""
    one, other = start.before, finish.before
    if not (one and other and one.first and other.first):
        return False
    close = (other.first - one.first).total_seconds() <= LEARNT_LIMIT / 2
    return close and bool(ids_in(one.example) & ids_in(other.example))


def _after_failures(case: Case, entry: Message, examples: Sequence[tuple[str, Event]]) -> Candidate | None:
    successes = _matching(examples, entry.match)
    if not successes or not (failing := _matching(examples, entry.after)):
        return None
    keys = tuple(max(phrase.split("*"), key=len) for phrase in entry.after)
    failures = select(case.incident, _selector(failing), 20 * MOST_PAIRED)
    for record in select(case.incident, _selector(successes), MOST_PAIRED):
        for address in sorted(record.addresses):
            count = sum(
                address in r.addresses and (r.time or datetime.min) <= (record.time or datetime.max) for r in failures
            )
            if count >= FEWEST_FAILURES:
                selector = Selector(any_of=keys, all_of=(address,), until=record.time)
                measured = f"{address} had failed {times(count)} before it got in"
                return replace(candidate_at(case, "breach", record, selector, Course(), measured), known=entry)
    return None


def _at(record: LogRecord) -> str:
    return f" at {clock(record.time)}" if record.time else ""
