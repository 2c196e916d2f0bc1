"""What a person does with a stored plan after the run that made it: approve it, turn it down, or undo it."""

from datetime import UTC, datetime, timedelta

from logwitness.domain.action import Attempt, Decision, Outcome
from logwitness.errors import InputError
from logwitness.memory.ledger import Ledger
from logwitness.remediation.policy import Policy
from logwitness.remediation.repairs import Repairs
from logwitness.remediation.systems import reopen

# After this long the system has moved on, and the plan's evidence says little about it.
PLAN_LIFE = timedelta(hours=24)


def is_waiting(attempt: Attempt) -> bool:
    """Whether the plan waits for a person."""
    return attempt.started is None and attempt.decision is not None and attempt.decision.verdict == "pending"


def approve(ledger: Ledger, id: str, protect: tuple[str, ...] = ()) -> Outcome:
    """Carry out a waiting plan. The safety schema, the rate limit and the cool-down still apply."""
    attempt = _waiting(ledger, id)
    incident, policy = ledger.incident(attempt.plan.incident), Policy("ask", protect=protect)
    executor = reopen(incident.scope, policy)
    if datetime.now(UTC) - incident.time > PLAN_LIFE:
        raise InputError(f"{id} is over a day old, so its evidence no longer describes the system; reject it")
    decision = Decision(plan=id, verdict="approved", by="person", reason="approved")
    return Repairs(executor, ledger, policy).execute(attempt.plan, decision)


def reject(ledger: Ledger, id: str) -> Outcome:
    """Turn down a waiting plan."""
    _waiting(ledger, id)
    outcome = Outcome(plan=id, status="skipped", detail="declined")
    ledger.leave(Decision(plan=id, verdict="refused", by="person", reason="declined"), outcome)
    return outcome


def undo(ledger: Ledger, id: str) -> str:
    """Revert an action, and say what was done."""
    attempt = ledger.attempt(id)
    if attempt.change is None or attempt.started is None:
        raise InputError(f"{id} was never carried out, so there is nothing to undo")
    if attempt.undone:
        raise InputError(f"{id} has already been undone")
    said = reopen(ledger.incident(attempt.plan.incident).scope, Policy()).undo(attempt.change)
    ledger.mark_undone(id, datetime.now(UTC))
    return said


def _waiting(ledger: Ledger, id: str) -> Attempt:
    attempt = ledger.attempt(id)
    if not is_waiting(attempt):
        raise InputError(f"{id} is not waiting for a person: its status is {attempt.outcome.status}")
    return attempt
