"""Sorts every kind of message into candidates, and what is ruled out because healthy logs show it too."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from logwitness.analysis.case import Case
from logwitness.analysis.detect import absences, lines, sequences, shifts
from logwitness.analysis.detect.candidate import Candidate
from logwitness.analysis.detect.coverage import Extent, find_extent
from logwitness.analysis.detect.events import Event, line_up
from logwitness.analysis.detect.runs import Run, find_runs
from logwitness.analysis.phrases import times
from logwitness.analysis.text import content_words, names_in
from logwitness.sources.catalogue import has_phrase

# A rate has changed when it is this many times the expected one, and this many deviations of chance above it.
SURGE_FACTOR = 3.0
SURGE_DEVIATIONS = 4.0
SMALLEST_SURGE = 5
# Routine lines vary with the time of day, so they need far more before they count as a flood.
FLOOD_FACTOR = 8.0
SMALLEST_FLOOD = 20
# A source whose healthy logs have this many errors that never come again says nothing by logging one more.
MANY_ONE_OFFS = 100
# Enough kinds of message to tell which words are everywhere in these logs.
_MOST_SAMPLED = 400


@dataclass(frozen=True)
class Dismissed:
    """An alarming kind of message that can never be the cause, whoever proposes it."""

    event: Event
    reason: str


@dataclass(frozen=True)
class Comparison:
    """The incident held against its baseline, or against its own earlier time."""

    events: list[Event]
    candidates: list[Candidate]
    dismissed: list[Dismissed]
    extent: Extent
    runs: dict[str, Run]
    # For each word and name, the share of the kinds of message that have it. A common one connects nothing.
    commonness: dict[str, float]


def compare(case: Case) -> Comparison:
    """Find what is new, changed or absent, and set aside what healthy logs show too."""
    events, extent, runs = line_up(case), find_extent(case), find_runs(case.incident)
    dismissed, standing, restless = [], [], _restless_sources(events)
    for event in events:
        if event.now is None:
            continue
        if phrase := next((p for p in case.ignored if has_phrase(event.now.example.lower(), p)), None):
            dismissed.append(Dismissed(event, f"matches {phrase!r} in the ignore file"))
        elif event.source in restless and _is_one_off(event):
            dismissed.append(Dismissed(event, "the healthy logs have as many errors that are each logged once"))
        elif (event.before is None or _has_risen(event)) and (event.level != "debug" or event.is_alarming):
            standing.append(event)
        elif event.before and event.is_alarming:
            dismissed.append(Dismissed(event, f"seen {times(event.before.count)} in the healthy logs too"))
    set_aside = {id(item.event) for item in dismissed}
    kept = [event for event in events if id(event) not in set_aside]
    found = [one for one in lines.find(case, standing, events, extent, runs) if any(map(str.isalpha, one.text))]
    found += shifts.find(case, kept) + sequences.find(case, events) + absences.find(case, events)
    dismissed.sort(key=lambda item: (item.event.level not in ("error", "critical"), -item.event.count))
    return Comparison(events, sorted(found, key=_order), dismissed, extent, runs, dict(_commonness(events)))


def is_surge(count: int, expected: float) -> bool:
    """Whether a count is too far above the expected one to be chance."""
    return count >= max(SMALLEST_SURGE, SURGE_FACTOR * expected, expected + SURGE_DEVIATIONS * math.sqrt(expected))


def is_flood(count: int, expected: float) -> bool:
    """The same, for a routine line."""
    return count >= max(SMALLEST_FLOOD, FLOOD_FACTOR * expected)


def _has_risen(event: Event) -> bool:
    return (is_surge if event.is_alarming else is_flood)(event.count, event.most_expected)


def _restless_sources(events: Sequence[Event]) -> set[str]:
    """The sources that log new errors all the time, and no more of them now than when they were healthy."""
    counts: dict[str, tuple[int, int, float]] = {}
    for event in filter(_is_one_off, events):
        now, before, expected = counts.get(event.source, (0, 0, 0.0))
        counts[event.source] = (now + event.count, before + bool(event.before), expected + event.most_expected)
    return {name for name, (now, before, usual) in counts.items() if before >= MANY_ONE_OFFS and now <= 1.5 * usual}


def _is_one_off(event: Event) -> bool:
    return event.count + (event.before.count if event.before else 0) == 1 and event.is_alarming


def _order(candidate: Candidate) -> tuple[object, ...]:
    place = (candidate.record.file, candidate.record.line) if candidate.record else ("", 0)
    return candidate.time is None, candidate.time or 0, place, candidate.kind, candidate.measured


def _commonness(events: Sequence[Event]) -> Iterator[tuple[str, float]]:
    examples = [event.now.example for event in events if event.now]
    sample = examples[:: 1 + len(examples) // _MOST_SAMPLED]
    seen = Counter(token for text in sample for token in names_in(text) | content_words(text))
    return ((token, count / len(sample)) for token, count in seen.items())
