"""From a diagnosis to a repair: the incident, a plan, the review of it, and what happened."""

from typing import Literal

from pydantic import Field

from logwitness.domain.evidence import FaultClass, Model, Moment

Action = Literal["restart_service", "block_ip", "isolate_server", "reroute_traffic"]
TargetKind = Literal["service", "address", "server"]
Risk = Literal["none", "low", "medium", "high"]
Source = Literal["memory", "llm", "rules", "fixed"]
Status = Literal[
    "planned",
    "skipped",  # There was no action to take, or it was refused.
    "dry_run",  # The change was worked out and not made.
    "started",  # The change was about to be made. Found later, it means that nobody knows whether it was.
    "error",  # The system turned the change down, or did not answer.
    "applied",  # The change was made, and the logs have not been checked yet.
    "success",  # The evidence has gone and healthy activity has resumed.
    "failure",  # The fault goes on.
    "unknown",  # The logs do not show either.
]


class Incident(Model):
    """One fault as it is remembered: templates, never lines."""

    id: str
    scope: str
    time: Moment
    service: str = ""
    fault_class: FaultClass | None = None
    template: str = ""
    # The report's summary, with any line that it quotes as a template.
    diagnosis: str = ""


class Target(Model):
    """Something that a verified finding cites, and the ids of the evidence that does."""

    kind: TargetKind
    name: str
    evidence: tuple[str, ...] = ()


class Plan(Model):
    """A proposed action, or none, with the reason. It holds all that is needed to carry it out later."""

    id: str
    incident: str
    action: Action | None = None
    target: Target | None = None
    reason: str
    source: Source = "rules"
    risk: Risk = "none"
    danger: str = ""
    undo: str = ""

    @property
    def title(self) -> str:
        """The action and its target in a few words."""
        return f"{self.action} {self.target.name}" if self.action and self.target else "no action"


class Vote(Model):
    """One juror's word on a plan."""

    agent: str
    role: str
    yes: bool
    weight: float
    reason: str


class Decision(Model):
    """Whether a plan may be carried out, and who says so. `pending` waits for a person."""

    plan: str
    verdict: Literal["approved", "dry_run", "pending", "refused"]
    by: str = "policy"
    reason: str
    # The summary of the change that the approver saw. The approval does not hold for any other.
    shown: str | None = None
    votes: tuple[Vote, ...] = ()
    # With a jury, the executor acts only on this. It is never stored or shown.
    token: str | None = Field(default=None, exclude=True, repr=False)


class Change(Model):
    """What an executor will do for a plan. `data` is its own, and is enough both to make and to revert the change."""

    action: Action
    target: str
    summary: str
    data: dict[str, str] = Field(default_factory=dict)
    # What the target turned out to be, such as a container's workload. These may be protected too.
    touches: tuple[str, ...] = ()


class Outcome(Model):
    """What came of a plan. `seconds` is the time from the action to the recovery."""

    plan: str
    status: Status
    detail: str
    seconds: float | None = None


class Attempt(Model):
    """A plan as the ledger has it, with all that has happened to it since."""

    plan: Plan
    outcome: Outcome
    decision: Decision | None = None
    change: Change | None = None
    started: Moment | None = None
    undone: Moment | None = None

    @property
    def in_force(self) -> bool:
        """Whether it may have left something that `undo` would take away."""
        return bool(self.started and not self.undone and self.plan.action != "restart_service")

    @property
    def pardoned(self) -> bool:
        """Whether a person took it back, or turned it down."""
        declined = self.decision and self.decision.by == "person" and self.decision.verdict == "refused"
        return bool(self.undone or declined)


class History(Model):
    """An incident and all that was planned for it."""

    incident: Incident
    attempts: tuple[Attempt, ...]
