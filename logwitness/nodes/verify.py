"""Drops whatever the evidence does not carry."""

from logwitness.analysis.checks import check
from logwitness.analysis.phrases import counted
from logwitness.domain.report import Step
from logwitness.nodes.state import State


def verify(state: State) -> State:
    """Check the draft, whoever wrote it. What is dropped stays in the trace."""
    draft, dropped = check(state["draft"], state["case"], state["comparison"])
    steps = [Step(node="verify", kind="rejected", detail=reason) for reason in dropped]
    steps.append(Step(node="verify", detail=f"{counted(len(draft.findings), 'finding')} passed"))
    return {"draft": draft, "steps": steps}
