"""A report as Markdown, for a ticket. Log text goes in as code or escaped, so it cannot become a link or HTML."""

import re
from collections.abc import Iterable, Iterator

from logwitness.analysis.redaction import safe
from logwitness.domain.evidence import Evidence
from logwitness.domain.report import Report
from logwitness.views import parts

_HEADINGS = {"cause": "Cause", "rival": "Another possible cause", "symptom": "Symptom", "observation": "Observation"}


def as_markdown(report: Report) -> str:
    """The whole report."""
    return "\n\n".join(block for block in _blocks(report) if block) + "\n"


def _blocks(report: Report) -> Iterator[str]:
    evidence = {item.id: item for item in report.evidence}
    if report.coverage.sample:
        yield f"*{parts.SAMPLE_NOTICE}*"
    yield "# Answer" if report.answer else f"# {plain(parts.title(report))}"
    yield f"**Question:** {plain(report.question)}"
    if report.answer:
        yield from map(plain, report.answer.text.splitlines())
        yield from (_evidence(evidence[id]) for id in report.answer.evidence)
        if report.answer.declined:
            return
        yield f"## {parts.BESIDE_ANSWER}{plain(parts.title(report))}"
    yield plain(report.summary)
    if report.coverage.files:
        yield f"**Confidence** is {plain(parts.confidence(report))}"
    else:
        yield from _background(report, "Background (not evidence)")
    for finding in report.findings:
        yield f"## {_HEADINGS[finding.role]}: {plain(finding.service)}"
        yield plain(finding.claim)
        yield from (_evidence(evidence[id]) for id in finding.evidence)
    chain = report.chain if len(report.chain) > 1 else ()
    yield _list(
        "Chain", (f"{plain(x.service)}: {code(x.summary)}" + (f" ({plain(x.tie)})" if x.tie else "") for x in chain)
    )
    yield _list("Separate incidents", map(plain, parts.other_incidents(report)))
    yield _list("Ruled out", (f"{plain(x.service)}: {code(x.message)} ({plain(x.reason)})" for x in report.ruled_out))
    yield _list(
        "Missing", (f"{plain(x.missing)}. {plain(x.reason)} {code(x.command or '')}".strip() for x in report.gaps)
    )
    yield _list("Next", map(plain, report.next_steps))
    yield _list("Repair", (f"**{label}:** {plain(said)}" for label, said in parts.repair(report)))
    if report.coverage.files:
        yield from _background(report, parts.KNOWN_PATTERN)
    read = [f"Read {parts.was_read(report)}"] if report.coverage.files else []
    basis = [
        *read,
        *report.coverage.notes,
        *report.coverage.assumptions,
        f"Decided by {parts.route(report)}",
        *parts.fallbacks(report),
    ]
    files = (
        f"{code(file.path)} ({file.side}, {plain(file.format)}, {file.lines:,} lines)" for file in report.coverage.files
    )
    yield _list("Basis", [*map(plain, basis), *files])


def _background(report: Report, heading: str) -> Iterator[str]:
    if report.background:
        yield f"## {heading}"
        yield from map(plain, report.background.text.splitlines())
        for passage in report.background.passages:
            yield f"**{plain(passage.id)}: {plain(passage.title)}** ({code(passage.source)})"
            yield "\n>\n".join(f"> {_with_code(part)}" for part in parts.paragraphs(passage))


def _with_code(text: str) -> str:
    """A document's commands stay code, so that they can be copied; the rest of its markup is escaped."""
    pieces = re.split(r"`([^`]+)`", text)
    return "".join(
        code(piece) if at % 2 else re.sub(r"\S(?:.*\S)?", lambda words: plain(words[0]), piece)
        for at, piece in enumerate(pieces)
    ).strip()


def _evidence(item: Evidence) -> str:
    origin = f", at {code(found)}" if (found := parts.origin(item)) else ""
    if item.text is None or item.line is None:
        return f"{item.id}: {plain(item.summary)}{origin}"
    lines = sorted([(near.line, " ", near.text) for near in item.context] + [(item.line, ">", item.text)])
    body = "\n".join(f"{mark}{number:>6}  {safe(text, 2000)}" for number, mark, text in lines)
    fence = "`" * max(3, _longest_ticks(body) + 1)
    return f"{item.id}: {code(parts.place(item))}{origin}\n\n{fence}text\n{body}\n{fence}"


def _list(heading: str, items: Iterable[str]) -> str:
    body = "\n".join(f"- {item}" for item in items)
    return body and f"## {heading}\n\n{body}"


def plain(text: str) -> str:
    """Text that cannot become markup."""
    return re.sub(r"[\\`*_\[\]<>&|~$@]|:(?=//)|(?<=www)\.|^[#+=-]|(?<=^\d)[.)]", r"\\\g<0>", safe(text, 4000).strip())


def code(text: str) -> str:
    """Text as a code span that it cannot break out of."""
    ticks = "`" * (_longest_ticks(text) + 1)
    padding = " " if "`" in text else ""
    return text and f"{ticks}{padding}{safe(text, 2000)}{padding}{ticks}"


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall(r"`+", text)), default=0)
