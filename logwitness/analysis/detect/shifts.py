"""Messages that both sides have, but with other values in them: slower answers, changed settings, exit codes."""

import re
import statistics
from collections.abc import Iterator, Sequence

import polars as pl

from logwitness.analysis.case import Case
from logwitness.analysis.detect.events import Event
from logwitness.analysis.evidence.selection import count_selected, select
from logwitness.analysis.phrases import lasting
from logwitness.analysis.signals import Signal, part_of
from logwitness.domain.evidence import Selector
from logwitness.domain.record import ids_in

# An answer is slow at this many times the usual, and only if a person would notice the difference.
SLOW_FACTOR = 5.0
NOTICEABLE_SECONDS = 0.5
FEWEST_SLOW = 3
FEWEST_TIMED = 5
MOST_CHECKED = 12
# A line that states settings is logged at a start or a reload, so it is rare.
MOST_SETTING_LINES = 6
# Looking at every record for telling numbers is instant up to here; beyond, each shape's first record speaks for it.
MOST_RECORDS_SEARCHED = 200_000

_SETTING = (
    r"(?i)([\w.-]*(?:max|min(?!ute)|limit|pool|timeout|ttl|threads|workers|version|enabled|interval|retries|replicas|"
    r"concurrency|prefetch|batch.?size|heap|mode|level|image|port|url|endpoint)[\w.-]*)\"?\s?[=:]\s?\"?([^\s,;\"')]+)"
)


def find(case: Case, events: Sequence[Event]) -> list[Signal]:
    """All changes in value."""
    return [*_slow(case, events), *_settings(case, events), *_telling_numbers(case, events)]


def _slow(case: Case, events: Sequence[Event]) -> Iterator[Signal]:
    timed = [
        (event.now.duration_max, event)
        for event in events
        if event.now and event.now.timed >= FEWEST_SLOW and (event.now.duration_max or 0) > NOTICEABLE_SECONDS
        if (event.status or 0) < 400 and event.level in (None, "info")
    ]
    checked = 0
    for longest, event in sorted(timed, key=lambda pair: -pair[1].count):
        if checked == MOST_CHECKED:
            return
        if event.before and event.before.timed >= FEWEST_TIMED:
            usual, where = event.before.duration_sum / event.before.timed, "in the healthy logs"
            bar = max(SLOW_FACTOR * usual, 2 * (event.before.duration_max or 0), usual + NOTICEABLE_SECONDS)
        elif not event.covered and event.count >= FEWEST_TIMED + FEWEST_SLOW:
            checked += 1
            first = select(case.incident, event.selector(), min(100, max(FEWEST_TIMED, event.count // 4)))
            early = [record.duration for record in first if record.duration is not None] or [0.0]
            usual, where = statistics.median(early), "at the start of the logs"
            bar = max(SLOW_FACTOR * usual, 3 * max(early), usual + NOTICEABLE_SECONDS)
        else:
            continue
        if (longest or 0) <= bar:
            continue
        checked += 1
        slow = select(case.incident, event.selector(), 200, pl.col("duration") > bar)
        if len(slow) >= FEWEST_SLOW:
            record = slow[0]
            measured = f"took up to {lasting(longest or 0)}, against about {lasting(usual)} {where}"
            family = case.catalogue.family(event.service)
            last = slow[-1].time
            yield Signal(
                "slow", "symptom", event.service, family, record, event.selector(), len(slow), last, measured=measured
            )


def _settings(case: Case, events: Sequence[Event]) -> Iterator[Signal]:
    for event in events:
        if not event.now or event.count > MOST_SETTING_LINES or event.status or event.level not in (None, "info"):
            continue
        if ids_in(event.now.example):
            continue  # It describes one request or resource, and not the service.
        healthy = event.before if event.before and event.before.count <= MOST_SETTING_LINES else None
        if (healthy is None and (event.covered or event.count == 1)) or not re.search(_SETTING, event.now.example):
            continue
        records = select(case.incident, event.selector(), MOST_SETTING_LINES)
        old = dict(re.findall(_SETTING, healthy.example if healthy else records[0].message))
        for record in records:
            new = dict(re.findall(_SETTING, record.message))
            if changes := [
                f"{key} is {new[key]}, and was {old[key]}" for key in old if new.get(key, old[key]) != old[key]
            ]:
                measured = f"{'; '.join(changes[:3])} {'in the healthy logs' if healthy else 'earlier'}"
                family = case.catalogue.family(event.service)
                yield Signal(
                    "setting",
                    "change",
                    event.service,
                    family,
                    record,
                    event.selector(),
                    1,
                    record.time,
                    measured=measured,
                )
                break


def _telling_numbers(case: Case, events: Sequence[Event]) -> Iterator[Signal]:
    """Known faults told by a number (exit code 137), which a template masks and its first record may not have."""
    if sum(file.records for file in case.incident.files) > MOST_RECORDS_SEARCHED:
        return
    seen = {event.known.id for event in events if event.known}
    phrases = {
        longest: entry
        for entry in case.catalogue.messages
        if entry.role in ("cause", "failure", "symptom") and entry.id not in seen and not entry.after
        for phrase in entry.match
        if re.search(r"\b\d", longest := max(phrase.split("*"), key=len))
    }
    numbered = pl.col("message").str.contains_any(list(phrases), ascii_case_insensitive=True)
    records = select(case.incident, Selector(), 200, numbered & pl.col("level").cast(pl.String).ne_missing("debug"))
    entries = case.catalogue.recognise([record.headline for record in records], [r.service for r in records])
    for record, entry in zip(records, entries, strict=True):
        text = record.headline.lower()
        piece = next((piece for piece, other in phrases.items() if other is entry and piece in text), None)
        if entry is None or piece is None or entry.id in seen or record.status:
            continue
        seen.add(entry.id)
        selector = Selector(services=(record.service,), any_of=(piece,))
        if any(phrase in text for phrase in case.ignored) or _in_baseline(case, selector):
            continue
        part, blames = part_of(record, entry, case.catalogue)
        family = case.catalogue.family(record.service)
        count = count_selected(case.incident, selector)
        yield Signal(
            "new" if case.baseline else "uncompared",
            part,
            record.service,
            family,
            record,
            selector,
            count,
            record.time,
            entry,
            blames,
        )


def _in_baseline(case: Case, selector: Selector) -> bool:
    if case.baseline is None:
        return False
    if case.baseline.has_records:
        return count_selected(case.baseline, selector) > 0
    return bool(
        case.baseline.shapes["example"].str.contains_any(list(selector.any_of), ascii_case_insensitive=True).any()
    )
