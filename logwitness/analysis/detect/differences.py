"""Sorts every kind of message into what sets the incident apart and what is ruled out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from logwitness.analysis import addresses
from logwitness.analysis.calm import Calm, find_calm
from logwitness.analysis.case import Case
from logwitness.analysis.detect import absences, sequences, shifts
from logwitness.analysis.detect.events import Event, line_up
from logwitness.analysis.evidence.selection import records_at
from logwitness.analysis.phrases import times
from logwitness.analysis.rank.links import seconds_between
from logwitness.analysis.recoveries import mark_passed
from logwitness.analysis.signals import Kind, Signal, part_of
from logwitness.analysis.wording import suggests
from logwitness.sources.catalogue import Message, has_phrase

# A rate has changed when it is this many times the expected one, and this many deviations of chance above it.
SURGE_FACTOR = 3.0
SURGE_DEVIATIONS = 4.0
SMALLEST_SURGE = 5
# Routine lines vary with the time of day, so they need far more before they count as a flood.
FLOOD_FACTOR = 8.0
SMALLEST_FLOOD = 20
# A source whose healthy logs have this many errors that never come again says nothing by logging one more.
MANY_ONE_OFFS = 100
# Each candidate costs a read of its first record. The most alarming come first, so the cut drops only notices.
MOST_CANDIDATES = 400
# The layers whose systems hand their errors to their clients, which then log them.
_SERVING = ("database", "queue", "storage")


@dataclass(frozen=True)
class Dismissed:
    """An alarming kind of message that is not the cause."""

    event: Event
    reason: str
    # True if the healthy baseline shows it at a like rate: then it can never be a cause, whoever proposes it.
    shared: bool = False


@dataclass(frozen=True)
class Comparison:
    """The incident held against its baseline, or against its own calm start."""

    events: list[Event]
    signals: list[Signal]
    dismissed: list[Dismissed]
    calm: Calm | None = None


def compare(case: Case) -> Comparison:
    """Find what is new, changed or absent, and set aside what healthy logs show too."""
    events = line_up(case)
    dismissed: list[Dismissed] = []
    standing: list[tuple[Event, Kind]] = []
    chronic, restless = _chronic_entries(case, events), _restless_sources(events)
    for event in events:
        if event.now is None:
            continue
        kind = _stands_out(case, event)
        if phrase := next((p for p in case.ignored if has_phrase(event.now.example.lower(), p)), None):
            dismissed.append(Dismissed(event, f"matches {phrase!r} in the ignore file", shared=True))
        elif kind is None:
            if event.before and is_alarming(event):
                dismissed.append(Dismissed(event, f"seen {times(event.before.count)} in the healthy logs too", True))
        elif kind == "new" and event.known and (event.source, event.known.id) in chronic:
            dismissed.append(Dismissed(event, "the healthy logs show the same kind of message as often", shared=True))
        elif kind == "new" and event.source in restless and _is_one_off(event) and not _gives_reason(event):
            dismissed.append(Dismissed(event, "the healthy logs have as many errors that are each logged once"))
        else:
            standing.append((event, kind))

    standing.sort(key=lambda pair: _urgency(pair[0]))
    found = _signals(case, standing[:MOST_CANDIDATES], dismissed)
    calm = find_calm([signal for _, signal in found if signal.kind == "uncompared"], case)
    signals = []
    for event, signal in found:
        if calm and signal.kind == "uncompared" and (earlier := calm.routine(signal, case)):
            if is_alarming(event):
                dismissed.append(Dismissed(event, f"seen {times(earlier)} in the calm stretch before the trouble too"))
        else:
            signals.append(signal)
    signals = mark_passed(case, events, _with_suppliers(signals))
    signals += list(addresses.find(case, signals))
    signals += shifts.find(case, events) + sequences.find(case, events) + absences.find(case, events)
    signals.sort(
        key=lambda s: (s.time is None, s.time or 0, s.record.file if s.record else "", s.record.line if s.record else 0)
    )
    dismissed.sort(key=lambda item: (*_urgency(item.event)[:1], -item.event.count, item.event.template))
    return Comparison(events, signals, dismissed, calm)


def is_alarming(event: Event) -> bool:
    """Whether a person skimming the logs would stop at it."""
    if event.level in ("warning", "error", "critical") or (event.status or 0) >= 400:
        return True
    if event.known:
        return event.known.role in ("cause", "failure", "symptom")
    return event.level != "debug" and suggests("trouble", event.template)


def is_surge(count: int, expected: float) -> bool:
    """Whether a count is too far above the expected one to be chance."""
    return count >= max(SMALLEST_SURGE, SURGE_FACTOR * expected, expected + SURGE_DEVIATIONS * math.sqrt(expected))


def _stands_out(case: Case, event: Event) -> Kind | None:
    if not event.covered:
        return "uncompared"
    if event.before is None:
        return "new"
    if event.known and event.known.role in ("cause", "failure") and not event.known.after:
        # One template can hold a fault and its harmless twin, such as two exit codes.
        (healthy,) = case.catalogue.recognise([event.before.example], [event.service])
        if healthy is not event.known and not set(event.before.shapes) & set(event.now.shapes if event.now else ()):
            return "new"
    if is_alarming(event):
        return "surge" if is_surge(event.count, event.most_expected) else None
    return "surge" if event.count >= max(SMALLEST_FLOOD, FLOOD_FACTOR * event.most_expected) else None


def _chronic_entries(case: Case, events: Sequence[Event]) -> set[tuple[str, str]]:
    """The known symptoms that the baseline has as often, though in other words or with other names in them."""
    gone = [event for event in events if event.now is None and event.before and is_alarming(event)]
    entries = case.catalogue.recognise([e.before.example for e in gone if e.before], [e.service for e in gone])
    counts: dict[tuple[str, str], tuple[int, float]] = {}
    for event in [*(replace(e, known=entry) for e, entry in zip(gone, entries, strict=True)), *events]:
        if event.known and event.known.role == "symptom" and not event.status:
            count, expected = counts.get((event.source, event.known.id), (0, 0.0))
            counts[event.source, event.known.id] = (count + event.count, expected + event.most_expected)
    return {key for key, (count, expected) in counts.items() if _as_often(count, expected)}


def _restless_sources(events: Sequence[Event]) -> set[str]:
    """The sources that log new errors all the time, and no more of them now than when they were healthy."""
    counts: dict[str, tuple[int, int, float]] = {}
    for event in filter(_is_one_off, events):
        now, before, expected = counts.get(event.source, (0, 0, 0.0))
        counts[event.source] = (now + event.count, before + bool(event.before), expected + event.most_expected)
    return {
        source
        for source, (now, before, expected) in counts.items()
        if before >= MANY_ONE_OFFS and _as_often(now, expected)
    }


def _as_often(count: int, expected: float) -> bool:
    return count <= 1.5 * expected


def _is_one_off(event: Event) -> bool:
    count = event.count + (event.before.count if event.before else 0)
    return count == 1 and event.known is None and is_alarming(event)


def _gives_reason(event: Event) -> bool:
    return suggests("bug", event.template) or suggests("reason", event.template)


def _urgency(event: Event) -> tuple[int, int]:
    severe = event.level in ("error", "critical") or (event.known is not None and event.known.role == "cause")
    return (0, 0) if severe else (1, 0) if is_alarming(event) else (2, event.count)


def _signals(
    case: Case, standing: Sequence[tuple[Event, Kind]], dismissed: list[Dismissed]
) -> list[tuple[Event, Signal]]:
    firsts = records_at(case.incident, [(event.now.file, event.now.line) for event, _ in standing if event.now])
    services = [record.service for record in firsts]
    by_headline = case.catalogue.recognise([record.headline for record in firsts], services)
    by_detail = case.catalogue.recognise([(record.detail or "")[-1500:] for record in firsts], services)
    found = []
    for (event, kind), record, *entries in zip(standing, firsts, by_headline, by_detail, strict=True):
        known = _better(*entries)
        if known and known.after:
            known = None  # Such an entry is about a run of lines, which `sequences` looks for.
        if known and known.role == "harmless" and known.fault_class and kind != "uncompared":
            # Everyday noise, which a baseline shows to be no longer everyday.
            known = replace(known, role="failure") if event.count >= SMALLEST_FLOOD // 2 else known
        flood = kind == "surge" and not suggests("aside", record.headline)
        if known and known.role in ("harmless", "recovery") and not flood and not suggests("bug", record.message):
            if known.role == "harmless" and is_alarming(event):
                dismissed.append(Dismissed(event, f"known to be harmless: {known.explain}"))
            continue
        if known and known.role in ("harmless", "recovery"):
            known = None
        part, blames = part_of(record, known, case.catalogue)
        measured = ""
        if kind == "surge":
            measured = f"logged {times(event.count)}, where the healthy rate would give about {event.most_expected:.0f}"
        family = case.catalogue.family(event.service)
        last = event.now.last if event.now else None
        signal = Signal(
            kind, part, event.service, family, record, event.selector(), event.count, last, known, blames, measured
        )
        system = known.system if known and part in ("cause", "failure") else None
        if system and system != family and case.catalogue.layer(system) in _SERVING:
            signal = replace(signal, reports=system)
        found.append((event, signal))
    return found


def _better(by_headline: Message | None, by_detail: Message | None) -> Message | None:
    """The headline's entry, unless the lines under it give the reason."""
    if by_detail and by_detail.role == "cause" and (by_headline is None or by_headline.role in ("symptom", "failure")):
        return by_detail
    return by_headline or (by_detail if by_detail and by_detail.role != "change" else None)


def _with_suppliers(signals: Sequence[Signal]) -> list[Signal]:
    """A reason that a service gives in the moment that it loses a supplier is about that supplier."""
    lost = [signal for signal in signals if signal.blames and signal.time]
    found = []
    for signal in signals:
        beside = (s.blames for s in lost if s.service == signal.service and abs(seconds_between(signal, s) or 0) <= 1)
        supplier = signal.part == "cause" and signal.time and not signal.reports and next(beside, None)
        found.append(replace(signal, reports=supplier) if supplier else signal)
    return found
