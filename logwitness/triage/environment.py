"""The episode behind OpenEnv's own interface."""

import secrets
from typing import Any

from openenv.core.env_server.interfaces import Environment
from openenv.core.env_server.types import Action, EnvironmentMetadata, Observation, State

from logwitness import __version__
from logwitness.errors import InputError
from logwitness.triage.episode import Episode
from logwitness.triage.tasks import Move, Sight, task_named


class TriageAction(Move, Action):  # type: ignore[misc]
    """One action. Its type decides which of the other fields it needs."""


class TriageObservation(Sight, Observation):  # type: ignore[misc]
    """The logs and the task. It never holds the truth."""


class TriageState(State):  # type: ignore[misc]
    """Where an episode stands. The seed is left out, since it would give the truth away."""

    task: str | None = None
    done: bool = False
    total_reward: float = 0.0
    # Only once it is over: the reward that could be had tells something of the lines' classes.
    score: float | None = None


class TriageEnvironment(Environment):  # type: ignore[misc]
    """One client's episodes, one after the other."""

    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self, default_task: str) -> None:
        super().__init__()
        self._default_task = default_task
        self._episode: Episode | None = None
        self._id: str | None = None

    def reset(
        self, seed: int | None = None, episode_id: str | None = None, task: str | None = None, **_: Any
    ) -> TriageObservation:
        self._episode = Episode(
            task_named(str(task or self._default_task)), secrets.randbits(48) if seed is None else seed
        )
        self._id = episode_id or secrets.token_hex(12)
        return self._observe(self._episode, None)

    def step(self, action: TriageAction, timeout_s: float | None = None, **_: Any) -> TriageObservation:
        if self._episode is None:
            raise InputError("there is no episode yet: reset first")
        return self._observe(self._episode, self._episode.play(action))

    @property
    def state(self) -> TriageState:
        if (episode := self._episode) is None:
            return TriageState()
        facts = {"episode_id": self._id, "step_count": episode.steps, "task": episode.task.name, "done": episode.done}
        return TriageState(
            **facts, total_reward=round(episode.earned, 4), score=episode.score if episode.done else None
        )

    def get_metadata(self) -> EnvironmentMetadata:
        description = "Classify log lines, find the incidents in them, and report."
        return EnvironmentMetadata(name="logwitness-triage", description=description, version=__version__)

    def _observe(self, episode: Episode, reward: float | None) -> TriageObservation:
        metadata = {"episode_id": self._id} | ({"score": episode.score} if episode.done else {})
        return TriageObservation(**dict(episode.sight()), reward=reward, done=episode.done, metadata=metadata)
