"""Reads the logs into profiles."""

from langgraph.runtime import Runtime

from logwitness.analysis.feedback.file import read_lessons
from logwitness.analysis.feedback.lessons import taught
from logwitness.analysis.opening import open_case
from logwitness.analysis.phrases import counted
from logwitness.domain.report import Step
from logwitness.nodes.state import Context, State


def monitor(state: State, runtime: Runtime[Context]) -> State:
    """Open the case, unless the caller brought one, and apply what users have said of its messages."""
    context = runtime.context
    case = state.get("case") or open_case(state["request"], context.settings, context.resources, context.progress)
    case = taught(case, read_lessons(context.settings.feedback), context.settings.feedback)
    files = case.coverage.files
    detail = f"read {counted(sum(file.lines for file in files), 'line')} in {counted(len(files), 'file')}"
    return {"case": case, "steps": [Step(node="monitor", detail=detail)]}
