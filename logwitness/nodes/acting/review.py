"""Decides whether a plan may be carried out."""

from langgraph.runtime import Runtime

from logwitness.domain.report import Step
from logwitness.nodes.state import Context, State


def review(state: State, runtime: Runtime[Context]) -> State:
    """Hold the plan to the policy, and ask a person if that says so."""
    assert runtime.context.controls
    decision = runtime.context.controls.repairs.review(state["plan"])
    kind = "rejected" if decision.verdict == "refused" else "step"
    step = Step(node="review", kind=kind, detail=f"{decision.verdict} by {decision.by}: {decision.reason}")
    return {"decision": decision, "steps": [step]}
