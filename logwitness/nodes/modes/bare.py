"""`--mode single`: the model alone, with no logs and no documents."""

from langgraph.runtime import Runtime

from logwitness.analysis.redaction import safe
from logwitness.domain.report import Background, Route
from logwitness.execution.llm.runtime import record, text_field
from logwitness.nodes.modes.unread import without_logs
from logwitness.nodes.state import Context, State

# A paragraph. The reply's tokens hold it even at one token a character, with its JSON around it.
_ANSWER_CHARACTERS = 700
_REPLY_TOKENS = 750


def bare(state: State, runtime: Runtime[Context]) -> State:
    """Nothing can check what it says, so it is background, and never a finding."""
    from logwitness.nodes.modes.asking import Asking, Prompt, instructions, prose_in

    request = state["request"]
    asking = Asking("bare", runtime.context, Route(), request.show_prompt)
    schema = record(answer=text_field(_ANSWER_CHARACTERS))
    prompt = Prompt(instructions("mode-single"), safe(request.query, len(request.query) + 100), schema, _REPLY_TOKENS)
    text = asking.ask(lambda _: prompt, lambda reply, _: safe(" ".join(prose_in(reply, _ANSWER_CHARACTERS).split())))
    if text is None:
        why = "the model gave none" if asking.route.tier else "there is no model"
        return without_logs(
            "bare", request, f"No answer: --mode single asks only a model, and {why}.", asking.steps
        ) | {
            "route": asking.route,
            "next_steps": (
                "Name a model with --llm; logwitness doctor lists the tiers that are ready.",
                "With no model, --domain knowledge searches the runbooks, and --current-logs reads your logs.",
            ),
        }
    summary = "This is the model's own answer. It saw no logs and no documents, and nothing in it was checked."
    return without_logs("bare", request, summary, asking.steps) | {
        "background": Background(text=text),
        "route": asking.route.model_copy(update={"decided_by": "llm"}),
        "next_steps": ("To find out what happened on your system, ask without --mode single and give its logs.",),
    }
