"""Answers questions about the diagnosis itself from its report: its evidence, confidence, gaps and next steps."""

from collections.abc import Callable, Iterable

from logwitness.analysis.evidence.selection import select
from logwitness.analysis.phrases import clock, counted, listed
from logwitness.analysis.query import telling
from logwitness.analysis.question.thread import Thread
from logwitness.analysis.redaction import safe
from logwitness.domain.evidence import Selector
from logwitness.domain.report import Answer, Report

_CONTEXT = 5


def _answer(reading: str, said: Iterable[str], evidence: Iterable[str]) -> Answer:
    return Answer(text="\n".join(said), evidence=tuple(dict.fromkeys(evidence)), reading=reading)


def _main(report: Report) -> tuple[str, ...]:
    return report.findings[0].evidence if report.findings else ()


def _next(report: Report, thread: Thread) -> Answer:
    commands = [f"$ {gap.command}" for gap in report.gaps[:1] if gap.command]
    return _answer("the next steps", [*report.next_steps, *commands] or ["There is nothing to do."], _main(report))


def _confidence(report: Report, thread: Thread) -> Answer:
    said = f"Confidence is {report.confidence.level}: {'; '.join(report.confidence.reasons)}."
    return _answer("the confidence of the diagnosis", [said], _main(report))


def _gaps(report: Report, thread: Thread) -> Answer:
    said = [f"{gap.missing}. {gap.reason}" + (f" $ {gap.command}" if gap.command else "") for gap in report.gaps]
    return _answer("what is missing", said or ["The diagnosis lacks nothing that it knows of."], _main(report))


def _ruled_out(report: Report, thread: Thread) -> Answer:
    said = [f'"{one.message}" ({one.service}): {one.reason}.' for one in report.ruled_out]
    lead = f"{counted(len(said), 'kind')} of alarming message ruled out." if said else "Nothing had to be ruled out."
    return _answer(
        "what was ruled out", [lead, *said], [id for one in report.ruled_out for id in one.evidence] or _main(report)
    )


def _story(report: Report, thread: Thread) -> Answer:
    cited = (*(finding.evidence[0] for finding in report.findings), *(link.evidence for link in report.chain))
    lines = sorted(set(thread.lines(cited)), key=lambda line: (line.time is None, line.time, line.file, line.line))
    said = [f"At {telling.when(line)}: {telling.quote(line)}." for line in lines]
    return _answer(
        "the diagnosis and its evidence, in order of time", [report.summary, *said], (*_main(report), *cited)
    )


def what_was_read(thread: Thread) -> Answer:
    """The files, services and time that the logs cover."""
    logs, ledger, span = thread.case.incident, thread.case.ledger, thread.kinds.span
    tally = ledger.tally(Selector())
    said = f"{counted(tally.count, 'record')} in {counted(len(logs.files), 'file')}"
    during = f", from {clock(span[0])} to {clock(span[1])} ({telling.apart(*span)})" if span else ", with no times"
    services = sorted(logs.shapes["service"].unique())
    lines = [f"{said}{during}.", *[safe(f"Services: {listed(services, 30)}.", 2000)] * bool(services)]
    lines += [safe(f"{file.path}: {counted(file.lines, 'line')}.") for file in logs.files[:20]]
    return _answer("what was read", lines, [ledger.measure("count", said, [tally]).id])


def in_context(id: str, thread: Thread) -> Answer:
    """A cited line with its neighbours in its file, or what a count rests on."""
    ledger = thread.case.ledger
    if id in ledger and ledger.record(id) is None:
        tallies = [tally for tally in ledger[id].tallies if tally.side == "incident"]
        lines = [line for tally in tallies for line in select(thread.case.incident, tally.selector, 1)]
        return _answer(id, [f"{id}: {ledger[id].summary}."], [*(ledger.cite(line).id for line in lines), id])
    record = thread.line(id)
    first = max(1, record.line - _CONTEXT)
    near = thread.case.incident.lines(record.file, first, min(record.end_line, record.line + 40) + _CONTEXT)
    said = [
        f"{'>' if number == record.line else '·'} {number} {safe(text, 300)}" for number, text in enumerate(near, first)
    ]
    lead = f"{id} is at {telling.when(record)}, in {safe(record.file)}:{record.line}: {telling.quote(record)}."
    return _answer(f"{id} with the lines around it in its file", [lead, *said], [id])


ABOUT_THE_REPORT: dict[str, Callable[[Report, Thread], Answer]] = {
    r"what (?:should|do|can|would) (?:i|we|you) (?:do|check|try|look at)\b.*|"
    r"(?:what (?:is |are )?)?(?:the )?next(?: steps?)?|"
    r"what now|how (?:do|can|should) (?:i|we) (?:fix|mend|stop|resolve) (?:it|this|that)|what is the fix": _next,
    r"how (?:sure|confident|certain) (?:are|is)\b.*|are you (?:sure|certain)|"
    r"(?:what is )?(?:the |your )?confidence": _confidence,
    r"(?:what|which|is|are) .*\b(?:missing|lacking)(?: here| from .*)?|"
    r"(?:what|which) .*\b(?:collect|need|fetch|pull)\b.*": _gaps,
    r"what .*\brule[d]? out|(?:what|which) .*\b(?:is|are) (?:just |only )?(?:noise|harmless|red herrings?)|"
    r"(?:what|which) .*\bcan (?:i|we) (?:safely )?ignore": _ruled_out,
    r"(?:(?:what|where) is|show(?: me)?|give me) (?:the |your |an? )?(?:evidence|proof|time ?line|summary|"
    r"chain|sequence of events)"
    r"(?: (?:for|of) (?:that|this|it|the incident|events))?|how do you know(?: that)?|"
    r"(?:summari[sz]e|recap|time ?line|evidence|summary)"
    r"(?: it| this| that| the incident)?|walk me through .*": _story,
}
