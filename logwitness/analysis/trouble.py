"""How much each signal says that something is wrong, and which of them the question is about."""

import math
from collections.abc import Sequence

from logwitness.analysis.case import Case
from logwitness.analysis.signals import Signal
from logwitness.analysis.ties import Ties, may_precede
from logwitness.analysis.wording import suggests

# Signals whose alarms add up to this make an incident. One error does; one stray warning or 404 does not.
INCIDENT_ALARM = 1.0
# A warning that keeps coming is no stray.
REPEATED = 5


def alarm(signal: Signal) -> float:
    """From 0, for a line that is merely unusual, to 1, for one that alone shows an incident."""
    record = signal.record
    if signal.part in ("change", "notice") or record is None:
        return 0.0
    if signal.part == "absence":
        return 0.5
    if signal.known and signal.known.fault_class == "intrusion" and signal.part == "failure":
        return 1.0 if signal.count >= 2 * REPEATED else 0.1  # A few wrong passwords are no attack.
    if signal.part in ("cause", "bug", "failure", "error") or signal.kind == "slow":
        return 1.0
    if record.level in ("error", "critical") or (record.status or 0) >= 500 or signal.count >= REPEATED:
        return 1.0
    if record.level is None and not record.status:
        return 1.0
    return 0.5 if record.status or suggests("trouble", record.headline) else 0.3


def relevance(signal: Signal, case: Case) -> float:
    """From 0 to 1: how plainly the question describes this signal."""
    subject = case.subject
    if signal.record and (signal.record.status in subject.statuses or signal.ids & subject.ids):
        return 1.0
    named = signal.family in subject.families or signal.blames in subject.families
    return min(1.0, 0.3 * len(signal.words & subject.words) + 0.5 * bool(signal.names & subject.things) + 0.3 * named)


def weight(signal: Signal, case: Case) -> float:
    """How much of the incident this signal is. Repeats count, but slowly, so that the loudest does not decide."""
    newest = signal.record is not None and signal.record.file in case.newest
    return alarm(signal) * (1 + math.log10(max(1, signal.count))) * (1 + 2 * relevance(signal, case)) * (1 + 3 * newest)


def in_scope(signals: Sequence[Signal], case: Case, ties: Ties) -> list[Signal]:
    """The signals that can answer the question: all, unless it asks about certain services and little else."""
    if not case.subject.focused:
        return list(signals)
    families = case.subject.families
    own = [s for s in signals if s.family in families or s.blames in families or s.tokens & set(case.subject.names)]
    troubled = [signal for signal in own if alarm(signal)]
    return [
        signal
        for signal in signals
        if signal in own
        or any(
            may_precede(signal, effect) and ties.between(signal, effect).strength >= _EXPLAINS for effect in troubled
        )
        or any(may_precede(cause, signal) and ties.between(cause, signal).strength >= _FOLLOWS for cause in troubled)
    ]


_EXPLAINS = 0.25
_FOLLOWS = 0.7
