"""The fast path: gives the fault its class, and settles a clear case without an LLM."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from langgraph.runtime import Runtime

from logwitness.analysis.decide.verdict import conclude, is_clear
from logwitness.domain.draft import Draft
from logwitness.domain.report import Route, Step
from logwitness.errors import UnavailableError
from logwitness.nodes.state import Context, State

if TYPE_CHECKING:
    from logwitness.execution.classifier import Classifier


def classify(state: State, runtime: Runtime[Context]) -> State:
    """Draft the rules' conclusion, class its cause, and decide whether that settles the question."""
    request, case = state["request"], state["case"]
    draft = conclude(case, state["comparison"], state["ranking"])
    if request.classifier == "none":
        return _open(draft, Route(), "the fast path is off")
    if draft.verdict != "diagnosed" or (record := case.ledger.record(draft.findings[0].evidence[0])) is None:
        return _open(draft, Route(), "there is no clear candidate to class")
    try:
        classifier = _load(request.classifier, runtime.context)
    except UnavailableError as error:
        if request.classifier != "auto":
            raise
        fallback = Step(node="classify", kind="fallback", detail=f"Rules took over from the fast path: {error}")
        return {"draft": draft, "route": Route(), "steps": [fallback]}

    (prediction,) = classifier.classify([record.headline])
    route = Route(score=round(prediction.score, 3), threshold=request.threshold)
    said = f"{prediction.fault_class} at {prediction.score:.2f}"
    if prediction.fault_class == "normal":
        return _open(draft, route, f"{said}, which cannot override a difference that was found")
    if prediction.score < request.threshold:
        return _open(draft, route, f"{said} is below the threshold of {request.threshold:.2f}")
    cause, *others = draft.findings
    # The shipped model guesses from the wording; an entry of the catalogue knows the message.
    known = next((s.known for s in state["ranking"].signals if s.record == record and s.known), None)
    if request.classifier == "auto" and known and known.fault_class not in (None, prediction.fault_class):
        return _open(draft, route, f"{said}, but the catalogue knows this message as {known.fault_class}")
    draft = replace(draft, findings=(cause.model_copy(update={"fault_class": prediction.fault_class}), *others))
    if not case.subject.asks_why:
        return _open(draft, route, f'{said}, but this is not a "why" question')
    if not is_clear(state["ranking"]):
        return _open(draft, route, f"{said}, but being sure of the class is not being sure of the cause")
    settled = Step(node="classify", kind="route", detail=f"settled: {said}, with one clear candidate")
    return {"draft": draft, "route": route.model_copy(update={"decided_by": "fast_path"}), "steps": [settled]}


def _open(draft: Draft, route: Route, why: str) -> State:
    return {"draft": draft, "route": route, "steps": [Step(node="classify", kind="route", detail=f"open: {why}")]}


def _load(name: str, context: Context) -> "Classifier":
    from logwitness.execution.classifier import load

    return load(None if name == "auto" else Path(name), context.settings.home, download=False)
