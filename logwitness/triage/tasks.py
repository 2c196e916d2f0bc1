"""The three tasks, and what an agent sees and may do."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictInt, model_validator

from logwitness.domain.report import IncidentType, Severity
from logwitness.errors import InputError
from logwitness.simulation.lines import LineClass

ActionType = Literal[
    "classify_log", "detect_incident", "assign_severity", "correlate_logs", "recommend_action", "submit_report"
]
LONGEST_TEXT = 20_000

_CLASSES = (
    "Classify each line, by its index from 0: normal (routine, or alarming but harmless), warning (strain, but nothing "
    "has failed), error (a request or an operation failed), critical (a process or service is down, or cannot work "
    "at all) or security (an attack, or what it did). The level can mislead. Only a line's first answer counts."
)
_INCIDENTS = (
    " Find each incident: give its type (outage, degradation, security_breach, resource_exhaustion, config_error), "
    "its lines, and its severity (P1: a service is down, or an attacker got in; P2: requests fail; P3: slow, or an "
    "attack that has not got in; P4: nobody is affected). Each of these is asked once for each incident."
)
_REMEDIES = (
    " Recommend a remedy for each, in a sentence or two. End with a report that has the parts Summary, Incidents, "
    "Root cause and Remediation, and says how many incidents there were."
)


@dataclass(frozen=True)
class Task:
    """`pays` has the actions that can earn something in it."""

    name: str
    lines: int
    incidents: int
    steps: int
    description: str
    pays: tuple[ActionType, ...]


_FINDING: tuple[ActionType, ...] = ("classify_log", "detect_incident", "assign_severity", "correlate_logs")
TASKS = {
    task.name: task
    for task in (
        Task("log_classification", 10, 0, 15, _CLASSES, ("classify_log",)),
        Task("incident_detection", 20, 2, 25, _CLASSES + _INCIDENTS, _FINDING),
        Task(
            "full_triage",
            34,
            3,
            35,
            _CLASSES + _INCIDENTS + _REMEDIES,
            (*_FINDING, "recommend_action", "submit_report"),
        ),
    )
}


def task_named(name: str) -> Task:
    """The task, in any letter case."""
    if (task := TASKS.get(name.strip().lower())) is None:
        raise InputError(f"the task must be one of {', '.join(TASKS)}, not {name[:60]!r}")
    return task


_Lower = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
_Upper = BeforeValidator(lambda value: value.strip().upper() if isinstance(value, str) else value)
_Indices = Annotated[list[StrictInt] | None, Field(max_length=200)]
_Text = Annotated[str | None, Field(max_length=LONGEST_TEXT)]
_NEEDS: dict[ActionType, tuple[str, ...]] = {
    "classify_log": ("target_log_indices", "classification"),
    "detect_incident": ("incident_type", "correlated_indices"),
    "assign_severity": ("severity", "target_log_indices"),
    "correlate_logs": ("correlated_indices",),
    "recommend_action": ("recommendation",),
    "submit_report": ("report",),
}


class Move(BaseModel):
    """One action. Its type decides which of the other fields it needs."""

    model_config = ConfigDict(extra="forbid")

    action_type: Annotated[ActionType, _Lower]
    target_log_indices: _Indices = None
    classification: Annotated[LineClass | None, _Lower] = None
    incident_type: Annotated[IncidentType | None, _Lower] = None
    correlated_indices: _Indices = None
    severity: Annotated[Severity | None, _Upper] = None
    recommendation: _Text = None
    report: str | dict[str, Any] | None = None

    @model_validator(mode="after")
    def _has_its_fields(self) -> Self:
        if missing := [name for name in _NEEDS[self.action_type] if not getattr(self, name)]:
            raise ValueError(f"{self.action_type} needs {' and '.join(missing)}")
        if len(str(self.report)) > LONGEST_TEXT:
            raise ValueError(f"a report may have {LONGEST_TEXT:,} characters")
        return self


class LogEntry(BaseModel):
    timestamp: str
    source: str
    level: str
    message: str
    metadata: dict[str, str | float]


class Sight(BaseModel):
    """An observation. `incident_context` holds only what the agent itself has said so far."""

    log_entries: list[LogEntry]
    task_description: str
    time_window: str
    remaining_steps: int
    previous_action_result: str | None
    incident_context: dict[str, Any]
