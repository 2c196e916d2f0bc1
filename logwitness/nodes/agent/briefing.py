"""The first two messages of an investigation: the instructions, and the case."""

from collections import Counter
from collections.abc import Iterator
from importlib.resources import files
from pathlib import PurePath

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage

from logwitness.analysis.detect.candidate import Candidate
from logwitness.analysis.phrases import clock, listed
from logwitness.analysis.redaction import safe
from logwitness.analysis.verify.claims.standing import Standing
from logwitness.domain.draft import Draft
from logwitness.execution.llm.runtime import estimate_tokens
from logwitness.nodes.agent.overview import overview
from logwitness.nodes.agent.view import View, quoted

_MOST_FILES = 20
_MOST_CANDIDATES = 12
# So many of the first candidates come with the lines around them.
_IN_CONTEXT, _NEIGHBOURS = 3, 2
_VERDICTS = {"insufficient_evidence": "cannot tell", "no_anomaly": "finds nothing wrong"}


def prompt(name: str) -> str:
    """The text of one of the investigator's prompts."""
    return files("logwitness").joinpath("prompts", f"investigate-{name}.md").read_text(encoding="utf-8").strip()


def briefing(view: View, rules: Draft) -> list[BaseMessage]:
    """The instructions never vary with the case, so a runtime can reuse its work on them."""
    case, room = view.standing.case, view.room
    size = "brief" if room.brief else "full"
    task = "fact" if not case.subject.asks_why else f"why-{size}"
    standing, trouble = view.standing, view.standing.ranking.trouble
    ranked = standing.leading(1 if room.brief else min(_MOST_CANDIDATES, room.overview_tokens // 600))
    seen = {"Symptom": trouble.symptom, "Onset": trouble.onset} if trouble.members and not room.brief else {}
    before = "\n".join([*coverage(standing), *(() if room.brief else _sources(view))])
    after = [f"{name}: {_entry(view, one)}" for name, one in seen.items() if one]
    after += ["The ranker's candidates, each with its probability of being the cause:"] * bool(ranked)
    after += [f"{standing.ranking.causes[one]:.2f} {_entry(view, one)}" for one in ranked]
    verdict = ranker_view(standing, rules)
    tokens = room.overview_tokens - estimate_tokens("\n".join([before, *after, verdict]))
    leads = [one.record for one in ranked if one.record]
    near = [other for lead in leads[: 0 if room.brief else _IN_CONTEXT] for other in standing.around(lead, _NEIGHBOURS)]
    logs = overview(view, [*leads, *near], max(tokens, room.overview_tokens // 2))
    question = f"Question: {safe(case.question, 2 * room.line_characters)}"
    parts = (before, "\n".join(["<logs>", logs, "", *after, "</logs>"]), verdict, question)
    return [SystemMessage(f"{prompt(size)}\n\n{prompt(task)}"), HumanMessage("\n\n".join(filter(None, parts)))]


def coverage(standing: Standing) -> Iterator[str]:
    """What the logs cover, and what they are known to lack."""
    extent = standing.comparison.extent
    if extent.start and extent.end:
        yield f"The logs run from {clock(extent.start)} to {clock(extent.end)}."
    if extent.misses_asked_time:
        yield "They do not cover the time that the question names."
    if extent.withheld:
        yield f"The healthy logs have {quoted(listed(extent.withheld, 6), 200)}, whose logs are missing here."


def ranker_view(standing: Standing, rules: Draft) -> str:
    """The ranker's conclusion, and the probabilities of the two answers that name no line."""
    ranking = standing.ranking
    blamed = standing.id_of(ranking.best) if rules.verdict == "diagnosed" and ranking.best else None
    said = f"The ranker blames {blamed}." if blamed else f"The ranker {_VERDICTS[rules.verdict]}."
    said += f" Cause not logged: {ranking.not_logged:.2f}. Nothing wrong: {ranking.nothing_wrong:.2f}."
    wanted = listed([gap.missing for gap in rules.gaps[:3]]) if rules.gaps else ""
    return said + f" It would ask for: {quoted(wanted, 200)}." * bool(wanted)


def _entry(view: View, candidate: Candidate) -> str:
    id, gist = view.standing.id_of(candidate), view.gist(candidate)
    view.standing.shown.setdefault(id, gist)
    return f"{id} {gist}"


def _sources(view: View) -> Iterator[str]:
    case = view.standing.case
    yield "A healthy baseline is at hand." if case.baseline else "There is no healthy baseline."
    yield "Files (all times are UTC):"
    listing = sorted(case.incident.files, key=lambda file: -file.records)
    most = min(_MOST_FILES, view.room.overview_tokens // 500)
    # Files of one name in several folders are told apart by their folders.
    names = Counter(PurePath(file.path).name for file in listing)
    for file in listing[:most]:
        span = f", {file.first_time:%m-%d %H:%M:%S} to {file.last_time:%m-%d %H:%M:%S}" if file.first_time else ""
        name = name if names[name := PurePath(file.path).name] == 1 else file.path
        yield f"- {quoted(name, 200)}: {file.records} records on {file.lines} lines{span}"
    if len(listing) > most:
        yield f"- and {len(listing) - most} more"
