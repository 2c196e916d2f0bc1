"""The players that logwitness is compared with: one that guesses, and a plain language model."""

import json
from dataclasses import replace
from importlib.resources import files
from random import Random
from typing import Any, get_args

from pydantic import ValidationError

from logwitness.config import Settings
from logwitness.domain.report import IncidentType, Severity
from logwitness.errors import InputError
from logwitness.execution.llm.ladder import Ladder
from logwitness.execution.llm.runtime import ModelError, Schema, prompt_tokens, record, text_field
from logwitness.simulation.lines import LineClass
from logwitness.triage.tasks import ActionType, Move, Sight

_REPLY_TOKENS, _SECONDS = 700, 180.0


class Guesser:
    """Any valid move, at random."""

    def __init__(self, seed: int) -> None:
        self._random = Random(seed)

    def move(self, sight: Sight) -> Move:
        random = self._random
        indices = random.sample(range(len(sight.log_entries)), random.randint(1, 5))
        words = " ".join(random.choice(sight.log_entries).message.split()[:8])
        return Move(
            action_type=random.choices(get_args(ActionType), (8, 2, 2, 2, 2, 1))[0],
            target_log_indices=indices,
            correlated_indices=indices,
            classification=random.choice(get_args(LineClass)),
            incident_type=random.choice(get_args(IncidentType)),
            severity=random.choice(get_args(Severity)),
            recommendation=words,
            report=words,
        )


class PlainModel:
    """One call for each move: the logs, the task and its moves so far, with no tools and no checks."""

    def __init__(self, settings: Settings) -> None:
        if not (settings.triage_url and settings.triage_model):
            raise InputError("the llm agent needs API_BASE_URL and MODEL_NAME, and HF_TOKEN if the server wants a key")
        endpoint = replace(settings, openai_base_url=settings.triage_url, openai_api_key=settings.triage_key)
        self._ladder = Ladder(f"openai:{settings.triage_model}", endpoint)
        self._ladder.check()
        self._played: list[str] = []

    def move(self, sight: Sight) -> Move:
        """Raises `ModelError` if the reply is no valid move."""
        from langchain_core.messages import HumanMessage, SystemMessage

        if sight.previous_action_result is None:
            self._played = []
        elif self._played:
            self._played[-1] += f" ({sight.previous_action_result})"
        lines = [f"{n} {e.timestamp[11:19]} {e.source} {e.level} {e.message}" for n, e in enumerate(sight.log_entries)]
        rules = files("logwitness").joinpath("prompts/triage.md").read_text(encoding="utf-8")
        runtime = self._ladder.runtimes[0]
        # In a small context, the oldest moves make room.
        for first in range(len(self._played) + 1):
            moves = ["Your moves so far:", *self._played[first:], f"{sight.remaining_steps} are left."]
            messages = [SystemMessage(rules), HumanMessage("\n".join([sight.task_description, *lines, *moves]))]
            if prompt_tokens(messages) + _REPLY_TOKENS <= runtime.context_tokens:
                break
        reply = runtime.complete(messages, _schema(len(lines)), max_tokens=_REPLY_TOKENS, seconds=_SECONDS)
        try:
            move = Move.model_validate(reply.data.get("move"))
        except ValidationError as error:
            raise ModelError(f"the reply is no valid move: {error.errors()[0]['msg']}") from error
        self._played.append(json.dumps(move.model_dump(exclude_none=True))[:160])
        return move

    def close(self) -> None:
        self._ladder.close()


def _schema(lines: int) -> Schema:
    def one_of(*values: Any) -> Schema:
        return {"type": "string", "enum": list(values)}

    indices = {"type": "array", "items": {"type": "integer", "enum": list(range(lines))}, "minItems": 1, "maxItems": 12}
    moves = [
        record(
            action_type=one_of("classify_log"), target_log_indices=indices, classification=one_of(*get_args(LineClass))
        ),
        record(
            action_type=one_of("detect_incident"),
            correlated_indices=indices,
            incident_type=one_of(*get_args(IncidentType)),
        ),
        record(action_type=one_of("assign_severity"), target_log_indices=indices, severity=one_of(*get_args(Severity))),
        record(action_type=one_of("correlate_logs"), correlated_indices=indices),
        record(action_type=one_of("recommend_action"), recommendation={**text_field(300), "minLength": 1}),
        record(action_type=one_of("submit_report"), report={**text_field(1200), "minLength": 1}),
    ]
    return record(move={"anyOf": moves})
