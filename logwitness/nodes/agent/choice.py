"""A small model's one question: which of the ranked candidates is the cause, if any is."""

from collections.abc import Mapping
from typing import Any

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage

from logwitness.analysis.redaction import safe
from logwitness.analysis.verify.claims.claim import Claim
from logwitness.domain.report import Verdict
from logwitness.execution.llm.runtime import ModelError, Schema, record
from logwitness.nodes.agent.briefing import coverage, prompt
from logwitness.nodes.agent.view import View

REPLY_TOKENS = 40
_MOST_CANDIDATES = 5
_OTHERS: dict[str, Verdict] = {"not_logged": "insufficient_evidence", "nothing_wrong": "no_anomaly"}


class Choice:
    """The candidates are in the order of time and have no probabilities, so that the choice is the model's own."""

    def __init__(self, view: View) -> None:
        standing, trouble = view.standing, view.standing.ranking.trouble
        ranked = standing.leading(_MOST_CANDIDATES)
        self._ids = {standing.id_of(one): one for one in standing.ranking.scene.candidates if one in ranked}
        seen = [f"Symptom: {view.gist(trouble.symptom)}"] if trouble.members and trouble.symptom else []
        lines = [*seen, "Candidates:", *(f"{id} {view.gist(one)}" for id, one in self._ids.items())]
        question = f"Question: {safe(standing.case.question, 2 * view.room.line_characters)}"
        parts = [*coverage(standing), "<logs>", *lines, "</logs>", question]
        self.messages: list[BaseMessage] = [SystemMessage(prompt("choice")), HumanMessage("\n".join(parts))]
        self.schema: Schema = record(choice={"type": "string", "enum": [*self._ids, *_OTHERS]})

    def read(self, reply: Mapping[str, Any]) -> Claim:
        """Raises `ModelError` if a server let the model leave the schema."""
        choice = str(reply.get("choice"))
        if choice in self._ids:
            return Claim("diagnosed", cause=choice)
        if choice not in _OTHERS:
            raise ModelError(f"the reply chooses {safe(choice, 40)!r}, which was not offered")
        return Claim(_OTHERS[choice])
