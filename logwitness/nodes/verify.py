"""Drops whatever the evidence does not carry."""

from logwitness.analysis.phrases import counted
from logwitness.analysis.redaction import safe
from logwitness.analysis.verify.checks import check
from logwitness.domain.report import Step
from logwitness.nodes.investigation import Investigation
from logwitness.nodes.state import State

_OUTCOMES = {
    "decides": "accepted",
    "agrees": "it agrees with the ranker",
    "dissents": "a small model cannot overrule the ranker",
}


def verify(state: State) -> State:
    """Judge a model's claim if one is waiting; then check the draft, whoever wrote it. What is dropped is traced."""
    investigation = state.get("investigation")
    change: State = {"draft": state["draft"], "route": state["route"], "steps": []}
    if investigation and investigation.current:
        change |= _judge(investigation, state)
    if investigation and investigation.needs == "diagnose":
        return change
    if investigation:
        change["route"] = investigation.spent(change["route"])
    change["draft"], dropped = check(change["draft"], state["case"], state["comparison"])
    change["steps"] += [Step(node="verify", kind="rejected", detail=reason) for reason in dropped]
    change["steps"].append(Step(node="verify", detail=f"{counted(len(change['draft'].findings), 'finding')} passed"))
    return change


def _judge(investigation: Investigation, state: State) -> State:
    from logwitness.analysis.verify.claims.checks import judge
    from logwitness.analysis.verify.claims.claim import RejectedError

    inquiry = investigation.current
    assert inquiry is not None and inquiry.claim is not None
    claim, name = inquiry.claim, inquiry.model.name
    said = f"{name} claimed {claim.kind}" + (f" with cause {safe(claim.cause, 12)}" if claim.cause else "")
    try:
        accepted = judge(claim, inquiry.standing, investigation.rules, name, capable=inquiry.model.capable)
    except RejectedError as error:
        inquiry.reject(claim, str(error))
        words = f" ({safe(claim.explanation, 300)!r})" if claim.explanation else ""
        detail = f"{said}{words}; rejected: {error}"
        return {"steps": [Step(node="verify", kind="rejected", detail=detail)]}
    steps = [Step(node="verify", kind="rejected", detail=reason) for reason in accepted.dropped]
    steps.append(Step(node="verify", detail=f"{said}; {_OUTCOMES[accepted.outcome]}"))
    if investigation.waiting and (claim.kind == "insufficient_evidence" or accepted.outcome == "dissents"):
        steps.append(investigation.leave_open("verify", "it settled nothing"))
    else:
        investigation.end()
        investigation.waiting = ()
    route = state["route"].model_copy(update={"decided_by": "llm" if accepted.outcome == "decides" else "rules"})
    return {"draft": inquiry.toolbox.querying.with_rows(accepted.draft), "route": route, "steps": steps}
