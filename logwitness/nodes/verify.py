"""Drops whatever the evidence does not carry."""

from logwitness.analysis.phrases import counted
from logwitness.analysis.redaction import safe
from logwitness.analysis.verify.checks import check
from logwitness.domain.report import Step
from logwitness.nodes.investigation import Investigation
from logwitness.nodes.state import State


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
        accepted = judge(claim, inquiry.standing, investigation.rules, name)
    except RejectedError as error:
        inquiry.reject(claim, str(error))
        detail = f"{said} ({safe(claim.explanation, 300)!r}); rejected: {error}"
        return {"steps": [Step(node="verify", kind="rejected", detail=detail)]}
    adds = accepted.draft != investigation.rules
    steps = [Step(node="verify", kind="rejected", detail=reason) for reason in accepted.dropped]
    steps.append(Step(node="verify", detail=f"{said}; {'accepted' if adds else 'it agrees with the rules'}"))
    if claim.kind == "insufficient_evidence" and investigation.waiting:
        steps.append(investigation.leave_open("verify", "it cannot tell"))
    else:
        investigation.end()
        investigation.waiting = ()
    overruled = accepted.draft.confidence != investigation.rules.confidence or accepted.draft.answer is not None
    route = state["route"].model_copy(update={"decided_by": "llm" if overruled else "rules"})
    return {"draft": inquiry.toolbox.querying.with_rows(accepted.draft), "route": route, "steps": steps}
