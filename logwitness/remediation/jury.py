"""What the control plane asks of a jury. A jury only advises: it can hold an action back, and never bring one about."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Protocol

from logwitness.domain.action import Decision, Outcome, Plan, Vote
from logwitness.domain.dossier import Dossier

CONTAINMENTS = ("block_ip", "isolate_server")


@dataclass(frozen=True)
class Advice:
    """`silent` means that the jury could not be reached."""

    word: Literal["yes", "no", "silent"]
    reason: str
    votes: tuple[Vote, ...] = ()


class Jury(Protocol):
    """Votes on containments, and keeps the record of all that is decided and done."""

    def advise(self, plan: Plan, dossier: Dossier, now: datetime) -> Advice:
        """Put a block or an isolation to the vote."""

    def warrant(self, plan: Plan, decision: Decision) -> Decision:
        """Record a decision. An approval comes back with its token."""

    def redeem(self, plan: Plan, token: str | None) -> str | None:
        """Use the token up. Returns the objection, if it does not allow this plan."""

    def record(self, outcome: Outcome) -> None:
        """Record what was done, or what came of it."""
