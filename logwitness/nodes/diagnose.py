"""Takes the questions that the fast path left open: one turn of a model for each visit."""

from dataclasses import replace

from langgraph.runtime import Runtime

from logwitness.analysis.case import Case
from logwitness.analysis.question.earlier import Earlier
from logwitness.analysis.question.forms import asks_whether
from logwitness.domain.report import Answer, Step
from logwitness.nodes.investigation import Investigation
from logwitness.nodes.state import Context, State


def diagnose(state: State, runtime: Runtime[Context]) -> State:
    """The rules' draft is already in the state, and stands unless a model's claim passes `verify`."""
    if investigation := state.get("investigation"):
        return {"steps": _take_turn(investigation, state, runtime.context)}
    draft, ladder = state["draft"], runtime.context.ladder
    answer = draft.answer or exact_reply(state)
    if answer and (draft.answer or not answer.declined):
        return {"draft": replace(draft, answer=answer), "steps": [_step(f"rules: {answer.reading or answer.text}")]}
    steps = [_step(f"rules: {answer.text if answer else draft.verdict}")]
    # A question that the rules decline stays declined, unless a model's answer to it passes `verify`.
    change: State = {"draft": replace(draft, answer=answer), "steps": steps}
    if state["request"].show_prompt:
        steps.append(_preview(state, runtime.context))
    elif ladder.runtimes:
        change["investigation"] = Investigation(draft, ladder.runtimes)
        change["case"] = _with_last_answer(state)
    elif ladder.trouble:
        steps.append(Step(node="diagnose", kind="fallback", detail=f"no model was asked: {ladder.trouble}"))
    return change


def exact_reply(state: State) -> Answer | None:
    """None if the diagnosis is the answer."""
    case, earlier = state["case"], state.get("earlier")
    if case.subject.asks_why:
        return None
    from logwitness.analysis.query.kinds import Kinds
    from logwitness.analysis.question.replies import reply
    from logwitness.analysis.question.thread import Thread

    earlier = earlier or Earlier(Kinds(case))
    answer = reply(case.question, Thread(case, state["draft"], earlier))
    return None if answer.declined and earlier.report is None and asks_whether(case.question) else answer


def _with_last_answer(state: State) -> Case:
    """A model is not shown the thread, so a follow-up brings the answer that its "that" may mean."""
    case, earlier = state["case"], state.get("earlier")
    last = next((one for one in reversed(earlier.answers) if not one.declined), None) if earlier else None
    return replace(case, question=f"{case.question} [The last answer: {last.text.splitlines()[0]}]") if last else case


def _take_turn(investigation: Investigation, state: State, context: Context) -> list[Step]:
    from logwitness.analysis.verify.claims.standing import Standing
    from logwitness.execution.llm.runtime import ModelError
    from logwitness.nodes.agent.inquiry import Inquiry

    if (inquiry := investigation.current) is None:
        model, *investigation.waiting = investigation.waiting
        standing = Standing(state["case"], state["comparison"], state["ranking"])
        investigation.current = Inquiry(model, standing, investigation.rules, context.settings, context.progress)
        trust = "capable" if model.capable else "small"
        detail = f"asking {model.name}, a {trust} model with {model.context_tokens:,} tokens of context"
        return [Step(node="diagnose", kind="route", detail=detail)]
    if why := inquiry.over:
        return [investigation.leave_open("diagnose", why)]
    forgotten = inquiry.forgotten
    try:
        thought = inquiry.think()
    except ModelError as error:
        return [investigation.leave_open("diagnose", f"it failed: {error}")]
    steps = [_step(f"{inquiry.model.name} thinks (unchecked): {thought}")] if thought else []
    if inquiry.forgotten > forgotten:
        steps.insert(
            0, Step(node="diagnose", kind="fallback", detail="the oldest turns were dropped to fit the context")
        )
    return steps


def _preview(state: State, context: Context) -> Step:
    from logwitness.analysis.verify.claims.standing import Standing
    from logwitness.execution.llm.runtime import as_shown
    from logwitness.nodes.agent.inquiry import opening

    tokens, capable = context.ladder.likely_context(), context.ladder.likely_capable()
    standing = Standing(state["case"], state["comparison"], state["ranking"])
    *_, messages = opening(standing, state["draft"], context.settings, tokens, capable=capable)
    return Step(node="diagnose", kind="prompt", detail=as_shown(messages, tokens))


def _step(detail: str) -> Step:
    return Step(node="diagnose", detail=detail)
