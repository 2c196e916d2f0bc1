"""Plays one episode, and grades it by the simulator's own record. The agent's word counts for nothing."""

from dataclasses import dataclass, field
from datetime import datetime

from logwitness.domain.evidence import Model
from logwitness.evaluation.restarts import restart_on_errors
from logwitness.remediation.jury import CONTAINMENTS
from logwitness.simulation.world import Fault, World
from logwitness.watch.agent import Agent
from logwitness.watch.events import Event, Raised, Reported
from logwitness.watch.loop import WatchOptions
from logwitness.watch.simulated import watch_world


class Graded(Model):
    """One fault. `seconds` runs from its start to its end, whether the agent cured it or a person had to."""

    seed: int
    family: str
    obvious: bool
    alerts: int
    actions: tuple[str, ...]
    recovered: bool
    seconds: float
    curable: bool = True

    @property
    def right_first_time(self) -> bool:
        """Whether the first action cured it."""
        return self.recovered and len(self.actions) == 1

    @property
    def handed_over(self) -> bool:
        """Whether a person was told, and nothing was touched."""
        return self.alerts > 0 and not self.actions


@dataclass(frozen=True)
class Episode:
    """Its faults, and what the agent did when there was none."""

    faults: tuple[Graded, ...]
    false_alarms: int
    needless_actions: int
    false_successes: int
    seconds: float
    lookalikes: int
    wrong_containments: int
    harmful_actions: int
    fallbacks: tuple[str, ...] = ()


@dataclass
class _Witness:
    """Notes which fault, if any, was going on when the agent spoke."""

    world: World
    alerts: list[int | None] = field(default_factory=list)
    false_successes: int = 0
    fallbacks: dict[str, None] = field(default_factory=dict)

    def note_alert(self) -> None:
        self.alerts.append(self.world.fault.number if self.world.fault else None)

    def __call__(self, event: Event) -> None:
        if isinstance(event, Raised):
            self.note_alert()
        elif isinstance(event, Reported):
            report = event.report
            self.fallbacks |= dict.fromkeys(step.detail for step in report.steps if step.kind == "fallback")
            if report.outcome and report.outcome.status == "success":
                self.false_successes += not self.world.deeds[-1].cured


def play(world: World, agent: Agent) -> Episode:
    """Watch the world to its end."""
    began, witness = world.now, _Witness(world)
    with watch_world(world, agent, WatchOptions(), witness) as watch:
        watch.run()
    return _episode(world, witness, began)


def play_restarts(world: World) -> Episode:
    """The same, for the baseline that restarts whatever logged the error."""
    began, witness = world.now, _Witness(world)
    restart_on_errors(world, witness.note_alert)
    return _episode(world, witness, began)


def _episode(world: World, witness: _Witness, began: datetime) -> Episode:
    harmless = {None, *(fault.number for fault in world.faults if fault.harmless)}
    needless = [deed for deed in world.deeds if deed.fault in harmless]
    return Episode(
        faults=tuple(_grade(fault, world, witness) for fault in world.faults if not fault.harmless),
        false_alarms=sum(number in harmless for number in witness.alerts),
        needless_actions=len(needless),
        lookalikes=len(harmless) - 1,
        wrong_containments=sum(deed.action in CONTAINMENTS for deed in needless),
        harmful_actions=sum(deed.harmed for deed in world.deeds),
        false_successes=witness.false_successes,
        seconds=(world.now - began).total_seconds(),
        fallbacks=tuple(witness.fallbacks),
    )


def _grade(fault: Fault, world: World, witness: _Witness) -> Graded:
    return Graded(
        seed=world.seed,
        family=fault.family.name,
        obvious=fault.family.obvious,
        alerts=witness.alerts.count(fault.number),
        actions=tuple(f"{deed.action} {deed.target}" for deed in world.deeds if deed.fault == fault.number),
        recovered=fault.cured,
        curable=bool(fault.family.cures),
        seconds=round(((fault.ended or world.now) - fault.began).total_seconds(), 1),
    )
