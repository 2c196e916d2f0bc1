"""Runs the tool that a model asked for."""

from logwitness.analysis.redaction import safe
from logwitness.domain.report import Step
from logwitness.nodes.state import State


def tools(state: State) -> State:
    """The whole result goes to the model; the trace gets the call and the result's first line."""
    inquiry = state["investigation"].current
    assert inquiry is not None and inquiry.call is not None
    call = inquiry.call
    gist = inquiry.act(call).removeprefix("-- ").partition("\n")[0].rstrip(":")
    arguments = ", ".join(f"{name}={value!r}" for name, value in call.arguments.items() if value not in ("", "any"))
    steps = [Step(node="tools", kind="fallback", detail=safe(note)) for note in inquiry.toolbox.notes]
    inquiry.toolbox.notes.clear()
    detail = f"{call.tool}({safe(arguments, 200)}): {safe(gist, 200)}"
    return {"steps": [*steps, Step(node="tools", kind="tool", detail=detail)]}
