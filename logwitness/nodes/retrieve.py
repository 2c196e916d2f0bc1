"""Ranks the differences by the question."""

from logwitness.analysis.phrases import counted, listed
from logwitness.analysis.rank.ranking import rank
from logwitness.analysis.redaction import safe
from logwitness.domain.report import Step
from logwitness.nodes.state import State


def retrieve(state: State) -> State:
    """Keep what bears on the question, and order the possible causes."""
    case = state["case"]
    ranking = rank(case, state["comparison"])
    about = f" for a question about {safe(listed(case.subject.names))}" if case.subject.names else ""
    detail = f"ranked {counted(len(ranking.candidates), 'possible cause')}{about}"
    return {"ranking": ranking, "steps": [Step(node="retrieve", detail=detail)]}
