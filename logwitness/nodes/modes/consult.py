"""The knowledge agent: finds the runbooks and papers that fit, and says what they explain.

It writes only `background`. Its passages never enter the ledger, so no finding can cite one.
"""

from langgraph.runtime import Runtime

from logwitness.analysis.phrases import counted
from logwitness.analysis.redaction import safe
from logwitness.domain.report import Background, Route, Step
from logwitness.nodes.modes.unread import without_logs
from logwitness.nodes.state import Context, State


def consult(state: State, runtime: Runtime[Context]) -> State:
    """Search the documents: for the question, or in `multi` for what the logs showed."""
    from logwitness.rag.knowledge import Knowledge

    if not (query := _topic(state)):
        said = "The logs show no fault, so there is no pattern to look up."
        return {"background": Background(text=said), "steps": [Step(node="consult", detail="nothing to look up")]}
    found = Knowledge(runtime.context.settings, runtime.context.progress).find(query, strict="case" in state)
    way = "meaning and keyword" if found.by_meaning else "keyword"
    steps = [Step(node="consult", kind="fallback", detail=safe(note)) for note in found.notes]
    steps.append(
        Step(node="consult", detail=f"{len(found.passages)} of {counted(found.searched, 'passage')}, by {way}")
    )
    if found.weak:
        text = "No document fits well. These are the nearest, and may be about something else."
    elif found.passages:
        text = f'The nearest document is "{found.passages[0].title}" [{found.passages[0].id}].'
    else:
        text = f"None of the {counted(found.searched, 'passage')} in the runbooks and papers fits."
    return {"background": Background(text=text, passages=found.passages), "steps": steps}


def expound(state: State, runtime: Runtime[Context]) -> State:
    """Have a model answer from the passages. Without one, or if it strays from them, the passages speak alone."""
    request, background = state["request"], state["background"]
    route, steps = state.get("route") or Route(), list[Step]()
    from logwitness.rag.knowledge import WEAK

    # A model would only make a weak match sound like an answer.
    close = [passage for passage in background.passages if not passage.title.endswith(WEAK)]
    if close:
        from logwitness.nodes.modes.asking import Asking
        from logwitness.nodes.modes.passages import explain_from

        asking = Asking("expound", runtime.context, route, request.show_prompt)
        background = explain_from(close, _topic(state), asking, seen="case" in state) or background
        route, steps = asking.route, asking.steps
    change: State = {"background": background, "route": route, "steps": steps}
    if "case" in state:
        return change
    summary = "Documents explain a known fault. They do not show that it is yours."
    then = "To check it against your logs, ask with --mode multi and --current-logs."
    if not close:
        summary, then = (
            "No document fits the question.",
            "Use other words, or add documents with logwitness index PATH.",
        )
    return change | without_logs("expound", request, summary, steps) | {"next_steps": (then,)}


def _topic(state: State) -> str:
    """What to look up. Once logs were read, their checked first finding says more than the question does."""
    draft, question = state.get("draft"), safe(state["request"].query, 4000)
    if draft is None:
        return question
    if draft.verdict == "no_anomaly":
        return ""
    if not draft.findings:
        return question
    first = draft.findings[0]
    line = state["case"].ledger[first.evidence[0]].summary
    return first.claim if line[:40] in first.claim else f"{first.claim} {line}"
