"""Without a jury, the agent reads the same dossier by itself before it shuts anyone out."""

from datetime import datetime

from logwitness.domain.action import Decision, Outcome, Plan
from logwitness.domain.dossier import Dossier
from logwitness.remediation.jury import Advice


def excuse_in(dossier: Dossier) -> str | None:
    """An innocent explanation, if one fits. What only an attacker does outweighs all but a person's word."""
    if dossier.pardons:
        return "a person has cleared it before"
    if dossier.payload or dossier.privileged or dossier.accounts > 1:
        return None
    if dossier.own_account:
        return "it has signed in as this account before"
    if dossier.announced:
        return "one of our services announced work from it"
    is_regular = dossier.action == "block_ip" and max(dossier.in_baseline, dossier.seen_earlier) > 0.5
    return "it is a regular client" if is_regular else None


class Alone:
    """A `Jury` of one, with no tokens and no audit log."""

    def advise(self, plan: Plan, dossier: Dossier, now: datetime) -> Advice:
        excuse = excuse_in(dossier)
        return (
            Advice("no", f"it may be harmless: {excuse}") if excuse else Advice("yes", "no innocent explanation fits")
        )

    def warrant(self, plan: Plan, decision: Decision) -> Decision:
        return decision.model_copy(update={"by": "policy"}) if decision.by == "jury" else decision

    def redeem(self, plan: Plan, token: str | None) -> str | None:
        return None

    def record(self, outcome: Outcome) -> None:
        return None
