"""Holds the incident against healthy logs."""

from logwitness.analysis.detect import differences
from logwitness.analysis.phrases import counted
from logwitness.domain.report import Step
from logwitness.nodes.state import State


def compare(state: State) -> State:
    """Find what sets the incident apart, and say what stood in for a missing baseline."""
    case = state["case"]
    comparison = differences.compare(case)
    said = ["no baseline: each message is held against its own earlier time"] * (case.baseline is None)
    said.append(f"{counted(len(comparison.candidates), 'candidate')}, {len(comparison.dismissed)} ruled out")
    return {"comparison": comparison, "steps": [Step(node="compare", detail=detail) for detail in said]}
