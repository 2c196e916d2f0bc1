"""The one report. Text, JSON, Markdown and HTML are views of it; docs/report.md describes each field."""

from typing import Literal

from logwitness.domain.action import Decision, Outcome, Plan
from logwitness.domain.evidence import Evidence, Model, Moment, Side
from logwitness.domain.evidence import FaultClass as FaultClass
from logwitness.domain.query import Query, Table
from logwitness.domain.request import Domain as Domain
from logwitness.domain.request import Mode as Mode

REPORT_VERSION = 1

Verdict = Literal["diagnosed", "insufficient_evidence", "no_anomaly"]
Severity = Literal["P1", "P2", "P3", "P4"]
IncidentType = Literal["outage", "degradation", "security_breach", "resource_exhaustion", "config_error"]


class Finding(Model):
    """A claim and the ids of its evidence, the most telling first."""

    role: Literal["cause", "rival", "symptom", "observation"]
    service: str
    claim: str
    evidence: tuple[str, ...]
    fault_class: FaultClass | None = None
    # That this is the cause, for a cause or a suspect.
    probability: float | None = None


class Link(Model):
    """One step on the way from cause to symptom, and what ties it to the step before."""

    service: str
    summary: str
    evidence: str
    tie: str = ""


class IncidentSummary(Model):
    """One of the separate incidents in the logs. Its first evidence is its likeliest origin."""

    service: str
    summary: str
    incident_type: IncidentType
    severity: Severity
    start: Moment | None = None
    end: Moment | None = None
    next_step: str
    evidence: tuple[str, ...]


class Activity(Model):
    """One service's lines over time: `lines` and `alarming` have a count for each period of the time line."""

    service: str
    lines: tuple[int, ...]
    alarming: tuple[int, ...]
    healthy_lines: tuple[int, ...] = ()
    healthy_alarming: tuple[int, ...] = ()


class Timeline(Model):
    """The incident by service, in periods of `seconds` from `start`. Healthy counts begin with the baseline."""

    start: Moment
    seconds: int
    services: tuple[Activity, ...]


class RuledOut(Model):
    """Something alarming that is not the cause, and why not."""

    service: str
    message: str
    reason: str
    evidence: tuple[str, ...] = ()


class Gap(Model):
    """What is missing, why it matters, and the command that collects it."""

    missing: str
    reason: str
    command: str | None = None


class Confidence(Model):
    """How far the evidence carries the verdict."""

    level: Literal["high", "medium", "low"]
    reasons: tuple[str, ...]
    # That the verdict is right, as measured on programs unseen in training. None where the ranker did not decide.
    probability: float | None = None


class Answer(Model):
    """The reply to a question other than "why", such as a count, a time or a list."""

    text: str
    evidence: tuple[str, ...] = ()
    # Whether the text only says that the question cannot be handled. The diagnosis is then no reply to it.
    declined: bool = False
    # How the question was read: in words and, where it became one, as a query.
    reading: str = ""
    query: Query | None = None
    table: Table | None = None


class Passage(Model):
    """Part of a runbook or paper. Its id (K1, K2, ...) can never support a finding."""

    id: str
    title: str
    source: str
    text: str


class Background(Model):
    """What documents or a bare model say. It explains; it does not show what happened here."""

    text: str
    passages: tuple[Passage, ...] = ()


class FileRead(Model):
    """One file and how much of it was understood."""

    path: str
    side: Side
    format: str
    lines: int
    not_understood: int
    start: Moment | None = None
    end: Moment | None = None
    recheckable: bool = True


class Coverage(Model):
    """What was read, and all that is needed to read it the same way again."""

    incident: tuple[str, ...] = ()
    baseline: tuple[str, ...] = ()
    baseline_kind: Literal["files", "saved", "earlier", "none"] = "none"
    sample: bool = False
    directory: str = ""
    since: Moment | None = None
    until: Moment | None = None
    # Where the baseline is the incident's own logs at an earlier time.
    baseline_since: Moment | None = None
    baseline_until: Moment | None = None
    timezone: str | None = None
    encoding: str | None = None
    definitions: tuple[str, ...] = ()
    files: tuple[FileRead, ...] = ()
    assumptions: tuple[str, ...] = ()
    # What the user must not miss: the feedback that was used, and options that had no effect.
    notes: tuple[str, ...] = ()


class Route(Model):
    """Who decided, and at what cost."""

    decided_by: Literal["rules", "fast_path", "llm"] = "rules"
    score: float | None = None
    threshold: float | None = None
    tier: str | None = None
    prompt_tokens: int = 0
    completion_tokens: int = 0


class Step(Model):
    """One thing that the graph did or decided."""

    node: str
    kind: Literal["step", "route", "tool", "rejected", "fallback", "prompt"] = "step"
    detail: str
    seconds: float = 0.0


class Report(Model):
    """The answer to one question, with everything that it rests on."""

    version: int = REPORT_VERSION
    question: str
    mode: Mode = "react"
    verdict: Verdict
    summary: str
    answer: Answer | None = None
    confidence: Confidence
    # Those of the first incident.
    severity: Severity | None = None
    incident_type: IncidentType | None = None
    findings: tuple[Finding, ...] = ()
    incidents: tuple[IncidentSummary, ...] = ()
    chain: tuple[Link, ...] = ()
    ruled_out: tuple[RuledOut, ...] = ()
    gaps: tuple[Gap, ...] = ()
    next_steps: tuple[str, ...] = ()
    # Only `watch` fills these three.
    plan: Plan | None = None
    decision: Decision | None = None
    outcome: Outcome | None = None
    evidence: tuple[Evidence, ...] = ()
    background: Background | None = None
    timeline: Timeline | None = None
    coverage: Coverage = Coverage.model_construct()
    route: Route = Route.model_construct()
    steps: tuple[Step, ...] = ()
    seconds: float = 0.0
