"""Makes a candidate of each kind of message that stands out, from each moment at which it began."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

import polars as pl

from logwitness.analysis.case import Case
from logwitness.analysis.detect.candidate import Candidate, Course, Kind
from logwitness.analysis.detect.coverage import Extent, is_timed
from logwitness.analysis.detect.events import Event, Seen
from logwitness.analysis.detect.onset import Start, find_starts, logged_time
from logwitness.analysis.detect.peers import blamed_service
from logwitness.analysis.detect.runs import Run
from logwitness.analysis.evidence.selection import filters, records_at
from logwitness.analysis.phrases import times
from logwitness.domain.evidence import Selector
from logwitness.domain.record import LogRecord
from logwitness.sources.catalogue import Message

# Each candidate costs a read of its record. Quiet lines have room of their own, so that noise cannot crowd them out.
MOST_ALARMING, MOST_QUIET, MOST_LATER = 160, 140, 40
# The time line is looked at in this many periods, each with equally many moments at which something was logged.
_PERIODS = 600
_MOST_OF_A_STEP = 20_000


def find(
    case: Case, standing: Sequence[Event], events: Sequence[Event], extent: Extent, runs: dict[str, Run]
) -> list[Candidate]:
    """The candidates of the `standing` events, or of those nearest to the trouble if there are too many."""
    in_steps = _in_failed_steps(case, standing, runs)
    chosen = _nearest(standing, runs, in_steps)
    seen = [event.now for event in chosen if event.now]
    firsts = records_at(case.incident, [(one.file, one.line) for one in seen])
    starts, found, later = _starts(case, chosen, extent), [], []
    for at, (event, one, record) in enumerate(zip(chosen, seen, firsts, strict=True)):
        first, others = (starts[at][0], starts[at][1:]) if at in starts else (None, [])
        if (again := in_steps.get(id(event))) and again.line > record.line:
            found.append((event, again, Course(one.count - 1, one.last, one.last_line, 1)))
        elif not (record.file in runs and runs[record.file].failures):
            later += [(event, start) for start in others]
        found.append((event, record, _course(first, one) if first else Course(one.count, one.last, one.last_line)))
    later.sort(key=lambda pair: (-pair[1].rise, pair[0].count, not pair[0].is_alarming))
    found += [(event, *begun) for event, start in later[:MOST_LATER] for begun in _begun(case, event, start)]
    families: dict[tuple[str, str], list[Event]] = {}
    for event in events:
        families.setdefault((event.source, event.template), []).append(event)
    entries = recognise(case, [record for _, record, _ in found])
    return [
        _candidate(case, event, record, _beside(course, event, record, families[event.source, event.template]), known)
        for (event, record, course), known in zip(found, entries, strict=True)
    ]


def candidate_at(
    case: Case, kind: Kind, record: LogRecord, selector: Selector, course: Course, measured: str = ""
) -> Candidate:
    """A candidate that begins at this record."""
    timed = any(file.path == record.file and is_timed(file) for file in case.incident.files)
    family, time = case.catalogue.family(record.service), record.time if timed else None
    return Candidate(kind, record.service, family, record, selector, course, time, measured=measured)


def recognise(case: Case, records: Sequence[LogRecord]) -> list[Message | None]:
    """The catalogue's entry for each record: that of its headline, unless the lines under it give the reason."""
    services = [record.service for record in records]
    above = case.catalogue.recognise([record.headline for record in records], services)
    below = case.catalogue.recognise([(record.detail or "")[-1500:] for record in records], services)
    best = [
        under if under and under.role == "cause" and not (over and over.role == "cause") else over or under
        for over, under in zip(above, below, strict=True)
    ]
    # An entry with `after` is about a run of lines, which `sequences` looks for.
    return [None if entry and entry.after else entry for entry in best]


def _candidate(case: Case, event: Event, record: LogRecord, course: Course, known: Message | None) -> Candidate:
    kind: Kind = "surge" if event.before else "new" if event.covered else "uncompared"
    rate = f"logged {times(event.count)}, where the healthy rate would give about {event.most_expected:.0f}"
    made = candidate_at(case, kind, record, event.selector(), course, rate if event.before else "")
    return replace(
        made, known=known, blames=blamed_service(record, known, case.catalogue) if made.is_alarming else None
    )


def _course(start: Start, seen: Seen) -> Course:
    last = seen.last if start.earlier + start.count == seen.count else start.last
    return Course(start.count, last, seen.last_line, start.earlier, start.rise)


def _beside(course: Course, event: Event, record: LogRecord, family: Sequence[Event]) -> Course:
    """The course, with what the baseline and the template's other messages show."""
    others = [other.now for other in family if other is not event and other.now]
    earlier = [
        seen
        for seen in others
        if (
            seen.first < record.time
            if seen.first and record.time and seen.file != record.file
            else seen.line < record.line
        )
    ]
    return replace(
        course,
        healthy=event.before.count if event.before else 0,
        expected=event.most_expected,
        siblings=sum(seen.count for seen in others),
        earlier_siblings=sum(seen.count for seen in earlier),
        healthy_siblings=sum(other.before.count for other in family if other is not event and other.before),
    )


