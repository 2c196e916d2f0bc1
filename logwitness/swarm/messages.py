"""Everything that is said in the swarm. A field's place in its class is its protobuf number: add only at the end."""

from typing import Literal

from logwitness.domain.action import Vote
from logwitness.domain.dossier import Dossier
from logwitness.domain.evidence import Model

Role = Literal["patroller", "hunter", "healer", "containment", "relay", "idle"]
Life = Literal["NEW", "PROFILING", "BASELINE", "MONITOR", "CONTAINED", "TERMINATED"]
Topic = Literal["contain", "remove_agent", "raise_threat", "redistribute", "emergency"]


class Envelope(Model):
    """A message, sealed with its sender's key. `number` only ever rises, so a replay shows."""

    sender: str
    number: int
    kind: str
    body: bytes
    seal: bytes = b""


class Ballot(Model):
    """A question to every juror. For a containment the facts are in `dossier`, else in `count` and `limit`."""

    id: str
    topic: Topic
    subject: str
    dossier: Dossier | None = None
    count: int = 0
    limit: int = 0


class Cast(Model):
    """A juror's answer to a ballot."""

    ballot: str
    agent: str
    yes: bool
    reason: str


class RoleChange(Model):
    agent: str
    role: Role


class AgentUpdate(Model):
    """An agent's status snapshot."""

    id: str
    role: Role
    status: Life
    uptime: float = 0.0
    anomaly_score: float = 0.0
    last_action: str = ""
    pid: int = 0


class ConsensusEvent(Model):
    """The result of a ballot. `needed` is the weight that the ayes had to exceed."""

    ballot: str
    topic: Topic
    subject: str
    passed: bool
    ayes: float = 0.0
    needed: float = 0.0
    votes: tuple[Vote, ...] = ()
    note: str = ""


class HealthCheck(Model):
    round: int


class AnomalyAlert(Model):
    """A subject that a patroller found unusual. `ballot` keeps a forwarded alert from counting twice."""

    subject: str
    ballot: str
    score: float


class Case(Model):
    """From the control plane: a containment to vote on. `time` is the watched system's clock."""

    plan: str
    dossier: Dossier
    time: float


class Ping(Model):
    """From the control plane: asks for the status."""


class SwarmStatus(Model):
    agents: tuple[AgentUpdate, ...] = ()
    threat: Literal["normal", "raised"] = "normal"
    emergency: bool = False
    ready: bool = False
    policy: str = ""


ON_THE_BUS: dict[str, type[Model]] = {
    kind.__name__: kind for kind in (Ballot, Cast, RoleChange, AgentUpdate, ConsensusEvent, HealthCheck, AnomalyAlert)
}
