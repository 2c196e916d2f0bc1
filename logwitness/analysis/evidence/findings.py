"""Turns candidates into findings and links of a chain, putting their evidence in the ledger."""

from typing import Literal

from logwitness.analysis.case import Case
from logwitness.analysis.detect.candidate import Candidate, Kind
from logwitness.analysis.explain.sentences import MESSAGE_LENGTH, describe
from logwitness.analysis.phrases import times
from logwitness.analysis.redaction import safe
from logwitness.domain.report import Finding, Link

_MEASURES: dict[Kind, Literal["count", "rate", "value", "absence"]] = {
    "surge": "rate",
    "breach": "rate",
    "slow": "value",
    "value": "value",
    "silence": "absence",
    "vanished": "absence",
    "unfinished": "absence",
}


def cite(candidate: Candidate, case: Case) -> tuple[str, ...]:
    """The evidence of a candidate: its line, then the counts that set it apart."""
    ledger, selector = case.ledger, candidate.selector
    ids = [ledger.cite(candidate.record).id] if candidate.record else []
    tallies = [ledger.tally(selector)]
    timeless = not (selector.since or selector.until or selector.all_of or selector.any_of)
    if case.baseline and timeless and candidate.kind != "uncompared":
        tallies.append(ledger.tally(selector, "baseline"))
    summary = candidate.measured or f"logged {times(tallies[0].count)}"
    if candidate.kind == "new" and not tallies[-1].count:
        summary += ", and never in the healthy logs"
    kind = _MEASURES.get(candidate.kind, "count")
    return (*ids, ledger.measure(kind, summary, tallies, candidate.service, candidate.time).id)


def finding(
    candidate: Candidate,
    role: Literal["cause", "rival", "symptom", "observation"],
    case: Case,
    probability: float | None = None,
) -> Finding:
    """A candidate as a claim."""
    return Finding(
        role=role,
        service=safe(candidate.service, 80),
        claim=describe(candidate),
        evidence=cite(candidate, case),
        fault_class=candidate.known.fault_class if candidate.known else None,
        probability=None if probability is None else round(probability, 3),
    )


def link(candidate: Candidate, tie: str, case: Case) -> Link:
    """A candidate as a step of the chain."""
    evidence = cite(candidate, case)
    said, shown = (candidate.measured, -1) if candidate.is_absence else (candidate.headline, 0)
    return Link(
        service=safe(candidate.service, 80),
        summary=safe(said, MESSAGE_LENGTH),
        evidence=evidence[shown],
        tie=safe(tie, 200),
    )
