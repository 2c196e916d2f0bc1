"""An incident note for a ticket: about one page of Markdown, from the reports of an investigation alone."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from logwitness.analysis.phrases import clock, counted, lasting, times
from logwitness.analysis.redaction import safe
from logwitness.domain.evidence import Evidence
from logwitness.domain.report import Report
from logwitness.views import parts
from logwitness.views.markdown import code, plain

_QUOTE_LENGTH = 200
_MESSAGE_LENGTH = 110
_ANSWER_LENGTH = 240


def as_note(thread: Sequence[Report]) -> str:
    """The last report gives the diagnosis. The others add what was asked since, and what is still open."""
    report = thread[-1]
    evidence = {item.id: item for item in report.evidence}
    sure = [f"Confidence is {plain(parts.confidence(report))}"] if report.verdict == "diagnosed" else []
    blocks = [
        f"# {plain(parts.title(report))}",
        f"*{parts.SAMPLE_NOTICE}*" if report.coverage.sample else "",
        " ".join([plain(report.summary), *sure]),
        _section("Impact", _impact(report, evidence), 5),
        _section("Time line (UTC)", _time_line(report, evidence), 7),
        _section("Evidence", _evidence(report, evidence), 3),
        _section("Asked since", _answers(thread), 5),
        _section("Ruled out", _ruled_out(report), 3),
        _section("Open questions", _open_questions(thread), 4),
        _section("Next", map(plain, report.next_steps), 2),
        " ".join(map(plain, [f"Read {parts.was_read(report)}", *report.coverage.notes])),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _section(heading: str, items: Iterable[str], most: int) -> str:
    listed = list(dict.fromkeys(items))
    rows = [f"- {item}" for item in listed[:most]]
    if more := len(listed[most:]):
        heading += f" ({most} of {most + more})"
    return "\n".join([f"## {heading}", "", *rows]) if rows else ""


def _impact(report: Report, evidence: dict[str, Evidence]) -> Iterator[str]:
    for first in report.incidents[:1]:
        span = ""
        if first.start and first.end and first.end > first.start:
            length = lasting((first.end - first.start).total_seconds())
            span = f": {length}, from {clock(first.start)} to its last line at {first.end:%H:%M:%S}"
        yield f"{first.severity} {first.incident_type.replace('_', ' ')}{span}."
    for finding in report.findings:
        items = [evidence[id] for id in finding.evidence]
        counts = [tally.count for item in items for tally in item.tallies if tally.side == "incident"]
        if finding.role == "symptom" or (finding.role == "observation" and report.verdict != "diagnosed"):
            often = f", {times(counts[0])}" if counts and counts[0] else ""
            yield f"{plain(finding.service)}{often}: {_short(items[0].summary)}"
    yield from (f"Separately: {plain(safe(other, _ANSWER_LENGTH))}" for other in parts.other_incidents(report))


def _time_line(report: Report, evidence: dict[str, Evidence]) -> Iterator[str]:
    roles = {finding.evidence[0]: finding.role for finding in report.findings}
    items = [evidence[id] for id in dict.fromkeys([*roles, *(link.evidence for link in report.chain)])]
    timed = sorted(((item.time, item) for item in items if item.time), key=lambda pair: pair[0])
    layout = "%H:%M:%S" if len({time.date() for time, _ in timed}) == 1 else "%m-%d %H:%M:%S"
    for time, item in timed:
        cause = " **(cause)**" if roles.get(item.id) == "cause" else ""
        yield f"{time:{layout}} {plain(item.service or '')}{cause}: {_short(item.summary)}"


def _evidence(report: Report, evidence: dict[str, Evidence]) -> Iterator[str]:
    blamed = [finding for finding in report.findings if finding.role in ("cause", "rival")] or report.findings[:2]
    for item in (evidence[id] for finding in blamed for id in islice(finding.evidence, 3)):
        quote = f"{code(parts.place(item))}: {code(safe(item.text, _QUOTE_LENGTH))}" if item.text else ""
        yield f"{item.id}, {quote or plain(item.summary)}"


def _answers(thread: Sequence[Report]) -> Iterator[str]:
    for report in thread:
        if report.answer and not report.answer.declined and report.answer.evidence:
            lead = safe(report.answer.text.partition("\n")[0], _ANSWER_LENGTH)
            yield f"*{plain(safe(report.question, _MESSAGE_LENGTH))}* {plain(lead)}"


def _ruled_out(report: Report) -> Iterator[str]:
    return (f"{plain(one.service)}: {_short(one.message)} ({plain(one.reason)})" for one in report.ruled_out)


def _open_questions(thread: Sequence[Report]) -> Iterator[str]:
    report = thread[-1]
    for gap in report.gaps:
        yield f"Not collected: {plain(gap.missing)}. {plain(gap.reason)} {code(gap.command or '')}".strip()
    for rival in (finding for finding in report.findings if finding.role == "rival"):
        yield f"Is the cause in {plain(rival.service)} instead? {plain(rival.claim)}"
    if declined := [one.question for one in thread if one.answer and one.answer.declined]:
        asked = "; ".join(f"*{plain(safe(question, _MESSAGE_LENGTH))}*" for question in declined[-3:])
        yield f"{counted(len(declined), 'question')} had no answer: {asked}"


def _short(message: str) -> str:
    return code(safe(message, _MESSAGE_LENGTH))
