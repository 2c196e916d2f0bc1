"""Messages whose values changed: slower answers, a number that jumped, a setting that is not what it was."""

import re
import statistics
from collections.abc import Iterator, Sequence

import polars as pl

from logwitness.analysis.case import Case
from logwitness.analysis.detect.candidate import Candidate, Course
from logwitness.analysis.detect.events import Event
from logwitness.analysis.detect.lines import candidate_at
from logwitness.analysis.evidence.selection import records_at, select
from logwitness.analysis.phrases import lasting
from logwitness.domain.record import ids_in

# An answer is slow at this many times the usual, and only if a person would notice the difference.
SLOW_FACTOR = 5.0
NOTICEABLE_SECONDS = 0.5
# A value is usual once it has been seen this often, and has shifted once it has been elsewhere this often.
FEWEST_TIMED = 5
FEWEST_SHIFTED = 3
JUMP_FACTOR = 3.0
MOST_CHECKED = 12
# A line that states settings is logged at a start or a reload, so it is rare.
MOST_SETTING_LINES = 6
# Looking at every record is instant up to here; beyond, only what the profile holds is compared.
MOST_RECORDS_SEARCHED = 200_000

# A quantity: not part of an id, an address, a date or a time, and not so long that it is a name.
_QUANTITY = r"(?:^|[ =(\[\"]|\w\"?:)\d{1,10}(?:\.\d+)?(?:[a-zA-Z%]{1,5})?(?:$|[,;)\]}\"]|\b)"
_NOT_QUANTITY = r"\b[0-9a-f]{8}-[0-9a-f-]{27}|\d+(?:[.:/-]\d+){2,}(?::\d+)?|(?i:\b(?:pid|port|id)\"?[ =:]+\d+)"
_SETTING = r"([A-Za-z][\w.-]*)\"?(?: ?[=:] ?| )\"?((?:v?\d|[a-z]+\d)[\w.:/-]*\w|\d)"


def find(case: Case, events: Sequence[Event]) -> list[Candidate]:
    """All changes in value, one for each kind of message."""
    slow = list(_slow(case, events))
    taken = {candidate.selector for candidate in slow}
    return [*slow, *(one for one in (*_jumps(case, events), *_settings(case, events)) if one.selector not in taken)]


def slow_above(usual: float) -> float:
    """The seconds from which an answer is slow."""
    return max(SLOW_FACTOR * usual, usual + NOTICEABLE_SECONDS)


