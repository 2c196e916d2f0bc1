"""The first two messages of an investigation: the instructions, and the case."""

from collections.abc import Iterator
from importlib.resources import files
from pathlib import PurePath

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage

from logwitness.analysis.phrases import listed
from logwitness.analysis.redaction import safe
from logwitness.domain.draft import Draft
from logwitness.execution.llm.runtime import estimate_tokens
from logwitness.nodes.agent.overview import overview
from logwitness.nodes.agent.view import View, quoted

_MOST_FILES = 20
_MOST_MEASURES = 12
_VERDICTS = {"insufficient_evidence": "found no cause", "no_anomaly": "found nothing wrong"}


def prompt(name: str) -> str:
    """The text of one of the investigator's prompts."""
    return files("logwitness").joinpath("prompts", f"investigate-{name}.md").read_text(encoding="utf-8").strip()


def briefing(view: View, rules: Draft) -> list[BaseMessage]:
    """The instructions never vary with the case, so a runtime can reuse its work on them."""
    case, room = view.standing.case, view.room
    size = "brief" if room.brief else "full"
    task = "fact" if not case.subject.asks_why else f"why-{size}"
    before = "\n".join(_sources(view)) if not room.brief else ""
    after = "\n".join([*_measures(view), *_rules(view, rules)])
    cited = [case.ledger.record(finding.evidence[0]) for finding in rules.findings[: 1 if room.brief else None]]
    tokens = room.overview_tokens - estimate_tokens(before + after)
    logs = overview(view, [record for record in cited if record], max(tokens, room.overview_tokens // 2))
    question = f"Question: {safe(case.question, 2 * room.line_characters)}"
    parts = (before, f"<logs>\n{logs}\n</logs>", after, question)
    return [SystemMessage(f"{prompt(size)}\n\n{prompt(task)}"), HumanMessage("\n\n".join(filter(None, parts)))]


def _sources(view: View) -> Iterator[str]:
    case = view.standing.case
    yield "A healthy baseline is at hand." if case.baseline else "There is no healthy baseline."
    yield "Files (all times are UTC):"
    listing = sorted(case.incident.files, key=lambda file: -file.records)
    most = min(_MOST_FILES, view.room.overview_tokens // 500)
    for file in listing[:most]:
        span = f", {file.first_time:%m-%d %H:%M:%S} to {file.last_time:%m-%d %H:%M:%S}" if file.first_time else ""
        yield f"- {quoted(PurePath(file.path).name, 80)}: {file.records} records{span}"
    if len(listing) > most:
        yield f"- and {len(listing) - most} more"


def _measures(view: View) -> Iterator[str]:
    """What no single line shows: changes in rate and value, and absences."""
    measured = [signal for signal in view.standing.ranking.causes if signal.measured]
    if measured and not view.room.brief:
        yield "Measured by code:"
        for signal in measured[: min(_MOST_MEASURES, view.room.overview_tokens // 600)]:
            ledger = view.standing.case.ledger
            near = f" (see {ledger.cite(signal.record).id})" if signal.record else ""
            yield f"- {quoted(f'{signal.service}: {signal.measured}', 300)}{near}"


def _rules(view: View, rules: Draft) -> Iterator[str]:
    first = rules.findings[0].evidence[0] if rules.findings else None
    if rules.verdict == "diagnosed":
        yield f"Rules blame {first}." + ("" if view.room.brief else f" Their confidence is {rules.confidence.level}.")
        return
    yield f"Rules {_VERDICTS[rules.verdict]}" + (f"; their first lead is {first}." if first else ".")
    if rules.gaps and not view.room.brief:
        yield f"They would ask for: {quoted(listed([gap.missing for gap in rules.gaps]), 300)}."
