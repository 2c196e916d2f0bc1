"""Holds the incident against healthy logs."""

from logwitness.analysis.detect import differences
from logwitness.analysis.phrases import clock, counted
from logwitness.domain.report import Step
from logwitness.nodes.state import State


def compare(state: State) -> State:
    """Find what sets the incident apart, and say what stood in for a missing baseline."""
    case = state["case"]
    comparison = differences.compare(case)
    steps = []
    if case.baseline is None:
        stand_in = (
            f"the calm stretch before {clock(comparison.calm.onset)} stands in"
            if comparison.calm
            else "each line is judged alone"
        )
        steps.append(Step(node="compare", detail=f"no baseline: {stand_in}"))
    found = f"{counted(len(comparison.signals), 'difference')}, {len(comparison.dismissed)} ruled out"
    return {"comparison": comparison, "steps": [*steps, Step(node="compare", detail=found)]}
