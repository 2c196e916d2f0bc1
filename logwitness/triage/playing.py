"""Plays episodes with any agent, and adds up the scores."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Protocol

from logwitness.domain.evidence import Model
from logwitness.errors import InputError
from logwitness.execution.llm.runtime import ModelError
from logwitness.simulation.excerpts import Families
from logwitness.triage.episode import Episode
from logwitness.triage.tasks import Move, Sight, Task


class Player(Protocol):
    """It sees observations only. An episode's first has no `previous_action_result`."""

    def move(self, sight: Sight) -> Move:
        """The next action."""


class Results(Model):
    """`failures` has the reason for each episode that ended early, since its agent gave no valid move."""

    version: int = 1
    agent: str
    episodes: int
    seed: int
    families: Families
    scores: dict[str, float]
    lowest: dict[str, float]
    failures: tuple[str, ...]


def play(episode: Episode, player: Player) -> str | None:
    """To the end. Returns the reason if the agent broke off; what it had earned by then stands."""
    try:
        while not episode.done:
            episode.play(player.move(episode.sight()))
    except (ModelError, InputError) as error:
        return str(error)
    return None


def tournament(
    name: str,
    player: Player,
    tasks: Sequence[Task],
    seeds: range,
    families: Families,
    progress: Callable[[str, int, int], None],
) -> Results:
    """Each task on each seed."""
    scores: dict[str, list[float]] = {task.name: [] for task in tasks}
    failures = []
    for task in tasks:
        for seed in seeds:
            if reason := play(episode := Episode(task, seed, families), player):
                failures.append(f"{task.name}, seed {seed}: {reason}")
            scores[task.name].append(episode.score)
            progress(task.name, len(scores[task.name]), len(seeds))
    return Results(
        agent=name,
        episodes=len(seeds),
        seed=seeds.start,
        families=families,
        scores={task: round(fmean(all_of), 4) for task, all_of in scores.items()},
        lowest={task: min(all_of) for task, all_of in scores.items()},
        failures=tuple(failures),
    )
