"""Ranks the candidates by how they explain the trouble that the question is about."""

from pathlib import Path
from typing import TYPE_CHECKING

from langgraph.runtime import Runtime

from logwitness.analysis.phrases import clock, counted
from logwitness.analysis.rank.model import load_ranker
from logwitness.analysis.rank.ranking import rank
from logwitness.analysis.rank.scene import Scene
from logwitness.analysis.roles.assigning import read_roles
from logwitness.domain.report import Step
from logwitness.errors import UnavailableError
from logwitness.nodes.state import Context, State

if TYPE_CHECKING:
    from logwitness.execution.classifier import Classifier


def retrieve(state: State, runtime: Runtime[Context]) -> State:
    """Read each candidate's role, find the symptom and its onset, and give every answer a probability."""
    case, comparison, ranker = state["case"], state["comparison"], load_ranker()
    classifier, steps = _classifier(state["request"].classifier, runtime.context)
    # The role head fits the vectors of the shipped adapter only.
    embed = classifier.embed if classifier and classifier.adapter == ranker.adapter else None
    roles = read_roles(comparison.candidates, ranker.words, ranker.role_head, embed)
    ranking = rank(Scene(case.subject, comparison, case.catalogue, roles), ranker)
    onset = ranking.trouble.onset if ranking.trouble.members else None
    detail = f"ranked {counted(len(ranking.causes), 'candidate')}, read by {'DistilBERT' if embed else 'their words'}"
    detail += f"; the trouble began at {clock(onset.time)}" if onset and onset.time else ""
    return {"ranking": ranking, "classifier": classifier, "steps": [*steps, Step(node="retrieve", detail=detail)]}


def _classifier(name: str, context: Context) -> tuple["Classifier | None", list[Step]]:
    if name == "none":
        return None, []
    from logwitness.execution.classifier import load

    try:
        return load(None if name == "auto" else Path(name), context.settings.home, download=False), []
    except UnavailableError as error:
        if name != "auto":
            raise
        return None, [Step(node="retrieve", kind="fallback", detail=f"The lines were read without DistilBERT: {error}")]
