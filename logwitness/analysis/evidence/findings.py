"""Turns signals into findings and a chain, putting their evidence in the ledger."""

from typing import Literal

from logwitness.analysis.case import Case
from logwitness.analysis.phrases import lasting, times
from logwitness.analysis.rank.links import may_precede, seconds_between
from logwitness.analysis.rank.ranking import Ranking
from logwitness.analysis.redaction import safe
from logwitness.analysis.signals import Signal
from logwitness.analysis.trouble import alarm
from logwitness.domain.report import Finding, Link

MOST_LINKS = 5
MESSAGE_LENGTH = 240
# A step joins the chain with at least a dependency behind it, or by following within this many seconds.
CHAIN_TIE = 0.25
CHAIN_SECONDS = 300.0
# A deploy or reload is mentioned beside the cause if it came no longer than this before.
CHANGE_SECONDS = 900.0

_MEASURES: dict[str, Literal["count", "rate", "value", "absence"]] = {
    "surge": "rate",
    "slow": "value",
    "setting": "value",
    "silence": "absence",
    "vanished": "absence",
    "unfinished": "absence",
}


def cite(signal: Signal, case: Case) -> tuple[str, ...]:
    """The evidence of a signal: its first line, then the counts that set it apart."""
    ledger = case.ledger
    ids = [ledger.cite(signal.record).id] if signal.record else []
    tallies = [ledger.tally(signal.selector)]
    timeless = not (signal.selector.since or signal.selector.until or signal.selector.all_of or signal.selector.any_of)
    if case.baseline and timeless and signal.kind != "uncompared":
        tallies.append(ledger.tally(signal.selector, "baseline"))
    summary = signal.measured or f"logged {times(tallies[0].count)}"
    if signal.kind == "new" and not tallies[-1].count:
        summary += ", and never in the healthy logs"
    ids.append(ledger.measure(_MEASURES.get(signal.kind, "count"), summary, tallies, signal.service, signal.time).id)
    return tuple(ids)


def finding(signal: Signal, role: Literal["cause", "rival", "symptom", "observation"], case: Case) -> Finding:
    """A signal as a claim."""
    fault_class = signal.known.fault_class if signal.known else "crash" if signal.part == "bug" else None
    return Finding(
        role=role,
        service=safe(signal.service, 80),
        claim=describe(signal),
        evidence=cite(signal, case),
        fault_class=fault_class,
    )


def describe(signal: Signal) -> str:
    """What a signal means: in the catalogue's words if it knows it, else in the log's own."""
    service, message = safe(signal.service, 80), safe(signal.headline, MESSAGE_LENGTH)
    if signal.part == "absence" or signal.kind == "silence":
        return (
            safe(
                signal.measured[:1].upper() + signal.measured[1:] if signal.kind == "unfinished" else signal.measured,
                400,
            )
            + "."
        )
    if signal.kind == "slow":
        return f"{service} slowed down: it {signal.measured}."
    if signal.kind == "setting" and signal.part == "change":
        return f"A setting of {service} changed: {safe(signal.measured, 300)}."
    if signal.known and signal.part != "bug":
        return safe(signal.known.explain, 400)
    verb = {"bug": "hit an unhandled error", "error": "failed", "change": "was changed", "warning": "warned"}
    return f"{service} {verb.get(signal.part, 'reported')}: {message}"


def change_before(cause: Signal, ranking: Ranking) -> Signal | None:
    """The latest deploy, reload or new setting shortly before the cause and tied to it."""
    changes = [
        signal
        for signal in ranking.signals
        if signal.part == "change" and signal is not cause and (signal.known or signal.kind == "setting")
        if 0 <= (seconds_between(signal, cause) or -1) <= CHANGE_SECONDS
        and ranking.ties.between(signal, cause).strength >= 0.4
    ]
    return changes[-1] if changes else None


def effects(cause: Signal, ranking: Ranking) -> list[tuple[Signal, str]]:
    """The way from the cause to the symptoms: the first trouble of each service after it, and what ties it on."""
    steps: list[tuple[Signal, str]] = []
    reached = [cause]
    later = [s for s in ranking.signals if s is not cause and alarm(s) >= 0.5 and may_precede(cause, s)]
    # The end of the chain is what users saw, so a failed request is kept even if its service is already in it.
    for signal in later:
        answered = bool(signal.record and signal.record.status and signal.part == "symptom")
        if any(
            other.service == signal.service and (not answered or (other.record and other.record.status))
            for other in reached
        ):
            continue
        tie = max((ranking.ties.between(other, signal) for other in reversed(reached)), key=lambda tie: tie.strength)
        delay = seconds_between(cause, signal)
        if tie.strength >= CHAIN_TIE or (delay is not None and delay <= CHAIN_SECONDS):
            reached.append(signal)
            steps.append((signal, tie.reason + (f", {lasting(delay)} after the cause" if delay and delay >= 1 else "")))
    if not steps:
        same = (s for s in later if s.headline != cause.headline and ranking.ties.between(cause, s).strength >= 0.4)
        steps = [(signal, ranking.ties.between(cause, signal).reason) for signal in same][:1]
    return steps if len(steps) < MOST_LINKS else [*steps[: MOST_LINKS - 2], steps[-1]]


def link(signal: Signal, tie: str, case: Case) -> Link:
    """A signal as a step of the chain."""
    summary = safe(signal.measured if signal.kind in ("slow", "silence") else signal.headline, MESSAGE_LENGTH)
    return Link(service=safe(signal.service, 80), summary=summary, evidence=cite(signal, case)[0], tie=safe(tie, 200))
