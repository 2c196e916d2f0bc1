"""Asks a language model to choose among plans that are already known to be safe. It never names a target."""

import json
from collections.abc import Sequence
from importlib.resources import files

from logwitness.analysis.redaction import safe
from logwitness.domain.action import Incident, Plan
from logwitness.execution.llm.runtime import ModelError, Runtime, record, text_field

REASON_LENGTH = 200
REPLY_TOKENS = 160
# The fault goes on while the model thinks. After this the rules are the better choice.
SECONDS = 60.0


def advise(
    runtime: Runtime, incident: Incident, template: str, options: Sequence[Plan], tried: Sequence[Plan]
) -> tuple[Plan | None, str]:
    """The model's choice, or none, and its reason. Raises `ModelError`.

    The model sees the template and no log line, so the reason that the ledger keeps cannot quote one.
    """
    from langchain_core.messages import HumanMessage, SystemMessage

    choices = {str(plan.action): plan for plan in options}
    facts = {
        "fault": {"service": incident.service, "class": incident.fault_class, "message": template},
        "tried": [plan.title for plan in tried],
        "options": [
            {"action": plan.action, "on": plan.target and plan.target.name, "risk": plan.risk} for plan in options
        ],
    }
    instructions = files("logwitness").joinpath("prompts/plan.md").read_text(encoding="utf-8")
    messages = [SystemMessage(instructions), HumanMessage(json.dumps(facts, ensure_ascii=False))]
    schema = record(reason=text_field(REASON_LENGTH), action={"type": "string", "enum": [*choices, "none"]})
    reply = runtime.complete(messages, schema, max_tokens=REPLY_TOKENS, seconds=SECONDS).data
    action, reason = reply.get("action"), reply.get("reason")
    if action not in [*choices, "none"] or not isinstance(reason, str):
        raise ModelError(f"the reply is not one of the options with a reason: {safe(str(action), 60)!r}")
    return choices.get(str(action)), safe(reason, REASON_LENGTH)
