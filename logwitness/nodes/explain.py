"""Puts the checked conclusion into words."""

from logwitness.analysis.explain.incidents import separate
from logwitness.analysis.explain.summary import rule_out, summarise
from logwitness.domain.report import Step
from logwitness.nodes.state import State


def explain(state: State) -> State:
    """Write the summary, tell the incidents apart, and list what was ruled out."""
    case, comparison, draft = state["case"], state["comparison"], state["draft"]
    return {
        "summary": summarise(draft, case, comparison, state["ranking"]),
        "incidents": separate(draft, case, state["ranking"]),
        "ruled_out": rule_out(case, comparison),
        "steps": [Step(node="explain", detail=f"verdict: {draft.verdict}")],
    }
