"""Ranks signals as causes: by what they say, and by how much of the trouble they can account for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from logwitness.analysis.case import Case
from logwitness.analysis.detect.differences import Comparison, is_alarming
from logwitness.analysis.rank.links import SAME_FAILURE, SPECIFIC, Ties, is_before, may_precede, seconds_between
from logwitness.analysis.roots import lies_behind
from logwitness.analysis.signals import Part, Signal
from logwitness.analysis.trouble import INCIDENT_ALARM, alarm, in_scope, relevance, weigh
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
    "notice": -1.0,
}
GIVES_REASON = 0.75
KNOWN_CHANGE = 1.5
# What can be added for accounting for all the trouble, and for matching the question.
EXPLAINS = 7.0
ASKED = 1.0
# What is lost for following an earlier candidate, and for being a message that healthy logs have too, if less often.
DOWNSTREAM = 1.5
FAMILIAR = 2.0
# Nearness in time counts half after this many seconds.
NEARNESS = 120.0
# Without a specific tie, a symptom may begin this long before its cause is first logged.
EARLY_EFFECT = 60.0
# Ties are sought among this many of the heaviest signals, which bounds the work on a very noisy incident.
MOST_TROUBLES = 40
MOST_ROUTINE = 300
FAULTS = ("cause", "bug", "failure", "error")


@dataclass(frozen=True)
class Candidate:
    """A signal as a possible cause."""

    signal: Signal
    score: float
    # The share of the trouble that it accounts for, and its strongest tie to any of that.
    explains: float
    tie: float


@dataclass(frozen=True)
class Ranking:
    """The signals that bear on the question, as trouble and as candidates for its cause."""

    candidates: list[Candidate]
    # The heaviest first, each with its share of the incident.
    troubles: dict[Signal, float]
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
    weights = weigh(signals, case)
    heaviest = sorted(weights, key=lambda signal: -weights[signal])[:MOST_TROUBLES]
    total = sum(weights[signal] for signal in heaviest)
    troubles = {signal: weights[signal] / total for signal in heaviest}
    possible = [signal for signal in signals if signal.part != "symptom"]
    faults = [signal for signal in possible if signal.part in FAULTS][:MOST_TROUBLES]
    candidates = [_judge(signal, troubles, faults, ties, case) for signal in possible]
    candidates.sort(key=lambda candidate: -round(candidate.score, 6))
    elsewhere = [signal for signal in comparison.signals if signal not in signals and alarm(signal) >= INCIDENT_ALARM]
    return Ranking(_deepened(candidates, ties), troubles, signals, elsewhere, ties)


def _judge(
    signal: Signal, troubles: dict[Signal, float], faults: Sequence[Signal], ties: Ties, case: Case
) -> Candidate:
    explains, best = troubles.get(signal, 0.0), 0.0
    for other, share in troubles.items():
        if other is signal or not (may_precede(signal, other) or _outlasts(other, signal)):
            continue
        strength, delay = ties.between(signal, other).strength, seconds_between(signal, other)
        reach = (strength + (0.5 if delay is None else 1 / (1 + abs(delay) / NEARNESS))) / 2
        if may_precede(signal, other):
            explains, best = explains + share * reach, max(best, strength)
        elif strength >= SPECIFIC or (delay or 0) >= -EARLY_EFFECT:
            explains, best = explains + share * reach / 2, max(best, strength)
    score = WORTH[signal.part] + EXPLAINS * explains + ASKED * relevance(signal, case)
    if signal.part == "change":
        score += KNOWN_CHANGE * bool(signal.known or signal.kind == "setting")
    elif signal.known is None and signal.part in ("error", "warning") and suggests("reason", signal.headline):
        score += GIVES_REASON
    score -= FAMILIAR * signal.is_familiar
    follows = max((_follows(signal, fault, ties) for fault in faults if fault is not signal), default=0.0)
    # What a request logs after another service has failed it is part of that failure.
    relayed = (other for other in troubles if other.blames and other.ids & signal.ids and other.family == signal.family)
    follows = 1.0 if signal.part == "failure" and any(is_before(other, signal) for other in relayed) else follows
    # A line that states its own reason is an effect only where something specific says so.
    score -= DOWNSTREAM * follows * (signal.part != "cause" or follows >= SPECIFIC)
    return Candidate(signal, score, explains, best)


def _outlasts(effect: Signal, cause: Signal) -> bool:
    """Whether a symptom that began before the cause was first logged goes on after it. That counts half."""
    return effect.part == "symptom" and bool(effect.last and cause.time and effect.last > cause.time)


def _follows(signal: Signal, earlier: Signal, ties: Ties) -> float:
    """From 0 to 1: how likely it is that `signal` is an effect of an earlier fault."""
    if not is_before(earlier, signal):
        return 0.0
    strength, delay = ties.between(earlier, signal).strength, seconds_between(earlier, signal) or 0
    same_failure = earlier.family == signal.family and delay <= SAME_FAILURE
    if same_failure and (signal.part != "cause" or earlier.part == "cause"):
        return max(strength, SPECIFIC)
    return strength


def _deepened(candidates: list[Candidate], ties: Ties) -> list[Candidate]:
    """Where the best candidate is itself accounted for by something that came before it, that goes first."""
    if not candidates:
        return candidates
    best, *others = candidates
    deeper = next((other for other in others if lies_behind(other.signal, best.signal, ties)), None)
    if deeper is None:
        return candidates
    others.remove(deeper)
    lifted = replace(best, signal=deeper.signal, score=best.score + DOWNSTREAM, tie=max(deeper.tie, SPECIFIC))
    return [lifted, best, *others]
