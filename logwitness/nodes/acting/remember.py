"""Puts what came of an action on record."""

from langgraph.runtime import Runtime

from logwitness.domain.report import Step
from logwitness.nodes.state import Context, State


def remember(state: State, runtime: Runtime[Context]) -> State:
    """The next plan, for this incident or one like it, starts from this outcome."""
    assert runtime.context.controls
    runtime.context.controls.repairs.remember(state["outcome"])
    return {"steps": [Step(node="remember", detail=f"{state['plan'].title}: {state['outcome'].status}")]}
