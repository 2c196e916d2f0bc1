"""The sentences that every view of a report shares."""

from logwitness.analysis.phrases import counted
from logwitness.analysis.redaction import safe
from logwitness.domain.evidence import Evidence
from logwitness.domain.report import Passage, Report

SAMPLE_NOTICE = "These are the bundled sample logs, not yours. Give your own with --current-logs or --compare."
BESIDE_ANSWER = "As for what went wrong: "
KNOWN_PATTERN = "Why this pattern is known (from documents, not evidence)"
_VERDICTS = {"diagnosed": "Diagnosed", "insufficient_evidence": "Not enough evidence", "no_anomaly": "No anomaly"}
_SOURCES = {"memory": "from memory", "llm": "the model's choice", "rules": "by rules", "fixed": "by the fixed map"}


def title(report: Report) -> str:
    """The verdict in a few words."""
    if report.mode == "single":
        return "The model alone, with no evidence" if report.background else "No answer"
    if report.background and not report.coverage.files:
        return "From documents, with no evidence from logs"
    if report.verdict != "diagnosed":
        return _VERDICTS[report.verdict]
    cause = report.findings[0]
    if any(finding.role == "rival" for finding in report.findings):
        return "Diagnosed: two possible causes"
    tags = [tag for tag in (cause.fault_class, report.severity) if tag]
    return f"Diagnosed: {cause.service}" + (f" ({', '.join(tags)})" if tags else "")


def other_incidents(report: Report) -> list[str]:
    """The incidents beside the one that the verdict is about."""
    places = {item.id: place(item).rpartition("/")[2] for item in report.evidence if item.path}
    return [
        f"{one.severity} {one.incident_type.replace('_', ' ')} in {one.service}"
        + (f" from {one.start:%H:%M:%S}" if one.start else "")
        + f" ({places[one.evidence[0]]}): {one.summary}"
        for one in report.incidents[1:]
    ]


def place(item: Evidence) -> str:
    """Where a quote stands, as file:line."""
    return safe(f"{item.path}:{item.line}" + (f"-{item.end_line}" if item.end_line else ""))


def origin(item: Evidence) -> str:
    """Where a fetched line or a series can be found again; empty for a file."""
    if item.series:
        return safe(item.series.link, 2000)
    return safe(item.origin.link or f"id {item.origin.id}", 2000) if item.origin else ""


def paragraphs(passage: Passage) -> list[str]:
    """A passage's lines. Those of a PDF end where its page did, so they are joined."""
    lines = [line for line in passage.text.splitlines() if line.strip()]
    return [" ".join(lines)] if "#page=" in passage.source else lines


def chance(probability: float) -> str:
    """As a percentage, which is never said to be certain."""
    return f"{min(probability, 0.99):.0%}" if probability >= 0.01 else "under 1%"


def confidence(report: Report) -> str:
    """The confidence, and why."""
    measured = f" ({chance(report.confidence.probability)})" if report.confidence.probability is not None else ""
    return f"{report.confidence.level}{measured}: {'; '.join(report.confidence.reasons)}."


def was_read(report: Report) -> str:
    """The files, lines and time span behind the answer."""
    coverage = report.coverage
    own = [file for file in coverage.files if file.side == "incident"]
    healthy = [file for file in coverage.files if file.side == "baseline"]
    lines, unread = sum(file.lines for file in own), sum(file.not_understood for file in own)
    said = f"{counted(lines, 'line')} in {counted(len(own), 'file')} ({unread:,} not understood)"
    if times := [time for file in own for time in (file.start, file.end) if time]:
        start, end = min(times), max(times)
        said += f", {start:%Y-%m-%d %H:%M:%S} to {end:{'' if end.date() == start.date() else '%Y-%m-%d '}%H:%M:%S} UTC"
    if healthy:
        return f"{said}, against {counted(sum(file.lines for file in healthy), 'healthy line')}."
    return said + (", against their own calm start." if coverage.baseline_kind == "earlier" else ", with no baseline.")


def route(report: Report) -> str:
    """Who decided, and at what cost."""
    way = report.route
    said = {"rules": "the ranker", "fast_path": "the fast path", "llm": f"the model {way.tier}"}[way.decided_by]
    if way.score is not None and way.threshold is not None:
        said += f" (probability {way.score:.2f}, threshold {way.threshold:.2f})"
    if way.tier:
        asked = "" if way.decided_by == "llm" else f" after asking {way.tier}"
        said += f"{asked}, {way.prompt_tokens + way.completion_tokens:,} tokens"
    return f"{said}, in {report.seconds:.1f} s."


def repair(report: Report) -> list[tuple[str, str]]:
    """The plan, the decision on it and its outcome, each with a label. Only a watch has any."""
    rows = []
    if plan := report.plan:
        rows.append(("Plan", f"{plan.title} ({_SOURCES[plan.source]}). {plan.reason}"))
        if plan.action:
            rows += [("Risk", f"{plan.risk}. {plan.danger}"), ("Undo", plan.undo)]
    if decision := report.decision:
        rows.append(("Decision", f"{decision.verdict.replace('_', ' ')}, by {decision.by}: {decision.reason}"))
    if outcome := report.outcome:
        rows.append(("Outcome", f"{outcome.status.replace('_', ' ')}: {outcome.detail} (action {outcome.plan})"))
    return rows


def fallbacks(report: Report) -> list[str]:
    """What did not work as asked, and what took its place."""
    return list(dict.fromkeys(step.detail for step in report.steps if step.kind == "fallback"))
