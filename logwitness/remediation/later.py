"""What a person does with a stored plan after the run that made it: approve it, turn it down, or undo it."""

import time
from datetime import UTC, datetime, timedelta

from logwitness.domain.action import Attempt, Decision, Outcome
from logwitness.errors import InputError
from logwitness.memory.ledger import Ledger
from logwitness.remediation import safety
from logwitness.remediation.policy import Policy
from logwitness.remediation.repairs import Repairs
from logwitness.remediation.systems import is_real, reopen

# After this long the system has moved on, and the plan's evidence says little about it.
PLAN_LIFE = timedelta(hours=24)
# A watch looks for approvals at every poll, but not while it diagnoses.
HAND_OVER_SECONDS = 20
_LOOK_SECONDS = 0.1


def is_waiting(attempt: Attempt) -> bool:
    """Whether the plan waits for a person."""
    return attempt.started is None and attempt.decision is not None and attempt.decision.verdict == "pending"


def approve(ledger: Ledger, id: str, protect: tuple[str, ...] = ()) -> Outcome:
    """Carry out a waiting plan. The safety schema, the rate limit and the cool-down still apply."""
    attempt = _waiting(ledger, id)
    incident, policy = ledger.incident(attempt.plan.incident), Policy("ask", protect=protect)
    decision = Decision(plan=id, verdict="approved", by="person", reason="approved")
    if not is_real(incident.scope):
        if reason := safety.objection(attempt.plan, incident, [*filter(None, [attempt.plan.target])], policy):
            raise InputError(f"{id} cannot be carried out: {reason}")
        return _hand_over(ledger, attempt, decision)
    executor = reopen(incident.scope, policy)
    if datetime.now(UTC) - incident.time > PLAN_LIFE:
        raise InputError(f"{id} is over a day old, so its evidence no longer describes the system; reject it")
    return Repairs(executor, ledger, policy).execute(attempt.plan, decision)


def _hand_over(ledger: Ledger, attempt: Attempt, decision: Decision) -> Outcome:
    """A simulated system lives inside its watch, which finds the approval in the ledger and acts on it."""
    assert attempt.decision
    handed = Outcome(plan=decision.plan, status="planned", detail="approved, and left for the watch to carry out")
    ledger.leave(decision.model_copy(update={"votes": attempt.decision.votes}), handed)
    deadline = time.monotonic() + HAND_OVER_SECONDS
    while time.monotonic() < deadline:
        if (outcome := ledger.attempt(decision.plan).outcome).status not in ("planned", "started"):
            return outcome
        time.sleep(_LOOK_SECONDS)
    ledger.leave(attempt.decision, attempt.outcome)
    raise InputError(f"the watch that simulated this system has ended or does not answer; reject {decision.plan}")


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
