"""What every language-model runtime offers, and the few things that they share."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from logwitness.analysis.redaction import redact, safe
from logwitness.errors import LogwitnessError

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage

Schema = Mapping[str, Any]

# Hosted chat models all hold at least this much.
HOSTED_CONTEXT = 128_000
# Hosted models may think before they write, and that counts against the reply's limit.
THINKING_TOKENS = 8000
# A server lists or describes its models at once.
LOOK_UP_SECONDS = 10
# A chat template wraps each message in a few marker tokens.
_TOKENS_PER_MESSAGE = 8
# The meanest common tokenisers spend a token on every digit and sign, and one on about four letters.
_PIECE = re.compile(r"[A-Z]?[a-z]{1,4}|[A-Z]{1,2}|\S|\n| (?=\d)")
# On logs, those pieces come to between 0.99 and 1.43 of SmolLM2's real count.
_MARGIN = 1.05
# Runtimes read these as the end of a turn, so a log line that held one could speak as the system.
_TURN_MARK = re.compile(r"<(?=[|｜]|/?s>|<?/?SYS>|(?:start|end)_of_turn>)|\[(?=/?(?:INST|SYSTEM_PROMPT|TOOL_\w+)\])")
# A server that does not hold the model to the schema lets it fence its JSON, and may leave its thoughts in front.
_THOUGHTS = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_FENCE = re.compile(r"```(?:json)?\s*(\{.*\})\s*```", re.DOTALL | re.IGNORECASE)
_LIMITS = ("minLength", "maxLength", "maxItems", "minimum", "maximum")


@dataclass(frozen=True)
class Reply:
    """A model's JSON object and what it cost."""

    data: dict[str, Any]
    prompt_tokens: int = 0
    completion_tokens: int = 0


class ModelError(LogwitnessError):
    """One call failed: a time-out, a quota, or output that is not a JSON object."""


class Runtime(Protocol):
    """A model that is ready to answer."""

    @property
    def name(self) -> str:
        """The tier as the report gives it."""

    @property
    def context_tokens(self) -> int:
        """How many tokens the prompt and the reply may take together."""

    @property
    def capable(self) -> bool:
        """Whether its trust is `capable` and not `small`; see trust.py."""

    def complete(self, messages: Sequence[BaseMessage], schema: Schema, *, max_tokens: int, seconds: float) -> Reply:
        """Ask, with decoding held to `schema`. Waits for a busy server count against `seconds`. Raises `ModelError`."""

    def close(self) -> None:
        """Release the connection or the weights."""


def text_field(most_characters: int) -> Schema:
    """A string for a schema. Without a limit, small models run on until they are cut off in mid-object."""
    return {"type": "string", "maxLength": most_characters}


def record(**fields: Schema) -> Schema:
    """An object for a schema, closed and with every field required, as OpenAI's strict mode demands."""
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def without_limits(schema: Any) -> Any:
    """The schema without bounds on lengths and numbers, which hosted strict modes do not all accept."""
    if isinstance(schema, Mapping):
        kept = {key: value for key, value in schema.items() if key not in _LIMITS or isinstance(value, Mapping)}
        return {key: without_limits(value) for key, value in kept.items()}
    return [without_limits(item) for item in schema] if isinstance(schema, list | tuple) else schema


def estimate_tokens(text: str) -> int:
    """A count that errs high for log text, so that a prompt fitted by it is not truncated."""
    return math.ceil(len(_PIECE.findall(text)) * _MARGIN)


def prompt_tokens(messages: Sequence[BaseMessage]) -> int:
    """The estimate for a whole conversation."""
    return sum(estimate_tokens(message.text) + _TOKENS_PER_MESSAGE for message in messages)


def chat_turns(messages: Sequence[BaseMessage]) -> list[dict[str, str]]:
    """Exactly what a runtime is sent: redacted, with no turn marks, in alternating roles.

    Tool results go as user turns, since many local models' templates have no tool role.
    """
    turns: list[dict[str, str]] = []
    for message in messages:
        role = {"system": "system", "ai": "assistant"}.get(message.type, "user")
        lines = (redact(line) for line in message.text.split("\n"))
        content = _TURN_MARK.sub(r"\g<0> ", "\n".join(lines)).encode(errors="replace").decode()
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += "\n\n" + content
        else:
            turns.append({"role": role, "content": content})
    return turns


def as_shown(messages: Sequence[BaseMessage], context: int) -> str:
    """A prompt as `--show-prompt` prints it."""
    turns = (f"=== {turn['role']} ===\n{turn['content']}" for turn in chat_turns(messages))
    note = f"=== about {prompt_tokens(messages):,} tokens, fitted to a context of {context:,}; nothing was sent ==="
    return "\n\n".join([*turns, note])


def require_fit(runtime: Runtime, messages: Sequence[BaseMessage], max_tokens: int) -> None:
    """Refuse a prompt that the runtime would truncate."""
    if (needed := prompt_tokens(messages) + max_tokens) > runtime.context_tokens:
        raise ModelError(
            f"the prompt and reply need about {needed} tokens and the context holds {runtime.context_tokens}: "
            "raise LOGWITNESS_CONTEXT_TOKENS"
        )


def parse_reply(text: str | None, prompt: int | None, completion: int | None, *, cut: bool = False) -> Reply:
    """The reply in a model's output. `cut` is whether the output ended at its limit of tokens."""
    said = _THOUGHTS.sub("", text or "").strip()
    if not said.startswith("{") and (fenced := _FENCE.search(said)):
        said = fenced[1]
    try:
        data = json.loads(said, strict=False)
    except (ValueError, RecursionError):
        data = None
    if not isinstance(data, dict):
        fault = "was cut off at its length limit" if cut else "is not a JSON object"
        raise ModelError(f"the reply {fault}: {safe(text or '', 80)!r}")
    return Reply(data, prompt or 0, completion or 0)


def default_context(parameters: int, trained_for: int, chosen: int | None) -> int:
    """The context to ask a local runtime for, given the model's size and what the user chose."""
    # Under a billion parameters a model gains nothing from a long prompt. Above that, memory is the limit:
    # the cache for 8,192 tokens takes 1 to 3 GB, and whoever runs a 12B model has room for twice that.
    by_size = 2048 if parameters < 10**9 else 8192 if parameters < 12 * 10**9 else 16384
    return min(chosen or by_size, trained_for)
