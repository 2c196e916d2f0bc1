"""Runs the episodes of an evaluation, and adds them up."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Literal

from logwitness.domain.evidence import Model
from logwitness.evaluation.episodes import Episode, Graded, play, play_restarts
from logwitness.evaluation.intervals import Interval, of_count, of_mean, of_share
from logwitness.simulation.world import world_for
from logwitness.watch.agent import Agent
from logwitness.watch.simulated import next_start

SCORES_VERSION = 1


class Trial(Model):
    """What to play. Episode n has the seed `seed` + n."""

    scenario: str = "mixed"
    episodes: int = 10
    max_incidents: int = 5
    seed: int = 0
    agent: Literal["logwitness", "restart"] = "logwitness"


class Scores(Trial):
    """docs/watch.md describes each field. `intervals` has the 95% interval of a figure under its name."""

    version: int = SCORES_VERSION
    memory: bool
    planning: bool
    swarm: bool
    llm: str
    incidents: int
    simulated_seconds: float
    success_rate: float
    tool_accuracy: float
    false_alarms: int
    mttr: float | None
    mttr_not_obvious: float | None
    intervals: dict[str, Interval | None]
    missed: int
    incurable: int
    handed_over: int
    harmful_actions: int
    lookalikes: int
    wrong_containments: int
    repeated_alerts: int
    needless_actions: int
    false_successes: int
    fallbacks: tuple[str, ...]
    faults: tuple[Graded, ...]


def evaluate(trial: Trial, agent: Agent, progress: Callable[[str, int, int], None] | None = None) -> Scores:
    """The agent keeps its ledger from one episode to the next; each episode has a new system."""
    episodes = []
    for number in range(trial.episodes):
        world = world_for(trial.scenario, trial.seed + number, trial.max_incidents, next_start(agent.ledger))
        episodes.append(play_restarts(world) if trial.agent == "restart" else play(world, agent))
        if progress:
            progress("Episodes", number + 1, trial.episodes)
    return add_up(trial, agent, episodes)


def add_up(trial: Trial, agent: Agent, episodes: Sequence[Episode]) -> Scores:
    """Shares and times are of the faults that some action cures. With none, both shares are 1, from 0 to 1."""
    every = [fault for episode in episodes for fault in episode.faults]
    faults, incurable = [f for f in every if f.curable], [f for f in every if not f.curable]
    recovered, right = sum(f.recovered for f in faults), sum(f.right_first_time for f in faults)
    false_alarms = sum(episode.false_alarms for episode in episodes)
    times, hard = [f.seconds for f in faults], [f.seconds for f in faults if not f.obvious]
    return Scores(
        **trial.model_dump(),
        memory=agent.memory and trial.agent == "logwitness",
        planning=agent.planning and trial.agent == "logwitness",
        llm=",".join(runtime.name for runtime in agent.ladder.runtimes) or "none",
        incidents=len(every),
        simulated_seconds=sum(episode.seconds for episode in episodes),
        success_rate=round(recovered / len(faults), 4) if faults else 1.0,
        tool_accuracy=round(right / len(faults), 4) if faults else 1.0,
        false_alarms=false_alarms,
        mttr=round(fmean(times), 1) if times else None,
        mttr_not_obvious=round(fmean(hard), 1) if hard else None,
        intervals={
            "success_rate": of_share(recovered, len(faults)),
            "tool_accuracy": of_share(right, len(faults)),
            "false_alarms": of_count(false_alarms),
            "mttr": of_mean(times),
            "mttr_not_obvious": of_mean(hard),
        },
        swarm=agent.jury is not None,
        missed=sum(not fault.recovered for fault in faults),
        incurable=len(incurable),
        handed_over=sum(fault.handed_over for fault in incurable),
        harmful_actions=sum(episode.harmful_actions for episode in episodes),
        lookalikes=sum(episode.lookalikes for episode in episodes),
        wrong_containments=sum(episode.wrong_containments for episode in episodes),
        repeated_alerts=sum(max(0, fault.alerts - 1) for fault in every),
        needless_actions=sum(episode.needless_actions for episode in episodes),
        false_successes=sum(episode.false_successes for episode in episodes),
        fallbacks=tuple(dict.fromkeys(said for episode in episodes for said in episode.fallbacks)),
        faults=tuple(every),
    )
