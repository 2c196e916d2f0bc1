"""What flows through the graph (`State`), apart from what a run is given (`Context`)."""

import operator
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Annotated, TypedDict

from logwitness.analysis.case import Case
from logwitness.analysis.detect.differences import Comparison
from logwitness.analysis.question.earlier import Earlier
from logwitness.analysis.rank.ranking import Ranking
from logwitness.config import Settings
from logwitness.domain.action import Decision, Outcome, Plan
from logwitness.domain.draft import Draft
from logwitness.domain.report import Background, IncidentSummary, Report, Route, RuledOut, Step
from logwitness.domain.request import Request
from logwitness.execution.classifier import Child, Classifier
from logwitness.execution.llm.ladder import Ladder
from logwitness.nodes.acting.controls import Controls
from logwitness.nodes.investigation import Investigation


class State(TypedDict, total=False):
    """A node returns only the keys that it changes; steps add up."""

    request: Request
    case: Case
    earlier: Earlier
    comparison: Comparison
    ranking: Ranking
    classifier: Classifier | None
    draft: Draft
    route: Route
    investigation: Investigation
    background: Background
    summary: str
    incidents: tuple[IncidentSummary, ...]
    ruled_out: tuple[RuledOut, ...]
    next_steps: tuple[str, ...]
    plan: Plan
    decision: Decision
    outcome: Outcome
    report: Report
    steps: Annotated[list[Step], operator.add]


@dataclass(frozen=True)
class Context:
    """The settings of one run, where its progress goes, and what to close when it ends."""

    settings: Settings
    ladder: Ladder
    progress: Callable[[str, int, int], None] | None = None
    resources: ExitStack = field(default_factory=ExitStack)
    controls: Controls | None = None
    # The classifier's network, if the caller has begun to load it.
    network: Child | None = None
