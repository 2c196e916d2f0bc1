"""One tier's investigation: its conversation, and the budgets that end it."""

import json
import time
from collections.abc import Callable
from dataclasses import replace

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolCall, ToolMessage
from pydantic import ValidationError

from logwitness.analysis.phrases import counted
from logwitness.analysis.redaction import safe
from logwitness.analysis.verify.claims.claim import Claim
from logwitness.analysis.verify.claims.standing import Standing
from logwitness.config import Settings
from logwitness.domain.draft import Draft
from logwitness.errors import InputError
from logwitness.execution.llm.runtime import ModelError, Reply, Runtime, Schema, prompt_tokens
from logwitness.nodes.agent.actions import Call, read_turn, turn_schema
from logwitness.nodes.agent.briefing import briefing, prompt
from logwitness.nodes.agent.choice import REPLY_TOKENS, Choice
from logwitness.nodes.agent.room import BRIEF_BELOW, room_for
from logwitness.nodes.agent.tools import Toolbox
from logwitness.nodes.agent.view import View

# A model that repeats itself this often is in a loop, and is made to conclude.
MOST_REPEATS = 2
# It is also made to conclude when the budget holds fewer than this many turns like the last.
TURNS_IN_HAND = 2.5
_BRIEF_TOOLS = ("search", "context", "count")
_OPENING = 2


def opening(
    standing: Standing, rules: Draft, settings: Settings, context: int, *, capable: bool
) -> tuple[View, Choice | None, list[BaseMessage]]:
    """How an investigation begins. Asked why, a small model gets one choice in place of the loop."""
    if capable or not standing.case.subject.asks_why:
        view = View(standing, room_for(context, settings.max_steps))
        return view, None, briefing(view, rules)
    room = room_for(min(context, BRIEF_BELOW - 1), 1)
    view = View(
        standing, replace(room, line_characters=min(300, context // 12), reply_tokens=REPLY_TOKENS, rejections=1)
    )
    choice = Choice(view)
    return view, choice, choice.messages


class Inquiry:
    """Holds the messages between turns. The graph decides what happens next."""

    def __init__(
        self,
        model: Runtime,
        standing: Standing,
        rules: Draft,
        settings: Settings,
        progress: Callable[[str, int, int], None] | None = None,
    ) -> None:
        self.model, self.standing, self.rules, self._settings = model, standing, rules, settings
        self._view, self._choice, self.messages = opening(
            standing, rules, settings, model.context_tokens, capable=model.capable
        )
        self._room = self._view.room
        self.toolbox = Toolbox(self._view, settings, progress)
        self.call: Call | None = None
        self.claim: Claim | None = None
        self.prompt_tokens = self.completion_tokens = self.turns = self.forgotten = 0
        self._deadline = time.monotonic() + settings.max_seconds
        self._last_seconds = 0.0
        self._calls: set[str] = set()
        self._rejected: list[Claim] = []
        self._repeats = 0

    @property
    def over(self) -> str | None:
        """Why it may not take another turn, if there is a reason."""
        if len(self._rejected) > len(set(self._rejected)):
            return "it repeated a rejected claim"
        if len(self._rejected) >= self._room.rejections:
            return f"the checks refused {counted(len(self._rejected), 'claim')}"
        if self.turns >= self._room.steps:
            return f"it used all {self._room.steps} of its steps"
        if time.monotonic() >= self._deadline:
            return f"it used its {self._settings.max_seconds} s (LOGWITNESS_MAX_SECONDS)"
        if self._turns_of_tokens() < 1:
            return f"another turn would pass {self._settings.max_tokens:,} tokens (LOGWITNESS_MAX_TOKENS)"
        return None

    def _turns_of_tokens(self) -> float:
        left = self._settings.max_tokens - self.prompt_tokens - self.completion_tokens
        return left / min(self.model.context_tokens, prompt_tokens(self.messages) + self._room.reply_tokens)

    def think(self) -> str:
        """Take one turn, leaving the action in `call` or `claim`, and return the thought. Raises `ModelError`."""
        if self._choice:
            self.claim = self._choice.read(self._complete(self._choice.schema).data)
            return ""
        started = time.monotonic()
        must_end = (
            self.turns + 1 >= self._room.steps
            or self._repeats >= MOST_REPEATS
            or self._turns_of_tokens() < TURNS_IN_HAND
            or self._deadline - started < TURNS_IN_HAND * self._last_seconds
        )
        tools = {
            name: tool for name, tool in self.toolbox.tools.items() if name in _BRIEF_TOOLS or not self._room.brief
        }
        if must_end:
            tools = {}
        left = min(self._room.steps - self.turns, int(self._turns_of_tokens()))
        self.messages.append(HumanMessage(prompt("last-turn") if must_end else prompt("turns").format(turns=left)))
        self._forget_what_does_not_fit()
        fact = not self.standing.case.subject.asks_why
        reply = self._complete(turn_schema(self._room, tools, list(self.standing.shown), fact=fact))
        self._last_seconds = time.monotonic() - started
        thought, action = read_turn(reply.data, self._room, self.toolbox.tools)
        if must_end and isinstance(action, Call):
            raise ModelError("it called a tool when it had to conclude")
        calls = [self._tool_call(action)] if isinstance(action, Call) else []
        self.messages.append(AIMessage(json.dumps(reply.data, ensure_ascii=False), tool_calls=calls))
        self.call, self.claim = (action, None) if isinstance(action, Call) else (None, action)
        return thought

    def _complete(self, schema: Schema) -> Reply:
        self.turns += 1
        seconds = max(1.0, self._deadline - time.monotonic())
        reply = self.model.complete(self.messages, schema, max_tokens=self._room.reply_tokens, seconds=seconds)
        self.prompt_tokens += reply.prompt_tokens
        self.completion_tokens += reply.completion_tokens
        return reply

    def _tool_call(self, call: Call) -> ToolCall:
        return ToolCall(name=call.tool, args=call.arguments, id=f"call-{self.turns}", type="tool_call")

    def _forget_what_does_not_fit(self) -> None:
        """Drop the oldest exchanges, never the instructions or the case."""
        room = self.model.context_tokens - self._room.reply_tokens
        while prompt_tokens(self.messages) > room and len(self.messages) > _OPENING + 2:
            self.forgotten += isinstance(self.messages.pop(_OPENING), AIMessage)

    def act(self, call: Call) -> str:
        """Run a tool, and return what the model is told."""
        key = json.dumps([call.tool, call.arguments], sort_keys=True).lower()
        if key in self._calls:
            self._repeats += 1
            result = prompt("repeat")
        else:
            self._calls.add(key)
            try:
                result = self.toolbox.tools[call.tool].invoke(self._tool_call(call)).text
            except InputError as error:
                result = f"Not run: {error}."
            except ValidationError as error:
                result = f"Not run: {safe(str(error.errors()[0]['loc'][0]), 40)} is missing or wrong."
        self.messages.append(ToolMessage(f"<logs>\n{result}\n</logs>", tool_call_id=f"call-{self.turns}"))
        self.call = None
        return result

    def reject(self, claim: Claim, reason: str) -> None:
        """Tell the model which check its claim failed."""
        self._rejected.append(claim)
        self.messages.append(HumanMessage(prompt("rejected").format(reason=reason)))
        self.claim = None
