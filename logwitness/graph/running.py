"""Runs the graph once, timing each step and handing it on as it happens."""

import time
from collections.abc import Callable

from langgraph.config import get_config
from langsmith import tracing_context

from logwitness.domain.report import Report, Step
from logwitness.execution.llm.notices import Kind, listening
from logwitness.graph.wiring import build_graph
from logwitness.nodes.state import Context, State

# The investigation's own budgets end every run; this only keeps LangGraph's guard out of their way.
_RECURSION_LIMIT = 10_000


def run_graph(
    state: State, context: Context, on_step: Callable[[Step], None] | None = None, began: float | None = None
) -> Report:
    """The report, with the trace of steps. It is timed from `began`, if the caller has already read the logs."""
    return run_to_end(state, context, on_step, began)["report"]


def run_to_end(
    state: State, context: Context, on_step: Callable[[Step], None] | None = None, began: float | None = None
) -> State:
    """The last state, which a follow-up begins from."""
    steps: list[Step] = []
    started = last = began or time.perf_counter()
    ended = state.copy()

    def record(step: Step) -> None:
        nonlocal last
        now = time.perf_counter()
        steps.append(step.model_copy(update={"seconds": round(now - last, 3)}))
        last = now
        if on_step:
            on_step(steps[-1])

    def notice(kind: Kind, detail: str) -> None:
        record(Step(node=get_config()["metadata"]["langgraph_node"], kind=kind, detail=detail))

    # LangSmith would upload the state, logs included, if its variables happened to be set.
    with tracing_context(enabled=False), listening(notice):
        for update in build_graph().stream(
            state, {"recursion_limit": _RECURSION_LIMIT}, context=context, stream_mode="updates"
        ):
            for change in filter(None, update.values()):
                ended.update(change)
                for step in change.get("steps", ()):
                    record(step)
    timed = {"steps": tuple(steps), "seconds": round(time.perf_counter() - started, 3)}
    return ended | {"report": ended["report"].model_copy(update=timed), "steps": steps}
