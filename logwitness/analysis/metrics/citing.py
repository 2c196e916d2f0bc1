"""Adds the series that shifted to a conclusion. They support it or stand beside it, and never name a cause."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from logwitness.analysis.case import Case
from logwitness.analysis.metrics.looking import Shifted
from logwitness.analysis.redaction import safe
from logwitness.domain.draft import Draft
from logwitness.domain.report import Confidence, Finding, Gap

MOST_CITED, MOST_FOR_A_FINDING, MOST_FINDINGS = 5, 2, 10
_WHERE_TO_LOOK = "Its own log does not say. That of the kernel, or of whatever starts it, may."


def times_to_look_at(draft: Draft, case: Case) -> tuple[datetime, datetime] | None:
    """The time of the first finding or, with none, all that the logs cover."""
    cited = [case.ledger[id] for finding in draft.findings for id in finding.evidence]
    if draft.verdict != "no_anomaly" and (onset := next((item.time for item in cited if item.time), None)):
        return onset, onset
    times = [time for file in case.incident.files for time in (file.first_time, file.last_time) if time]
    return (min(times).replace(tzinfo=UTC), max(times).replace(tzinfo=UTC)) if times else None


def with_metrics(draft: Draft, summary: str, shifted: Sequence[Shifted], case: Case) -> tuple[Draft, str]:
    """The conclusion and its summary. A service that went down while its logs look healthy is not "no anomaly"."""
    if draft.verdict == "no_anomaly":
        shifted = [one for one in shifted if one.service and one.query.sure]
    order = [finding.service for finding in draft.findings]

    def rank(one: Shifted) -> tuple[int, bool, float]:
        place = order.index(one.service) if one.service in order else len(order) + (one.service is None)
        return place, bool(one.query.meaning) and not one.query.sure, -one.shift.size

    chosen, findings = sorted(shifted, key=rank)[:MOST_CITED], list(draft.findings)
    if not chosen:
        return draft, summary
    if draft.verdict == "no_anomaly":
        findings, order = [], []
    for one in chosen:
        id = case.ledger.plot(one.summary, one.series, one.subject, one.time).id
        if one.service in order:
            finding = findings[at := order.index(one.service)]
            if sum(case.ledger[cited].series is not None for cited in finding.evidence) < MOST_FOR_A_FINDING:
                findings[at] = finding.model_copy(update={"evidence": (*finding.evidence, id)})
        elif len(findings) < MOST_FINDINGS:
            findings.append(
                Finding(role="observation", service=safe(one.subject, 80), claim=_said(one), evidence=(id,))
            )
    draft, first = replace(draft, findings=tuple(findings)), chosen[0]
    if draft.verdict == "no_anomaly":
        confidence = Confidence(level="low", reasons=("a metric shows trouble, and no line gives its reason",))
        gap = Gap(missing=safe(f"why {first.subject} {first.query.meaning}"), reason=_WHERE_TO_LOOK)
        draft = replace(draft, verdict="insufficient_evidence", confidence=confidence, gaps=(gap, *draft.gaps))
        return draft, f"The logs show nothing wrong, but the metrics do. {_said(first)}"
    return draft, f"{summary} {_said(first)}" if first.service else summary


def _said(one: Shifted) -> str:
    if one.query.meaning:
        return safe(f"By its metrics, {one.subject} {one.query.meaning} at {one.time:%H:%M:%S}.")
    return safe(f"The metric {one.query.promql} shifted at {one.time:%H:%M:%S}.", 300)
