"""Takes the questions that the fast path left open."""

from logwitness.domain.report import Step
from logwitness.nodes.state import State


def diagnose(state: State) -> State:
    """With no model, the rules' draft stands."""
    return {"steps": [Step(node="diagnose", detail=f"rules: {state['draft'].verdict}")]}
