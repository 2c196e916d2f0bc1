"""What should have been logged and was not: a service that fell silent, and a regular message that never came.

Silence counts only where the source was collected and covers the time. Anything else is a gap (see `gaps`).
"""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

import polars as pl

from logwitness.analysis.case import Case
from logwitness.analysis.detect.candidate import Candidate, Course
from logwitness.analysis.detect.events import Event
from logwitness.analysis.detect.lines import candidate_at
from logwitness.analysis.evidence.selection import records_at
from logwitness.analysis.phrases import clock, lasting, times
from logwitness.analysis.text import content_words
from logwitness.domain.evidence import Selector

# With this many expected and none seen, chance is below one in a thousand.
FEWEST_EXPECTED = 7.0
# A service has fallen silent after this many times its longest earlier pause, and no sooner than this.
SILENCE_FACTOR = 4.0
SHORTEST_SILENCE = timedelta(minutes=3)
FEWEST_BEFORE_SILENCE = 8
MOST_VANISHED = 5


def find(case: Case, events: Sequence[Event]) -> list[Candidate]:
    """All absences."""
    return [*_silent(case), *_vanished(case, events)[:MOST_VANISHED]]


def _silent(case: Case) -> Iterator[Candidate]:
    ends = {file.path: file.last_time for file in case.incident.files if file.last_time}
    if not ends:
        return
    pauses = (
        case.incident.timeline.drop_nulls("bucket")
        .group_by("service")
        .agg(pl.col("bucket").unique().sort().diff().max().alias("pause"), pl.col("bucket").n_unique().alias("buckets"))
    )
    latest = (
        case.incident.shapes.drop_nulls("last_time")
        .sort("last_time", "file", "last_line")
        .group_by("service", maintain_order=True)
        .agg(pl.last("last_time", "file", "last_line"))
        .join(pauses, on="service", maintain_order="left")
        .filter(pl.col("buckets") >= FEWEST_BEFORE_SILENCE)
    )
    for service, last, file, line, pause, _ in latest.iter_rows():
        # In a shared file, other services show that the time is covered. In its own, only a crash looks like this
        # or a copy taken early, so the claim is made with the other files' end and stays a weak one.
        shared = ends[file] > last
        end = ends[file] if shared else max(ends.values())
        if end - last < max(SILENCE_FACTOR * pause, SHORTEST_SILENCE) or _also_ends_early(case, service, end - last):
            continue
        (record,) = records_at(case.incident, [(file, line)])
        selector = Selector(services=(service,), since=last + timedelta(microseconds=1))
        quiet = lasting((end - last).total_seconds())
        measured = (
            f"{service} logged nothing after {clock(last)}, though its file goes on for {quiet}; it likely stopped"
            if shared
            else (
                f"the log of {service} ends at {clock(last)}, {quiet} before "
                f"the others; it stopped, or was copied early"
            )
        )
        yield candidate_at(case, "silence", record, selector, Course(1, end, line), measured)


def _also_ends_early(case: Case, service: str, quiet: timedelta) -> bool:
    """Whether the healthy logs show a pause as long: some programs only speak at start-up."""
    if case.baseline is None:
        return False
    buckets = case.baseline.timeline.filter(pl.col("service") == service)["bucket"].drop_nulls().unique().sort()
    end = max((file.last_time for file in case.baseline.files if file.last_time), default=datetime.min)
    return bool(buckets.len()) and max([end - buckets[-1], *buckets.diff().drop_nulls()]) > quiet / 2


def _vanished(case: Case, events: Sequence[Event]) -> list[Candidate]:
    found = []
    for event in events:
        if event.now or not event.before or event.level not in (None, "info") or (event.status or 0) >= 400:
            continue
        # A daily job is expected just once, so only a question about it can make its absence count.
        asked = len(case.subject.words & content_words(f"{event.service} {event.template}")) >= 1
        if event.least_expected < (0.5 if asked else FEWEST_EXPECTED) or event.is_alarming:
            continue
        measured = (
            f'{event.service} logged "{event.template}" {times(event.before.count)} in the healthy logs '
            "and not once here; that step likely never ran"
        )
        family = case.catalogue.family(event.service)
        course = Course(0, healthy=event.before.count, expected=event.least_expected)
        found.append(Candidate("vanished", event.service, family, None, event.selector(), course, measured=measured))
    return sorted(found, key=lambda one: (-len(one.words & case.subject.words), -one.course.expected, one.measured))
