"""Ranks signals as causes: by what they say, what follows them, and what ties them to it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from logwitness.analysis.case import Case
from logwitness.analysis.differences import Comparison, is_alarming
from logwitness.analysis.signals import Part, Signal
from logwitness.analysis.ties import SAME_FAILURE, Ties, may_precede, seconds_between
from logwitness.analysis.trouble import INCIDENT_ALARM, alarm, in_scope, relevance, weight
from logwitness.analysis.wording import content_words, names_in, suggests

# What a line is worth as a cause before anything around it is considered. A symptom is never one.
WORTH: dict[Part, float] = {
    "cause": 6.0,
    "bug": 5.0,
    "failure": 4.0,
    "error": 3.5,
    "warning": 2.0,
    "absence": 1.0,
    "change": 1.0,
    "notice": 0.0,
}
GIVES_REASON = 0.75
CHANGED_SETTING = 1.5
# What can be added for preceding all the trouble, for being tied to it, for being just before it,
# and for matching the question.
PRECEDES = 3.0
TIED = 2.5
JUST_BEFORE = 1.0
ASKED = 1.0
# What is lost for following, and being tied to, an earlier candidate.
DOWNSTREAM = 1.5
# "Just before" fades with this time constant, in seconds.
NEARNESS = 180.0
# Ties are sought among this many of the heaviest signals, which bounds the work on a very noisy incident.
MOST_TROUBLES = 40
MOST_ROUTINE = 300


@dataclass(frozen=True)
class Candidate:
    """A signal as a possible cause."""

    signal: Signal
    score: float
    # The share of the trouble that comes after it, and its strongest tie to any of that.
    precedes: float
    tie: float


@dataclass(frozen=True)
class Ranking:
    """The signals that bear on the question, as trouble and as candidates for its cause."""

    candidates: list[Candidate]
    troubles: list[Signal]
    # Everything in scope, in time order, and the trouble that the question is not about.
    signals: list[Signal]
    elsewhere: list[Signal]
    ties: Ties

    @property
    def abnormal(self) -> bool:
        """Whether there is enough trouble to call it an incident."""
        return sum(alarm(signal) for signal in self.troubles) >= INCIDENT_ALARM


def rank(case: Case, comparison: Comparison) -> Ranking:
    """Order the candidates, the most likely cause first."""
    routine = [event.now.example for event in comparison.events if event.now and not is_alarming(event)]
    sample = routine[:: 1 + len(routine) // MOST_ROUTINE]
    ties = Ties(case.catalogue, [(names_in(text), content_words(text)) for text in sample])
    signals = in_scope(comparison.signals, case, ties)
    weights = {signal: weight(signal, case) for signal in signals if alarm(signal)}
    troubles = sorted(weights, key=lambda signal: -weights[signal])[:MOST_TROUBLES]
    heaviest = {signal: weights[signal] for signal in troubles}
    possible = [signal for signal in signals if signal.part != "symptom"]
    faults = [signal for signal in possible if signal.part in ("cause", "bug", "failure", "error")][:MOST_TROUBLES]
    candidates = [_judge(signal, heaviest, faults, ties, case) for signal in possible]
    candidates.sort(key=lambda candidate: -round(candidate.score, 6))
    elsewhere = [signal for signal in comparison.signals if signal not in signals and alarm(signal) >= INCIDENT_ALARM]
    return Ranking(candidates, troubles, signals, elsewhere, ties)


def _judge(
    signal: Signal, troubles: dict[Signal, float], faults: Sequence[Signal], ties: Ties, case: Case
) -> Candidate:
    after = [other for other in troubles if other is not signal and may_precede(signal, other)]
    total = sum(troubles.values()) or 1.0
    precedes = (sum(troubles[other] for other in after) + troubles.get(signal, 0.0)) / total
    strengths = {other: ties.between(signal, other).strength for other in after}
    # Half for the best tie and half for the ties to all the trouble, so that two stray lines do not vouch for each other.
    best = max(strengths.values(), default=0.0)
    tie = (best + (sum(strengths[other] * troubles[other] for other in after) + troubles.get(signal, 0.0)) / total) / 2
    delays = [delay for other in after if (delay := seconds_between(signal, other)) is not None]
    nearness = math.exp(-max(0.0, min(delays)) / NEARNESS) if delays else 0.5
    score = WORTH[signal.part] + PRECEDES * precedes + TIED * tie + JUST_BEFORE * nearness * precedes
    score += ASKED * relevance(signal, case)
    if signal.kind == "setting":
        score += CHANGED_SETTING
    elif signal.known is None and signal.part not in ("bug", "absence") and suggests("reason", signal.headline):
        score += GIVES_REASON
    score -= DOWNSTREAM * max((_follows(signal, fault, ties) for fault in faults if fault is not signal), default=0.0)
    return Candidate(signal, score, precedes, best)


def _follows(signal: Signal, earlier: Signal, ties: Ties) -> float:
    """From 0 to 1: how likely it is that `signal` is an effect of an earlier fault."""
    delay = seconds_between(earlier, signal)
    if not may_precede(earlier, signal) or (delay is not None and delay < 0):
        return 0.0
    if (
        not delay
        and earlier.record
        and signal.record
        and (earlier.record.file, earlier.record.line) > (signal.record.file, signal.record.line)
    ):
        return 0.0
    strength = ties.between(earlier, signal).strength
    return max(strength, 0.8) if earlier.family == signal.family and (delay or 0) <= SAME_FAILURE else strength
