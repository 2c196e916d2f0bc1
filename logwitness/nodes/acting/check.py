"""Says whether an action worked: the evidence must have gone, and healthy activity must have resumed."""

from collections.abc import Iterable

from langgraph.runtime import Runtime

from logwitness.analysis.phrases import counted, listed
from logwitness.analysis.redaction import safe
from logwitness.domain.action import Outcome, Plan
from logwitness.domain.report import Step
from logwitness.nodes.acting.controls import Activity, Observation
from logwitness.nodes.state import Context, State

# Traffic varies, and a service that has just started is slow; below this share of the usual it is not back.
RESUMED_SHARE = 0.4


def check(state: State, runtime: Runtime[Context]) -> State:
    """Watch the logs that follow the action."""
    assert runtime.context.controls
    outcome = judge(state["plan"], _cited(state), runtime.context.controls.aftermath())
    return {"outcome": outcome, "steps": [Step(node="check", detail=f"{outcome.status}: {outcome.detail}")]}


def judge(plan: Plan, cited: set[tuple[str, str]], aftermath: Iterable[Observation]) -> Outcome:
    """A failure is known as soon as the trouble shows again; a success only when the whole time has passed."""
    for seen in aftermath:
        if troubled := sorted({*(service for service, _ in seen.unusual & cited), *seen.lingering}):
            return Outcome(plan=plan.id, status="failure", detail=f"the trouble goes on in {safe(listed(troubled))}")
        if seen.complete:
            who, (lines, expected) = _activity(plan, seen)
            measured = f"{who} logged {counted(lines, 'healthy line')}"
            measured += f", where about {expected:.0f} are usual" if expected >= 1 else ""
            if lines < max(1, RESUMED_SHARE * expected):
                return Outcome(plan=plan.id, status="unknown", detail=f"the evidence has gone, but {measured}")
            detail = f"the evidence has gone, and {measured}"
            return Outcome(plan=plan.id, status="success", detail=detail, seconds=seen.settled_after)
    return Outcome(plan=plan.id, status="unknown", detail="watching ended before the check did")


def _activity(plan: Plan, seen: Observation) -> tuple[str, Activity]:
    """A mended service must speak again, unless its supervisor speaks for it. Otherwise the system must be at work."""
    if plan.target and plan.target.kind == "service" and plan.target.name not in seen.running:
        return plan.target.name, seen.activity.get(plan.target.name, Activity(0, 0.0))
    everyone = seen.activity.values()
    return "the system", Activity(sum(one.seen for one in everyone), sum(one.expected for one in everyone))


def _cited(state: State) -> set[tuple[str, str]]:
    """The shapes that the cause and its symptoms rest on, each with its service."""
    ledger = state["case"].ledger
    findings = [finding for finding in state["draft"].findings if finding.role in ("cause", "symptom")]
    selectors = [tally.selector for finding in findings for id in finding.evidence for tally in ledger[id].tallies]
    return {(service, shape) for one in selectors for service in one.services for shape in one.shapes}
