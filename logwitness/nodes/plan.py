"""Says what to do next: advice for a person and, in a watch, a plan that can be carried out."""

from langgraph.runtime import Runtime

from logwitness.analysis.explain.summary import next_steps
from logwitness.analysis.phrases import counted
from logwitness.domain.report import Step
from logwitness.nodes.report import report
from logwitness.nodes.state import Context, State


def plan(state: State, runtime: Runtime[Context]) -> State:
    """A question is given no controls, so it never acts, and never reads or writes the ledger."""
    advice = next_steps(state["draft"], state["case"], state["ranking"])
    steps = [Step(node="plan", detail=counted(len(advice), "next step"))]
    if (controls := runtime.context.controls) is None:
        return {"next_steps": advice, "steps": steps}
    diagnosis, logs = report(state | {"next_steps": advice})["report"], state["case"].incident
    controls.incident = controls.incident or controls.repairs.open(diagnosis, logs)
    chosen, passed_over = controls.repairs.plan(controls.incident, diagnosis, logs)
    controls.on_plan(diagnosis.model_copy(update={"plan": chosen}))
    steps += [*passed_over, Step(node="plan", detail=f"{chosen.title}, from {chosen.source}: {chosen.reason}")]
    return {"next_steps": advice, "plan": chosen, "steps": steps}
