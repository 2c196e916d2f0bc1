"""The fast path: gives the fault its class, and settles a case whose cause is probable enough."""

from dataclasses import replace

from langgraph.runtime import Runtime

from logwitness.analysis.decide.verdict import conclude
from logwitness.analysis.roles.keywords import keyword_class
from logwitness.domain.draft import Draft
from logwitness.domain.report import FaultClass, Route, Step
from logwitness.domain.request import DEFAULT_THRESHOLD, Request
from logwitness.nodes.state import Context, State

# Below this, DistilBERT's class is a guess.
_LEAST_CLASS_SCORE = 0.4
# How often a capable model is taken to be right. One that is asked for by name sees every case that is less sure.
CAPABLE_SURENESS = 0.98


def classify(state: State, runtime: Runtime[Context]) -> State:
    """Draft the ranker's conclusion, class its cause, and decide whether that settles the question."""
    request, case = state["request"], state["case"]
    draft = conclude(case, state["ranking"])
    if draft.verdict != "diagnosed":
        return _open(draft, Route(), "no candidate is likely enough to blame")
    cause, *others = draft.findings
    draft = replace(draft, findings=(cause.model_copy(update={"fault_class": _class_of(draft, state)}), *others))
    if request.classifier == "none":
        return _open(draft, Route(), "the fast path is off")
    probability, threshold = draft.confidence.probability or 0.0, _threshold(request, runtime.context)
    route, said = (
        Route(score=probability, threshold=threshold),
        f"the cause has a probability of {probability:.2f}",
    )
    if not case.subject.asks_why:
        return _open(draft, route, f'{said}, but this is not a "why" question')
    if probability < threshold or threshold == 1:
        return _open(draft, route, f"{said}, below the threshold of {threshold:.2f}")
    settled = Step(node="classify", kind="route", detail=f"settled: {said}")
    return {"draft": draft, "route": route.model_copy(update={"decided_by": "fast_path"}), "steps": [settled]}


def _threshold(request: Request, context: Context) -> float:
    """The user's own, if they gave one. `auto` is not asked what it holds, since that would call a server."""
    if request.threshold != DEFAULT_THRESHOLD or request.llm == "auto":
        return request.threshold
    ladder = context.ladder
    capable = ladder.likely_capable() if request.show_prompt else any(model.capable for model in ladder.runtimes)
    return CAPABLE_SURENESS if capable else request.threshold


def _class_of(draft: Draft, state: State) -> FaultClass | None:
    """The catalogue knows a message, where the shipped model goes by its wording. A user's model comes first."""
    cause, classifier = draft.findings[0], state.get("classifier")
    text = state["case"].ledger[cause.evidence[0]].summary
    if cause.fault_class and state["request"].classifier in ("auto", "none"):
        return cause.fault_class
    read = [
        one.fault_class
        for one in (classifier.classify([text]) if classifier else ())
        if one.score >= _LEAST_CLASS_SCORE
    ]
    return next((one for one in (*read, cause.fault_class, keyword_class(text)) if one not in (None, "normal")), None)


def _open(draft: Draft, route: Route, why: str) -> State:
    return {"draft": draft, "route": route, "steps": [Step(node="classify", kind="route", detail=f"open: {why}")]}
