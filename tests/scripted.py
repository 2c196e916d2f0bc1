"""A model that follows a script, for unit tests of the loop and its checks."""

import re
from dataclasses import replace

from logwitness.analysis.rank.model import Bars
from logwitness.analysis.rank.ranking import rank
from logwitness.app import answer
from logwitness.config import load_settings
from logwitness.domain.request import DEFAULT_THRESHOLD, Request
from logwitness.execution.llm.ladder import Ladder
from logwitness.execution.llm.runtime import ModelError, Reply, chat_turns

_FILTERS = {"text": "", "service": "", "level": "any", "since": "", "until": ""}
_BLANK = {
    "search": _FILTERS,
    "count": _FILTERS,
    "grep": {"service": "", "since": "", "until": ""},
    "query": {"where": "", "measure": "count", "of": "", "group": "", "order": "", "since": "", "until": ""},
}


class Scripted:
    """A turn is an action or a choice. In it, `@words` stands for the id of the first line shown with them."""

    def __init__(self, *turns, name="scripted", context_tokens=100_000, capable=True):
        self.capable, self.schemas = capable, []
        self.name, self.context_tokens, self._turns, self.prompts = name, context_tokens, list(turns), []

    def complete(self, messages, schema, *, max_tokens, seconds):
        self.prompts.append("\n".join(turn["content"] for turn in chat_turns(messages)))
        self.schemas.append(schema)
        if not self._turns:
            raise ModelError("the script has ended")
        action = self._turns.pop(0)
        filled = {key: self._fill(value) for key, value in action.items()}
        if "choice" in filled:
            return Reply(filled, 100, 10)
        return Reply({"thought": "next", "action": _BLANK.get(action["tool"], {}) | filled}, 100, 10)

    def _fill(self, value):
        if isinstance(value, list):
            return [self._fill(item) for item in value]
        if not isinstance(value, str) or not value.startswith("@"):
            return value
        found = re.search(rf"^(E\d+) .*{re.escape(value[1:])}", self.prompts[-1], re.MULTILINE)
        assert found, f"{value} was never shown"
        return found[1]

    def close(self):
        pass


def ask(models, query="what went wrong?", classifier="none", llm="auto", threshold=DEFAULT_THRESHOLD, **inputs):
    """The report, with these models as the tiers."""
    compare = inputs.get("compare") and tuple(map(str, inputs["compare"]))
    current = (str(inputs["current_logs"]),) if "current_logs" in inputs else ()
    request = Request(
        query, compare, current, classifier=classifier, mode=inputs.get("mode", "react"), llm=llm, threshold=threshold
    )
    return answer(request, load_settings(), ladder=Ladder.of(*models))


def blame(cause, effects=(), explanation=""):
    return {"tool": "diagnose", "cause": cause, "effects": list(effects), "explanation": explanation}


def rank_as(monkeypatch, causes, not_logged=0.0, nothing_wrong=0.0):
    """Fix the ranker's answer. `causes` names candidates by some of their words, the likeliest first."""

    def fixed(scene, ranker):
        ranking = rank(scene, ranker)
        given = {next(one for one in scene.candidates if words in one.text): p for words, p in causes.items()}
        given |= {one: 0.0 for one in scene.candidates if one not in given}
        bars = Bars(blame=0.7, high=0.99, all_clear=0.7)
        return replace(ranking, causes=given, not_logged=not_logged, nothing_wrong=nothing_wrong, bars=bars)

    monkeypatch.setattr("logwitness.nodes.retrieve.rank", fixed)


def refusals(report):
    """The name of each check that refused something."""
    return [re.search(r"\[(\w+)\] ", step.detail)[1] for step in report.steps if step.kind == "rejected"]
