"""The jury's decision records, read back from the audit log with what later proved true of each."""

from collections.abc import Sequence
from dataclasses import dataclass

from logwitness.domain.action import Vote
from logwitness.domain.dossier import Dossier
from logwitness.swarm.audit import AuditLog

# A track record starts as if from this many votes, half of them right, so that a few early ones sway little.
_PRIOR_VOTES = 10


@dataclass(frozen=True)
class Record:
    """A containment that was voted on, and whether its subject was an attacker."""

    dossier: Dossier
    attack: bool
    votes: tuple[Vote, ...] = ()


def recorded(audit: AuditLog) -> list[Record]:
    """A person's word settles a case. Without one, a containment that cured the fault and was left in place does."""
    cases, truths = {}, {}
    for entry in audit.entries():
        data = entry["data"]
        if entry["kind"] == "ballot" and data.get("plan"):
            cases[data["plan"]] = Dossier(**data["dossier"]), tuple(Vote(**vote) for vote in data["votes"])
        elif entry["kind"] == "person":
            truths[data["plan"]] = data["word"] == "approved"
        elif entry["kind"] == "decision" and data["by"] == "person":
            truths[data["plan"]] = data["verdict"] == "approved"
        elif entry["kind"] == "action" and data["status"] == "success":
            truths.setdefault(data["plan"], True)
    return [Record(dossier, truths[plan], votes) for plan, (dossier, votes) in cases.items() if plan in truths]


def track_records(records: Sequence[Record]) -> dict[str, float]:
    """For each role that has voted, the share of its votes that proved right."""
    right: dict[str, list[bool]] = {}
    for record in records:
        for role, yes in {vote.role: vote.yes for vote in record.votes}.items():
            right.setdefault(role, []).append(yes == record.attack)
    return {role: (sum(votes) + _PRIOR_VOTES / 2) / (len(votes) + _PRIOR_VOTES) for role, votes in right.items()}
