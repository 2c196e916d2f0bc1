"""Says what to do next: advice for a person and, in a watch, a plan that can be carried out."""

from langgraph.runtime import Runtime

from logwitness.analysis.explain.summary import next_steps
from logwitness.analysis.phrases import counted
from logwitness.analysis.redaction import safe
from logwitness.config import Settings
from logwitness.domain.report import Step
from logwitness.errors import InputError
from logwitness.nodes.report import report
from logwitness.nodes.state import Context, State


def plan(state: State, runtime: Runtime[Context]) -> State:
    """A question is given no controls, so it never acts, and never reads or writes the ledger."""
    advice = next_steps(state["draft"], state["case"], state["ranking"])
    runbook, notes = _runbook(state, runtime.context.settings)
    advice += runbook
    steps = [Step(node="plan", kind="fallback", detail=safe(note)) for note in notes]
    steps.append(Step(node="plan", detail=counted(len(advice), "next step")))
    if (controls := runtime.context.controls) is None:
        return {"next_steps": advice, "steps": steps}
    diagnosis, case = report(state | {"next_steps": advice})["report"], state["case"]
    controls.incident = controls.incident or controls.repairs.open(diagnosis, case.incident)
    chosen, passed_over = controls.repairs.plan(controls.incident, diagnosis, case)
    controls.on_plan(diagnosis.model_copy(update={"plan": chosen}))
    steps += [*passed_over, Step(node="plan", detail=f"{chosen.title}, from {chosen.source}: {chosen.reason}")]
    return {"next_steps": advice, "plan": chosen, "steps": steps}


def _runbook(state: State, settings: Settings) -> tuple[tuple[str, ...], list[str]]:
    """The step that points to the user's own runbook for the cause, and what went wrong in looking for one."""
    from logwitness.rag import store

    draft, ledger = state["draft"], state["case"].ledger
    if draft.verdict != "diagnosed" or not store.folder_of("knowledge", settings).is_dir():
        return (), []
    from logwitness.rag.knowledge import own_runbook

    cited = [id for finding in draft.findings if finding.role == "cause" for id in finding.evidence[:1]]
    lines = [record.headline if (record := ledger.record(id)) else ledger[id].summary for id in cited]
    try:
        entry, notes = own_runbook(lines, settings)
    except InputError as error:
        return (), [f"no runbook was looked up: {error}"]
    return (f'See your runbook "{entry.title}" ({entry.place}).',) if entry else (), notes
