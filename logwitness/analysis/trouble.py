"""How much each signal says that something is wrong, and which of them the question is about."""

import math
from collections.abc import Sequence

from logwitness.analysis.case import Case
from logwitness.analysis.rank.links import Ties, may_precede
from logwitness.analysis.signals import Signal
from logwitness.analysis.wording import content_words, suggests

# Signals whose alarms add up to this make an incident. One error does; one stray warning or 404 does not.
INCIDENT_ALARM = 1.0
# A warning that keeps coming is no stray.
REPEATED = 5
# What is left of the weight of trouble that the question's time or id does not point at, or that has passed.
BESIDE_THE_POINT = 0.2
# People name the time at which they noticed. Trouble that began before it fades faster than trouble after it.
BEFORE_ASKED, AFTER_ASKED = 240.0, 900.0
# The weakest tie by which a signal joins the trouble of the service asked about: as its cause, and as its effect.
_EXPLAINS, _FOLLOWS = 0.25, 0.7
_DAY = 86_400


def alarm(signal: Signal) -> float:
    """From 0, for a line that is merely unusual, to 1, for one that alone shows an incident."""
    record = signal.record
    if signal.part in ("change", "notice") or record is None:
        return 0.0
    if signal.part == "absence":
        return 0.5
    if signal.known and signal.known.fault_class == "intrusion" and signal.part == "failure":
        return 1.0 if signal.count >= 2 * REPEATED else 0.1  # A few wrong passwords are no attack.
    if signal.is_aside:
        return 0.1
    if record.level == "debug" and signal.part != "cause" and signal.count < REPEATED:
        return 0.1  # The program itself did not think it worth a warning.
    if record.status == 404 and signal.kind == "uncompared":
        return 0.3  # Every public server answers these all day.
    if signal.passed and signal.part in ("symptom", "warning") and not record.status:
        return 0.25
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
    words = signal.words | content_words(signal.known.explain if signal.known else "")
    return min(1.0, 0.3 * len(words & subject.words) + 0.5 * bool(signal.names & subject.things) + 0.3 * named)


def weigh(signals: Sequence[Signal], case: Case) -> dict[Signal, float]:
    """How much of the incident each troubled signal is. Repeats count slowly, so that the loudest does not decide."""
    troubled = [signal for signal in signals if alarm(signal)]
    timely = {signal: _timeliness(signal, case) for signal in troubled}
    # A time that no trouble is near was given in another zone, or is about something else.
    anchored = max(timely.values(), default=0.0) >= 0.5
    about = case.subject.ids if any(signal.ids & case.subject.ids for signal in troubled) else frozenset()
    weights = {}
    for signal in troubled:
        newest = signal.record is not None and signal.record.file in case.newest
        weight = alarm(signal) * (1 + math.log10(max(1, signal.count)))
        weight *= (1 + 2 * relevance(signal, case)) * (1 + 3 * newest)
        if anchored:
            weight *= BESIDE_THE_POINT + (1 - BESIDE_THE_POINT) * timely[signal]
        if about and signal.ids and not signal.ids & about:
            weight *= BESIDE_THE_POINT
        weights[signal] = weight / (2 if signal.kind == "surge" and signal.part != "symptom" else 1)
    return weights


def _timeliness(signal: Signal, case: Case) -> float:
    """From 0 to 1: how close to a time of day in the question the signal began."""
    if signal.time is None:
        return 0.5 if case.subject.times else 0.0
    began = signal.time.hour * 3600 + signal.time.minute * 60 + signal.time.second
    offsets = [(began - asked + _DAY // 2) % _DAY - _DAY // 2 for asked in case.subject.times]
    return max((math.exp(min(offset / BEFORE_ASKED, -offset / AFTER_ASKED)) for offset in offsets), default=0.0)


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
