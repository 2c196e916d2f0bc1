"""A person's word on a stored plan, from the command line or the dashboard. Any audit log gets it too."""

from contextlib import closing
from pathlib import Path
from typing import Literal

from logwitness.analysis.redaction import safe
from logwitness.domain.action import Outcome
from logwitness.memory.ledger import Ledger
from logwitness.remediation import later
from logwitness.swarm.audit import AuditLog


def decide(home: Path, id: str, word: Literal["approved", "rejected"], protect: tuple[str, ...] = ()) -> Outcome:
    """Approve or reject a waiting plan."""
    with closing(Ledger.at(home)) as ledger:
        outcome = later.approve(ledger, id, protect) if word == "approved" else later.reject(ledger, id)
    _put_on_record(home, id, word, f"{outcome.status}: {outcome.detail}")
    return outcome


def undo(home: Path, id: str) -> str:
    """Revert an action."""
    with closing(Ledger.at(home)) as ledger:
        said = safe(later.undo(ledger, id))
    _put_on_record(home, id, "undone", said)
    return said


def _put_on_record(home: Path, plan: str, word: str, detail: str) -> None:
    if (audit := AuditLog(home)).exists:
        audit.append("person", {"plan": plan, "word": word, "detail": detail})
