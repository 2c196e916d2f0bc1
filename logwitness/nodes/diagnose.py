"""Takes the questions that the fast path left open: one turn of a model for each visit."""

from dataclasses import replace

from langgraph.runtime import Runtime

from logwitness.domain.report import Step
from logwitness.nodes.investigation import Investigation
from logwitness.nodes.state import Context, State


def diagnose(state: State, runtime: Runtime[Context]) -> State:
    """The rules' draft is already in the state, and stands unless a model's claim passes `verify`."""
    if investigation := state.get("investigation"):
        return {"steps": _take_turn(investigation, state, runtime.context)}
    from logwitness.analysis import question as questions

    draft, ladder = state["draft"], runtime.context.ladder
    if answer := questions.answer(state["case"]):
        return {"draft": replace(draft, answer=answer), "steps": [_step("rules: counted the answer exactly")]}
    steps = [_step(f"rules: {draft.verdict}")]
    if state["request"].show_prompt:
        return {"steps": [*steps, _preview(state, runtime.context)]}
    if ladder.runtimes:
        return {"investigation": Investigation(draft, ladder.runtimes), "steps": steps}
    if ladder.trouble:
        steps.append(Step(node="diagnose", kind="fallback", detail=f"no model was asked: {ladder.trouble}"))
    return {"steps": steps}


def _take_turn(investigation: Investigation, state: State, context: Context) -> list[Step]:
    from logwitness.analysis.verify.claims.standing import Standing
    from logwitness.execution.llm.runtime import ModelError
    from logwitness.nodes.agent.inquiry import Inquiry

    if (inquiry := investigation.current) is None:
        model, *investigation.waiting = investigation.waiting
        standing = Standing(state["case"], state["comparison"], state["ranking"])
        investigation.current = Inquiry(model, standing, investigation.rules, context.settings, context.progress)
        detail = f"asking {model.name}, with {model.context_tokens:,} tokens of context"
        return [Step(node="diagnose", kind="route", detail=detail)]
    if why := inquiry.over:
        return [investigation.leave_open("diagnose", why)]
    forgotten = inquiry.forgotten
    try:
        thought = inquiry.think()
    except ModelError as error:
        return [investigation.leave_open("diagnose", f"it failed: {error}")]
    steps = [_step(f"{inquiry.model.name} thinks (unchecked): {thought}")]
    if inquiry.forgotten > forgotten:
        steps.insert(
            0, Step(node="diagnose", kind="fallback", detail="the oldest turns were dropped to fit the context")
        )
    return steps


def _preview(state: State, context: Context) -> Step:
    from logwitness.analysis.verify.claims.standing import Standing
    from logwitness.execution.llm.runtime import as_shown
    from logwitness.nodes.agent.briefing import briefing
    from logwitness.nodes.agent.room import room_for
    from logwitness.nodes.agent.view import View

    tokens = context.ladder.likely_context()
    standing = Standing(state["case"], state["comparison"], state["ranking"])
    messages = briefing(View(standing, room_for(tokens, context.settings.max_steps)), state["draft"])
    return Step(node="diagnose", kind="prompt", detail=as_shown(messages, tokens))


def _step(detail: str) -> Step:
    return Step(node="diagnose", detail=detail)
