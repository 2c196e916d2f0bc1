"""Ranks the candidates by how they explain the trouble that the question is about."""

from dataclasses import replace
from datetime import timedelta

from langgraph.runtime import Runtime

from logwitness.analysis.case import Case
from logwitness.analysis.detect.differences import Comparison
from logwitness.analysis.phrases import clock, counted
from logwitness.analysis.rank.model import load_ranker
from logwitness.analysis.rank.ranking import rank
from logwitness.analysis.rank.scene import Scene
from logwitness.analysis.roles.assigning import read_roles
from logwitness.domain.report import Step
from logwitness.domain.request import Request
from logwitness.errors import UnavailableError
from logwitness.execution.classifier import Classifier, load
from logwitness.nodes.state import Context, State

_APART = timedelta(minutes=30)


def retrieve(state: State, runtime: Runtime[Context]) -> State:
    """Read each candidate's role, find the symptom and its onset, and give every answer a probability."""
    case, comparison, ranker = state["case"], state["comparison"], load_ranker()
    comparison = _asked_about(comparison, case)
    classifier, steps = _classifier(state["request"], runtime.context)
    # The role head fits the vectors of the shipped adapter only.
    embed = classifier.embed if classifier and classifier.adapter == ranker.adapter else None
    roles = read_roles(comparison.candidates, ranker.words, ranker.role_head, embed)
    ranking = rank(Scene(case.subject, comparison, case.catalogue, roles), ranker)
    onset = ranking.trouble.onset if ranking.trouble.members else None
    detail = f"ranked {counted(len(ranking.causes), 'candidate')}, read by {'DistilBERT' if embed else 'their words'}"
    detail += f"; the trouble began at {clock(onset.time)}" if onset and onset.time else ""
    return {"ranking": ranking, "classifier": classifier, "steps": [*steps, Step(node="retrieve", detail=detail)]}


def _asked_about(comparison: Comparison, case: Case) -> Comparison:
    """Newer logs that begin after all else has ended, from the service that is asked about, stand alone."""
    newer = [one for one in comparison.candidates if one.record and one.record.file in case.newest]
    began = min((one.time for one in newer if one.time), default=None)
    older = (one for one in comparison.candidates if one not in newer and not one.is_absence)
    ended = max((one.last for one in older if one.last), default=None)
    is_named = any(case.catalogue.family(one.service) in case.subject.families for one in newer)
    is_apart = began and ended and began - ended > _APART
    return replace(comparison, candidates=newer) if is_named and is_apart else comparison


def _classifier(request: Request, context: Context) -> tuple[Classifier | None, list[Step]]:
    if request.classifier == "none":
        return None, []
    try:
        return load(request.classifier_folder, context.settings.home, download=False, started=context.network), []
    except UnavailableError as error:
        if request.classifier_folder:
            raise
        return None, [Step(node="retrieve", kind="fallback", detail=f"The lines were read without DistilBERT: {error}")]
