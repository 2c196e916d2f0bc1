"""One tier's investigation: its conversation, and the budgets that end it."""

import json
import time
from collections.abc import Callable

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolCall, ToolMessage
from pydantic import ValidationError

from logwitness.analysis.redaction import safe
from logwitness.analysis.verify.claims.claim import Claim
from logwitness.analysis.verify.claims.standing import Standing
from logwitness.config import Settings
from logwitness.domain.draft import Draft
from logwitness.errors import InputError
from logwitness.execution.llm.runtime import ModelError, Runtime, prompt_tokens
from logwitness.nodes.agent.actions import Call, read_turn, turn_schema
from logwitness.nodes.agent.briefing import briefing, prompt
from logwitness.nodes.agent.room import room_for
from logwitness.nodes.agent.tools import Toolbox
from logwitness.nodes.agent.view import View

# A model that repeats itself this often is in a loop, and is made to conclude.
MOST_REPEATS = 2
# It is also made to conclude when the budget holds fewer than this many turns like the last.
TURNS_IN_HAND = 2.5
_BRIEF_TOOLS = ("search", "context", "count")
_OPENING = 2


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
        self._room = room_for(model.context_tokens, settings.max_steps)
        self._view = View(standing, self._room)
        self.toolbox = Toolbox(self._view, settings, progress)
        self.messages: list[BaseMessage] = briefing(self._view, rules)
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
            return f"{len(self._rejected)} of its claims were rejected"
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
            self.messages.append(HumanMessage(prompt("last-turn")))
        self._forget_what_does_not_fit()
        schema = turn_schema(self._room, tools, list(self._view.ids), fact=not self.standing.case.subject.asks_why)
        self.turns += 1
        reply = self.model.complete(
            self.messages, schema, max_tokens=self._room.reply_tokens, seconds=max(1.0, self._deadline - started)
        )
        self._last_seconds = time.monotonic() - started
        self.prompt_tokens += reply.prompt_tokens
        self.completion_tokens += reply.completion_tokens
        thought, action = read_turn(reply.data, self._room, self.toolbox.tools)
        if must_end and isinstance(action, Call):
            raise ModelError("it called a tool when it had to conclude")
        calls = [self._tool_call(action)] if isinstance(action, Call) else []
        self.messages.append(AIMessage(json.dumps(reply.data, ensure_ascii=False), tool_calls=calls))
        self.call, self.claim = (action, None) if isinstance(action, Call) else (None, action)
        return thought

    def _tool_call(self, call: Call) -> ToolCall:
        return ToolCall(name=call.tool, args=call.arguments, id=f"call-{self.turns}", type="tool_call")

    def _forget_what_does_not_fit(self) -> None:
        """Drop the oldest exchanges, never the instructions or the case."""
        room = self.model.context_tokens - self._room.reply_tokens
        while prompt_tokens(self.messages) > room and len(self.messages) > _OPENING + 1:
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
