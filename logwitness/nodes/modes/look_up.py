"""`--mode rag`: one search of the logs, and one answer that cites what it found."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from langgraph.runtime import Runtime

from logwitness.analysis.case import Case
from logwitness.analysis.phrases import counted
from logwitness.analysis.redaction import safe
from logwitness.domain.draft import Draft
from logwitness.domain.record import LogRecord
from logwitness.domain.report import Answer, Finding, Step
from logwitness.nodes.diagnose import exact_reply
from logwitness.nodes.state import Context, State

if TYPE_CHECKING:
    from logwitness.analysis.verify.claims.standing import Standing

# A model may read this many kinds of line, and a person is shown the first few.
_RETRIEVED = 24
_SHOWN = 3
_MOST_FINDINGS = 10


def look_up(state: State, runtime: Runtime[Context]) -> State:
    """A search cannot count or show an absence, so counts and the verdict still come from the whole logs."""
    from logwitness.analysis.verify.claims.standing import Standing
    from logwitness.nodes.modes.asking import Asking
    from logwitness.nodes.modes.lines import answer_from

    case, rules = state["case"], state["draft"]
    if (exact := rules.answer or exact_reply(state)) and not exact.declined:
        counted_step = Step(node="look_up", detail="rules: counted the answer exactly")
        return {"draft": replace(rules, answer=exact), "steps": [counted_step]}
    standing = Standing(case, state["comparison"], state["ranking"])
    asking = Asking("look_up", runtime.context, state["route"], state["request"].show_prompt)
    found = _search(standing, runtime.context, asking.steps)
    accepted = answer_from(found, standing, rules, asking)
    draft = accepted.draft if accepted else rules
    if accepted and accepted.outcome == "decides":
        asking.route = asking.route.model_copy(update={"decided_by": "llm"})
    return {"draft": _with_hits(draft, found, case), "route": asking.route, "steps": asking.steps}


def _search(standing: "Standing", context: Context, steps: list[Step]) -> list[LogRecord]:
    """The first line of each kind that is near the question. For a "why", what the baseline shares is left out."""
    from logwitness.rag.opening import open_search
    from logwitness.rag.templates import templates_of

    case, templates = standing.case, templates_of(standing.case.incident)
    opened = open_search(list(templates), "runtime", context.settings, context.progress)
    shapes = list(templates.values())
    hits = opened.search.top(safe(case.question, len(case.question) + 100))
    rank = {shape: at for at, hit in enumerate(hits) for shape in shapes[hit.position]}
    places: dict[tuple[int, str], tuple[str, int]] = {}
    for kind, spread in standing.spreads.items():
        if kind.shape in rank and not (case.subject.asks_why and standing.mark(kind) == "shared"):
            places.setdefault((rank[kind.shape], kind.service), spread.first)
    best = [places[key] for key in sorted(places)[:_RETRIEVED]]
    way = "meaning and keyword" if opened.by_meaning else "keyword"
    steps += [Step(node="look_up", kind="fallback", detail=safe(note)) for note in opened.notes]
    steps.append(Step(node="look_up", detail=f"{counted(len(best), 'line')} of {len(shapes):,} templates, by {way}"))
    return sorted(standing.at(best), key=lambda record: best.index((record.file, record.line))) if best else []


def _with_hits(draft: Draft, found: Sequence[LogRecord], case: Case) -> Draft:
    """Show the reader what the search found, as observations: being near the question proves nothing."""

    if draft.answer:
        return draft
    hits = {case.ledger.cite(record).id: record for record in found}
    if not case.subject.asks_why:
        said = "These lines are the nearest to it." if hits else "No line is near it."
        answer = Answer(text=f"The question has no exact answer from the rules. {said}", evidence=(*hits,)[:_SHOWN])
        return replace(draft, answer=answer)
    cited = {id for finding in draft.findings for id in finding.evidence}
    seen = [
        Finding(
            role="observation",
            service=safe(record.service, 80),
            claim=f"Found by searching for the question: {safe(record.headline, 200)}",
            evidence=(id,),
        )
        for id, record in hits.items()
        if id not in cited
    ]
    leading = max(1, sum(finding.role in ("cause", "rival") for finding in draft.findings))
    findings = (*draft.findings[:leading], *seen[:_SHOWN], *draft.findings[leading:])
    return replace(draft, findings=findings[:_MOST_FINDINGS])
