"""A report as a short message, in which nothing from a log or an alert can mention anyone or become markup."""

import re
from collections.abc import Sequence
from typing import Literal

from logwitness.analysis.redaction import safe
from logwitness.domain.evidence import Model
from logwitness.domain.report import Report
from logwitness.errors import InputError
from logwitness.views import parts

# PagerDuty takes 1,024 characters, title and all.
LONGEST = 1000
_TITLE, _VERDICT, _ROW = 140, 400, 220
# Chat services read even plain text as markup, each in its own way and some with no escape. Look-alikes work in all.
_LOOK_ALIKES = str.maketrans("<>@*`~|\\[]", "‹›＠∗'∼¦⧵［］")
_EMPHASIS = r"(?<![^\W_])_|_(?![^\W_])"
# What would be made a link, an entity or an emoji. A space of no width goes after it.
_JOINED = r"(?i):(?=//)|\bwww(?=\.)|&(?=#?\w+;)|:(?=[a-z][\w+-]*:)"


class Message(Model):
    """Both messages of an incident have the same title, by which mail threads them and PagerDuty pairs them."""

    kind: Literal["info", "warning", "failure", "success"]
    title: str
    body: str


def inert(text: str, limit: int) -> str:
    """One redacted line that every service shows as it is."""
    shown = re.sub(_EMPHASIS, "＿", safe(text, limit).translate(_LOOK_ALIKES))
    return re.sub(_JOINED, "\\g<0>\u200b", shown)[:limit]


def check_dashboard(url: str | None) -> str | None:
    """The value of --dashboard-url. It goes into every message, so it may hold no password."""
    if url is not None and not re.fullmatch(r"https?://[\w.:\[\]-]{1,200}(?:/[\w.~%/-]{0,100})?", url):
        raise InputError("--dashboard-url: write where people open `logwitness serve`, as in https://logs.example.org")
    return url


def report_link(dashboard: str | None, id: str) -> str | None:
    """The page of an investigation."""
    return dashboard and f"{dashboard.rstrip('/')}/#investigations/{id}"


def answered(title: str, report: Report, link: str | None = None) -> Message:
    """The verdict, the line and the metric behind it, and what to do."""
    if report.answer:
        return _message("info", title, f"Answer: {report.answer.text}", (), link)
    by_id = {item.id: item for item in report.evidence}
    cited = [by_id[id] for finding in report.findings for id in finding.evidence if id in by_id]
    first = [item for item in cited if item.id in report.findings[0].evidence]
    rows = [f"Note: {parts.SAMPLE_NOTICE}"] * report.coverage.sample
    rows += [f"Line: {parts.place(one).rpartition('/')[2]}  {one.summary}" for one in first if one.path][:1]
    rows += [f"Metric: {one.summary}" for one in cited if one.series][:1]
    if report.decision and report.decision.verdict == "pending":
        rows.append(f"Waiting: logwitness approve {report.decision.plan}")
    if report.plan and report.plan.action:
        rows.append(f"Plan: {report.plan.title}")
    if report.verdict == "insufficient_evidence":
        rows += [f"Missing: {gap.missing}" for gap in report.gaps[:1]]
    rows += [f"Next: {step}" for step in report.next_steps[:1]]
    verdict = f"{parts.title(report)}. {report.summary}"
    if report.verdict == "diagnosed":
        return _message("failure", title, verdict, rows, link)
    return _message("info" if report.verdict == "no_anomaly" else "warning", title, verdict, rows, link)


def unanswered(title: str, error: str) -> Message:
    """An alert that could not be looked into is still worth a message."""
    return _message("warning", title, f"Not diagnosed: {error}", (), None)


def resolved(title: str, how: str, rows: Sequence[str] = (), link: str | None = None) -> Message:
    """The second and last message of an incident."""
    return _message("success", title, f"Resolved: {how}", rows, link)


def _message(
    kind: Literal["info", "warning", "failure", "success"], title: str, lead: str, rows: Sequence[str], link: str | None
) -> Message:
    """Each line begins with a word of ours, so none is a heading, a list or a command. The link always has room."""
    title, lines, last = inert(title, _TITLE), [inert(lead, _VERDICT)], [f"Report: {link}"] if link else []
    for row in rows:
        if len("\r\n".join((title, *lines, row := inert(row, _ROW), *last))) <= LONGEST:
            lines.append(row)
    return Message(kind=kind, title=title, body="\n".join((*lines, *last)))
