"""A conclusion on its way to the report. Rules, the fast path and models all hand one to `verify`."""

from dataclasses import dataclass

from logwitness.domain.report import Answer, Confidence, Finding, Gap, Link, Verdict


@dataclass(frozen=True)
class Draft:
    """A verdict with its findings. Evidence ids refer to the run's ledger."""

    verdict: Verdict
    confidence: Confidence
    findings: tuple[Finding, ...] = ()
    chain: tuple[Link, ...] = ()
    gaps: tuple[Gap, ...] = ()
    answer: Answer | None = None
