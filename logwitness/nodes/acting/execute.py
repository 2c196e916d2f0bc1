"""Carries out an approved plan."""

from langgraph.runtime import Runtime

from logwitness.domain.report import Step
from logwitness.nodes.state import Context, State


def execute(state: State, runtime: Runtime[Context]) -> State:
    """Make the change, or in a dry run only work it out."""
    assert runtime.context.controls
    outcome = runtime.context.controls.repairs.execute(state["plan"], state["decision"])
    return {"outcome": outcome, "steps": [Step(node="execute", detail=f"{outcome.status}: {outcome.detail}")]}