def _slow(case: Case, events: Sequence[Event]) -> Iterator[Candidate]:
    timed = [
        (event.now.duration_max or 0, event)
        for event in events
        if event.now and event.now.timed >= FEWEST_SHIFTED and (event.now.duration_max or 0) > NOTICEABLE_SECONDS
        if not event.is_alarming and event.level != "debug"
    ]
    checked = 0
    for longest, event in sorted(timed, key=lambda pair: -pair[1].count):
        if checked == MOST_CHECKED:
            return
        if event.before and event.before.timed >= FEWEST_TIMED:
            usual, where = event.before.duration_sum / event.before.timed, "in the healthy logs"
            bar = max(slow_above(usual), 2 * (event.before.duration_max or 0))
        elif event.count >= FEWEST_TIMED + FEWEST_SHIFTED:
            checked += 1
            first = select(case.incident, event.selector(), min(100, max(FEWEST_TIMED, event.count // 4)))
            early = [record.duration for record in first if record.duration is not None] or [0.0]
            usual, where = statistics.median(early), "at the start of the logs"
            bar = max(slow_above(usual), JUMP_FACTOR * max(early))
        else:
            continue
        if longest <= bar:
            continue
        checked += 1
        slow = select(case.incident, event.selector(), 200, pl.col("duration") > bar)
        if len(slow) >= FEWEST_SHIFTED:
            measured = f"took up to {lasting(longest)}, against about {lasting(usual)} {where}"
            course = Course(len(slow), slow[-1].time, slow[-1].line)
            yield candidate_at(case, "slow", slow[0], event.selector(), course, measured)


def _jumps(case: Case, events: Sequence[Event]) -> Iterator[Candidate]:
    """A number in a frequent message that leaves the range which it has kept so far, and stays outside it."""
    frequent = {
        (event.service, shape): event
        for event in events
        if event.now and event.count >= FEWEST_TIMED + FEWEST_SHIFTED and event.level != "debug" and not event.status
        for shape in event.now.shapes
    }
    if not frequent or sum(file.records for file in case.incident.files) > MOST_RECORDS_SEARCHED:
        return
    rows = case.incident.records(shapes={shape for _, shape in frequent}, limit=MOST_RECORDS_SEARCHED)
    series, value = ("service", "shape", "place"), pl.col("value")
    found = pl.col("message").str.head(400).str.replace_all(_NOT_QUANTITY, "").str.extract_all(_QUANTITY)
    numbers = (
        rows.select("service", "shape", "file", "line", "time", value=found)
        .with_columns(place=pl.int_ranges(value.list.len()))
        .explode("value", "place")
        .with_columns(value.str.extract(r"(\d+(?:\.\d+)?)\D*$").cast(pl.Float64))
        .drop_nulls("value")
    )
    low, high = value.cum_min().shift(1), value.cum_max().shift(1)
    coming = [value.shift(-ahead) for ahead in range(FEWEST_SHIFTED)]
    rose = pl.all_horizontal(one > JUMP_FACTOR * high + 1 for one in coming)
    fell = pl.all_horizontal(JUMP_FACTOR * one < low for one in coming)
    jumped = ((rose | fell) & (pl.int_range(pl.len()) >= FEWEST_TIMED)).fill_null(False)
    summed = numbers.group_by(series, maintain_order=True).agg(
        *(column.filter(jumped).first() for column in (pl.col("file"), pl.col("line"), value)),
        low=low.filter(jumped).first(),
        high=high.filter(jumped).first(),
        count=jumped.cum_max().sum(),
        last=pl.last("time"),
        last_line=pl.last("line"),
    )
    jumps = summed.drop_nulls("line").sort("line").unique(["service", "shape"], maintain_order=True).head(MOST_CHECKED)
    records = records_at(case.incident, jumps.select("file", "line").rows())
    for row, record in zip(jumps.iter_rows(named=True), records, strict=True):
        if event := frequent.get((row["service"], row["shape"])):
            measured = f"has {row['value']:.12g} where its earlier lines had {row['low']:.12g} to {row['high']:.12g}"
            course = Course(row["count"], row["last"], row["last_line"])
            yield candidate_at(case, "value", record, event.selector(), course, measured)


def _settings(case: Case, events: Sequence[Event]) -> Iterator[Candidate]:
    """A rare line that has other values than its twin in the healthy logs."""
    rare = [
        (event, event.now, dict(re.findall(_SETTING, event.before.example)))
        for event in events
        if event.now and event.before and max(event.count, event.before.count) <= MOST_SETTING_LINES
        if not event.status and event.level != "debug" and not ids_in(event.now.example)
    ]
    rare = [(event, seen, old) for event, seen, old in rare if old][: MOST_CHECKED * 10]
    places = [(seen.file, line) for _, seen, _ in rare for line in (seen.line, seen.last_line)]
    records = records_at(case.incident, places)
    for (event, _, old), *ends in zip(rare, records[::2], records[1::2], strict=True):
        for record in ends:
            new = dict(re.findall(_SETTING, record.message))
            if changes := [
                f"{key} is {new[key]}, and was {old[key]}" for key in old if new.get(key, old[key]) != old[key]
            ]:
                measured = f"{'; '.join(changes[:3])} in the first such line of the healthy logs"
                course = Course(1, record.time, record.line, healthy=event.before.count if event.before else 0)
                yield candidate_at(case, "value", record, event.selector(), course, measured)
                break
