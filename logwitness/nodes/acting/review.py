"""Decides whether a plan may be carried out."""

from typing import Literal

from langgraph.runtime import Runtime

from logwitness.domain.report import Step
from logwitness.nodes.report import report
from logwitness.nodes.state import Context, State


def review(state: State, runtime: Runtime[Context]) -> State:
    """Hear the jury if there is one, hold the plan to the policy, and ask a person if either says so."""
    from logwitness.remediation.dossiers import compile_dossier

    assert runtime.context.controls
    repairs, plan, steps = runtime.context.controls.repairs, state["plan"], []
    advice = repairs.consult(
        plan, lambda: compile_dossier(plan, report(state)["report"], state["case"], repairs.ledger)
    )
    if advice:
        steps.append(Step(node="review", kind="fallback" if advice.word == "silent" else "route", detail=advice.reason))
    decision = repairs.review(plan, advice)
    kind: Literal["rejected", "step"] = "rejected" if decision.verdict == "refused" else "step"
    steps.append(Step(node="review", kind=kind, detail=f"{decision.verdict} by {decision.by}: {decision.reason}"))
    return {"decision": decision, "steps": steps}
