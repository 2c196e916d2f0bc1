"""Trouble that a service reported and then, within moments, said that it was over."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from logwitness.analysis.case import Case
from logwitness.analysis.detect.events import Event
from logwitness.analysis.evidence.selection import select
from logwitness.analysis.signals import Signal
from logwitness.analysis.wording import suggests

SOON = timedelta(seconds=60)
# With more failures than this for each recovery, it was an outage that ended, and not a hiccup.
FAILURES_PER_RECOVERY = 3
MOST_KINDS, MOST_RECOVERIES = 10, 200


def mark_passed(case: Case, events: Sequence[Event], signals: Sequence[Signal]) -> list[Signal]:
    """The signals, with `passed` set on those whose last line a recovery of their own service follows."""
    recovered: dict[str, list[datetime]] = {}
    troubled = {signal.service for signal in signals if signal.part in ("symptom", "warning")}
    for event in [e for e in events if e.now and e.service in troubled and _is_recovery(e)][:MOST_KINDS]:
        records = select(case.incident, event.selector(), MOST_RECOVERIES)
        recovered.setdefault(event.service, []).extend(record.time for record in records if record.time)
    return [replace(s, passed=True) if _has_passed(s, recovered.get(s.service, ())) else s for s in signals]


def _is_recovery(event: Event) -> bool:
    return event.known.role == "recovery" if event.known else suggests("recovery", event.template)


def _has_passed(signal: Signal, recoveries: Sequence[datetime]) -> bool:
    if signal.time is None or signal.last is None:
        return False
    during = [time for time in recoveries if signal.time <= time <= signal.last + SOON]
    return bool(during) and max(during) >= signal.last and signal.count <= FAILURES_PER_RECOVERY * len(during)
