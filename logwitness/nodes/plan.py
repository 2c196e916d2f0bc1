"""Says what to do next."""

from logwitness.analysis.explanation import next_steps
from logwitness.analysis.phrases import counted
from logwitness.domain.report import Step
from logwitness.nodes.state import State


def plan(state: State) -> State:
    """Advise a person. A question never acts."""
    steps = next_steps(state["draft"], state["case"], state["ranking"])
    return {"next_steps": steps, "steps": [Step(node="plan", detail=counted(len(steps), "next step"))]}