def _begun(case: Case, event: Event, start: Start) -> Iterator[tuple[LogRecord, Course]]:
    period = {"since": start.time, "until": start.time + timedelta(seconds=case.incident.bucket_seconds)}
    for row in case.incident.records(**filters(event.selector().model_copy(update=period)), limit=1).to_dicts():
        if event.now:
            yield LogRecord.from_row(row), _course(start, event.now)


def _starts(case: Case, events: Sequence[Event], extent: Extent) -> dict[int, list[Start]]:
    """For each timed event, by its place in the list, the moments at which it began."""
    timed = [path for path, file in extent.files.items() if is_timed(file)]
    rows = case.incident.timeline.with_columns(pl.col("file", "service", "level", "shape").cast(pl.String))
    rows = rows.filter(pl.col("file").is_in(timed)).drop_nulls("bucket")
    moments = rows["bucket"].unique().sort()
    if moments.is_empty() or not events:
        return {}
    edges: list[datetime] = moments.gather_every(1 + moments.len() // _PERIODS).to_list()
    places = logged_time([*edges, moments[-1]])
    keys = [(at, e.service, e.level, e.status, shape) for at, e in enumerate(events) if e.now for shape in e.now.shapes]
    schema = {"event": pl.Int32} | {name: rows.schema[name] for name in ("service", "level", "status", "shape")}
    rows = rows.with_columns(period=pl.Series(edges).search_sorted(rows["bucket"], "right") - 1)
    spans = {file: span for file, *span in rows.group_by("file").agg(a=pl.min("period"), b=pl.max("period")).rows()}
    courses = (
        rows.join(pl.DataFrame(keys, schema, orient="row"), on=list(schema)[1:], nulls_equal=True)
        .group_by("event", "period")
        .agg(pl.min("bucket"), pl.sum("count"), pl.min("file"))
        .sort("period")
        .group_by("event")
        .agg("bucket", "period", "count", pl.col("file").unique())
    )
    found = {}
    for at, buckets, periods, counts, files in courses.iter_rows():
        span = places[min(spans[file][0] for file in files)], places[max(spans[file][1] for file in files) + 1]
        found[at] = find_starts(buckets, [places[period] for period in periods], counts, span)
    return found


def _in_failed_steps(case: Case, events: Sequence[Event], runs: dict[str, Run]) -> dict[int, LogRecord]:
    """For each event that a failed step has, by its `id`, its first record there."""
    owners = {(e.service, e.level, shape): id(e) for e in events if e.now for shape in e.now.shapes}
    found: dict[int, LogRecord] = {}
    for file, run in runs.items():
        if steps := [pl.col("line").is_between(step.start, step.stop) for step in run.failed_steps[:3]]:
            rows = case.incident.records(files=[file], where=pl.any_horizontal(steps), limit=_MOST_OF_A_STEP * 10)
            firsts = rows.sort("line").tail(_MOST_OF_A_STEP).unique(["service", "level", "shape"], maintain_order=True)
            for row in firsts.iter_rows(named=True):
                if owner := owners.get((row["service"], row["level"], row["shape"])):
                    found.setdefault(owner, LogRecord.from_row(row))
    return found


def _nearest(events: Sequence[Event], runs: dict[str, Run], in_steps: dict[int, LogRecord]) -> list[Event]:
    """Alarming events by gravity, and quiet ones by how shortly before an alarming one or a run's failure they come."""
    loud = [event.now for event in events if event.is_alarming and event.now]
    moments = sorted(seen.first.timestamp() for seen in loud if seen.first)
    places: dict[str, list[int]] = {}
    for seen in sorted(loud, key=lambda seen: seen.line):
        places.setdefault(seen.file, []).append(seen.line)

    def distance(event: Event) -> tuple[bool, float]:
        seen = event.now
        assert seen is not None
        line = in_steps[id(event)].line if id(event) in in_steps else seen.line
        if run := runs.get(seen.file):
            ends = [record.line for record in run.failures]
            return id(event) not in in_steps, _to_next(ends, line) if ends else -line
        if event.is_alarming:
            return event.level not in ("error", "critical"), -seen.count
        near = _to_next(moments, seen.first.timestamp()) if seen.first else _to_next(places.get(seen.file, []), line)
        return event.level == "debug", near

    ordered = sorted(events, key=distance)
    alarming, quiet = ([event for event in ordered if event.is_alarming == wanted] for wanted in (True, False))
    return alarming[:MOST_ALARMING] + quiet[:MOST_QUIET]


def _to_next(marks: Sequence[float], at: float) -> float:
    """How far it is to the next mark. One just passed counts too, as three times as far."""
    after = bisect_left(marks, at)
    near = [*(mark - at for mark in marks[after : after + 1]), *(3 * (at - mark) for mark in marks[:after][-1:])]
    return min(near, default=float("inf"))
