"""One question to each tier in turn, until a reply passes its checks."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any, TypeVar

from langchain_core.messages import HumanMessage, SystemMessage

from logwitness.analysis.verify.claims.claim import RejectedError
from logwitness.domain.report import Route, Step
from logwitness.execution.llm.runtime import ModelError, Runtime, Schema, as_shown
from logwitness.nodes.state import Context

T = TypeVar("T")


@dataclass(frozen=True)
class Prompt:
    """What one tier is sent, fitted to its context."""

    instructions: str
    text: str
    schema: Schema
    reply_tokens: int


def instructions(name: str) -> str:
    """The text of a file in prompts/."""
    return files("logwitness").joinpath("prompts", f"{name}.md").read_text(encoding="utf-8").strip()


@dataclass
class Asking:
    """Gathers a node's steps, and adds what the models cost to the route."""

    node: str
    context: Context
    route: Route
    show_prompt: bool
    steps: list[Step] = field(default_factory=list)

    def ask(self, prompt_for: Callable[[int], Prompt], accept: Callable[[Mapping[str, Any], Runtime], T]) -> T | None:
        """The first reply that `accept` does not reject; it is given the reply and the model."""
        ladder = self.context.ladder
        if self.show_prompt:
            tokens = ladder.likely_context()
            shown = as_shown(_messages(prompt_for(tokens)), tokens)
            self.steps.append(Step(node=self.node, kind="prompt", detail=shown))
            return None
        for model in ladder.runtimes:
            prompt, seconds = prompt_for(model.context_tokens), self.context.settings.max_seconds
            self._spend(tier=",".join(dict.fromkeys([*filter(None, (self.route.tier or "").split(",")), model.name])))
            try:
                reply = model.complete(
                    _messages(prompt), prompt.schema, max_tokens=prompt.reply_tokens, seconds=seconds
                )
                self._spend(
                    prompt_tokens=self.route.prompt_tokens + reply.prompt_tokens,
                    completion_tokens=self.route.completion_tokens + reply.completion_tokens,
                )
                accepted = accept(reply.data, model)
            except ModelError as error:
                self.steps.append(Step(node=self.node, kind="fallback", detail=f"{model.name} failed: {error}"))
            except RejectedError as error:
                self.steps.append(Step(node=self.node, kind="rejected", detail=f"{model.name}: {error}"))
                left_out = f"the reply of {model.name} failed a check, and was left out"
                self.steps.append(Step(node=self.node, kind="fallback", detail=left_out))
            else:
                self.steps.append(Step(node=self.node, detail=f"{model.name} answered"))
                return accepted
        if ladder.trouble:
            self.steps.append(Step(node=self.node, kind="fallback", detail=f"no model was asked: {ladder.trouble}"))
        return None

    def _spend(self, **cost: str | int) -> None:
        self.route = self.route.model_copy(update=cost)


def prose_in(reply: Mapping[str, Any], most_characters: int) -> str:
    """A reply's `answer`, without a last sentence that the length limit cut short."""
    if not isinstance(text := reply.get("answer"), str) or not text.strip():
        raise ModelError("the reply holds no answer")
    if len(text) < most_characters - 1:
        return text.strip()
    whole, stop, rest = text[:most_characters].rpartition(". ")
    return whole + "." if stop else rest + "…"


def _messages(prompt: Prompt) -> list[SystemMessage | HumanMessage]:
    return [SystemMessage(prompt.instructions), HumanMessage(prompt.text)]
