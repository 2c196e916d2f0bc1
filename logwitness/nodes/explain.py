"""Puts the checked conclusion into words."""

from logwitness.analysis.explain.incidents import separate
from logwitness.analysis.explain.summary import rule_out, summarise
from logwitness.domain.report import Step
from logwitness.nodes.state import State


def explain(state: State) -> State:
    """Write the summary, tell the incidents apart, and list what was ruled out."""
    case, draft, ranking = state["case"], state["draft"], state["ranking"]
    ruled_out = rule_out(draft, case, ranking)
    return {
        "summary": summarise(draft, case, ranking, ruled_out),
        "incidents": separate(draft, case, ranking),
        "ruled_out": ruled_out,
        "steps": [Step(node="explain", detail=f"verdict: {draft.verdict}")],
    }
