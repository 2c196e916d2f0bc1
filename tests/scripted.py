"""A model that follows a script, for unit tests of the loop and its checks."""

import re

from logwitness.app import answer
from logwitness.config import load_settings
from logwitness.domain.request import Request
from logwitness.execution.llm.ladder import Ladder
from logwitness.execution.llm.runtime import ModelError, Reply, chat_turns

_BLANK = {
    "search": {"text": "", "service": "", "level": "any", "since": "", "until": ""},
    "count": {"text": "", "service": "", "level": "any", "since": "", "until": ""},
}


class Scripted:
    """Each turn is an action. In it, `@words` stands for the id of the first line shown that has those words."""

    def __init__(self, *turns, name="scripted", context_tokens=100_000, capable=True):
        self.capable = capable
        self.name, self.context_tokens, self._turns, self.prompts = name, context_tokens, list(turns), []

    def complete(self, messages, schema, *, max_tokens, seconds):
        self.prompts.append("\n".join(turn["content"] for turn in chat_turns(messages)))
        if not self._turns:
            raise ModelError("the script has ended")
        action = self._turns.pop(0)
        filled = {key: self._fill(value) for key, value in action.items()}
        return Reply({"thought": "next", "action": _BLANK.get(action["tool"], {}) | filled}, 100, 10)

    def _fill(self, value):
        if isinstance(value, list):
            return [self._fill(item) for item in value]
        if not value.startswith("@"):
            return value
        found = re.search(rf"^(E\d+) .*{re.escape(value[1:])}", self.prompts[-1], re.MULTILINE)
        assert found, f"{value} was never shown"
        return found[1]

    def close(self):
        pass


def ask(models, query="what went wrong?", classifier="none", **inputs):
    """The report, with these models as the tiers."""
    compare = inputs.get("compare") and tuple(map(str, inputs["compare"]))
    current = (str(inputs["current_logs"]),) if "current_logs" in inputs else ()
    request = Request(query, compare, current, classifier=classifier, mode=inputs.get("mode", "react"))
    return answer(request, load_settings(), ladder=Ladder.of(*models))


def blame(cause, effects, explanation, about_rules=""):
    return {
        "tool": "diagnose",
        "cause": cause,
        "effects": effects,
        "explanation": explanation,
        "about_rules": about_rules,
    }
