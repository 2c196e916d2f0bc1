"""The JSON that a model writes on each turn: its schema, and how it is read."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_type_hints

from langchain_core.tools import StructuredTool
from pydantic import BaseModel, TypeAdapter, ValidationError

from logwitness.analysis.redaction import safe
from logwitness.analysis.verify.claims.claim import Claim
from logwitness.domain.report import Verdict
from logwitness.execution.llm.runtime import ModelError, Schema, record, text_field
from logwitness.nodes.agent.room import Room
from logwitness.nodes.agent.tools import Id

_GAP_CHARACTERS = 70
# However much a hosted model writes, no more than this is read.
_MOST_CHARACTERS = 4000
_MOST_IDS = 20
_KINDS: dict[str, Verdict | Literal["answer"]] = {
    "diagnose": "diagnosed",
    "cannot_tell": "insufficient_evidence",
    "nothing_wrong": "no_anomaly",
    "answer": "answer",
}


@dataclass(frozen=True)
class Call:
    """A request to run a tool."""

    tool: str
    arguments: dict[str, Any]


class _Conclusion(BaseModel, str_strip_whitespace=True):
    explanation: str
    cause: str = ""
    effects: list[str] = []
    evidence: list[str] = []
    missing: list[str] = []


def turn_schema(room: Room, tools: Mapping[str, StructuredTool], ids: Sequence[str], *, fact: bool) -> Schema:
    """A thought, then one action. The choice is nested because OpenAI's strict mode allows none at the root."""
    # A tiny model cannot copy an id reliably, so it picks from a list. For the others the schema stays the same
    # from turn to turn, which lets a hosted prompt cache work.
    id: Schema = {"type": "string", "enum": list(ids)} if room.brief and ids else text_field(7)
    some = {"type": "array", "items": id, "maxItems": room.ids}
    explanation = text_field(room.explanation)
    missing = {"type": "array", "items": text_field(_GAP_CHARACTERS), "maxItems": room.gaps}
    actions = [_action(name, **_arguments(tool, id)) for name, tool in tools.items()]
    if fact:
        actions.append(_action("answer", evidence=some, explanation=explanation))
    else:
        actions += [
            _action("diagnose", cause=id, effects=some, evidence=some, explanation=explanation),
            _action("cannot_tell", evidence=some, missing=missing, explanation=explanation),
            _action("nothing_wrong", evidence=some, explanation=explanation),
        ]
    return record(thought=text_field(room.thought), action={"anyOf": actions})


def _action(name: str, /, **fields: Schema) -> Schema:
    return record(tool={"type": "string", "enum": [name]}, **fields)


def _arguments(tool: StructuredTool, id: Schema) -> dict[str, Schema]:
    """From the function's own annotations, since `tool.args` leaves out their limits."""
    hints = get_type_hints(tool.func, include_extras=True)
    return {key: id if hints[key] is Id else TypeAdapter(hints[key]).json_schema() for key in tool.args}


def read_turn(data: Mapping[str, Any], room: Room, tools: Mapping[str, StructuredTool]) -> tuple[str, Call | Claim]:
    """The thought and the action in a reply. Raises `ModelError` if a server let the model leave the schema."""
    action = data.get("action")
    if not isinstance(action, dict) or not isinstance(name := action.get("tool"), str):
        raise ModelError("the reply holds no action")
    thought, given = (
        safe(str(data.get("thought") or ""), room.thought),
        {k: v for k, v in action.items() if k != "tool"},
    )
    if name in tools:
        return thought, Call(name, given)
    if name not in _KINDS:
        raise ModelError(f"the reply asks for an unknown action, {safe(name, 40)!r}")
    try:
        said = _Conclusion.model_validate(given)
    except ValidationError as error:
        raise ModelError(f"the reply's {error.errors()[0]['loc'][0]} is not what the schema asks for") from error
    explanation = said.explanation[:_MOST_CHARACTERS]
    if len(given["explanation"]) in (room.explanation, room.explanation - 1):
        explanation = re.sub(r"(?:(?<=[.!?]) |^)(?:[^.!?]|[.!?](?=\S))*$", "", explanation)  # The limit cut it short.
    effects, evidence = (tuple(id.strip() for id in ids[:_MOST_IDS]) for ids in (said.effects, said.evidence))
    missing = tuple(said.missing[: room.gaps])
    return thought, Claim(_KINDS[name], explanation, said.cause, effects, evidence, missing)
