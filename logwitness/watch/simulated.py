"""The simulator as a feed and as a system to repair. Only log text passes from it to the agent."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from logwitness.analysis.scan.logset import LogSet
from logwitness.domain.action import Action, Change
from logwitness.memory.ledger import Ledger
from logwitness.remediation.executor import RefusedError
from logwitness.remediation.policy import Policy
from logwitness.simulation.lines import Line, as_files
from logwitness.simulation.world import START, World, healthy_lines
from logwitness.sources.inputs.logfile import LogFile
from logwitness.sources.reading import ReadOptions
from logwitness.watch.agent import Agent
from logwitness.watch.cases import Baseline, scan_chunks
from logwitness.watch.events import Event
from logwitness.watch.feed import Chunk, Cutter
from logwitness.watch.loop import Watch, WatchOptions

# Nothing real is at stake, and faults come far more often than in life.
SIMULATED_POLICY = Policy("auto", allow=("*",), per_hour=1000, cool_down=60.0)


@contextmanager
def watch_world(
    world: World, agent: Agent, options: WatchOptions, tell: Callable[[Event], None], tick: float = 0.0
) -> Iterator[Watch]:
    """A watch over a world, with the half hour before it as the baseline."""
    with healthy_logs(world) as healthy:
        options = replace(options, baseline=Baseline(healthy, ("the simulator's healthy half hour",)))
        # A real Prometheus knows nothing of this world, or of its clock.
        agent = replace(agent, request=replace(agent.request, metrics=("none",)))
        yield Watch(SimulatedFeed(world, tick), SimulatedSystem(world), agent, options, tell)


def healthy_logs(world: World) -> LogSet:
    """The half hour before a world's present. The caller closes it."""
    return scan_chunks(_cut(healthy_lines(world.seed, world.now), {}), ReadOptions())


def next_start(ledger: Ledger) -> datetime:
    """The morning after the ledger's last simulated incident, so that the virtual clock never runs backwards."""
    times = [one.time.replace(tzinfo=None) for one in ledger.incidents() if one.scope == SimulatedSystem.scope]
    return START + timedelta(days=(max(times) - START).days + 2) if times else START


class SimulatedFeed:
    """Each poll is one step of the world, after `tick` real seconds. It ends when the world's story has."""

    def __init__(self, world: World, tick: float = 0.0) -> None:
        self._world, self._tick = world, tick
        self._cutters: dict[str, Cutter] = {}

    def now(self) -> datetime:
        return self._world.now.replace(tzinfo=UTC)

    def poll(self) -> list[Chunk] | None:
        if self._world.is_over:
            return None
        time.sleep(self._tick)
        return _cut(self._world.step(), self._cutters)


def _cut(lines: Sequence[Line], cutters: dict[str, Cutter]) -> list[Chunk]:
    chunks = []
    for name, data in as_files(lines).items():
        file = LogFile(name, name, name.partition(".")[0], 0, recheckable=False)
        chunks += cutters.setdefault(name, Cutter(file)).cut(data)
    return chunks


class SimulatedSystem:
    """The executor for a `World`."""

    scope = "simulator"

    def __init__(self, world: World) -> None:
        self._world = world

    def prepare(self, action: Action, target: str) -> Change:
        if not self._world.knows(action, target):
            raise RefusedError(f"the simulated system has nothing called {target}")
        return Change(action=action, target=target, summary=f"{action} {target} in the simulator")

    def apply(self, change: Change) -> None:
        self._world.act(change.action, change.target)

    def undo(self, change: Change) -> str:
        if change.action != "block_ip":
            raise RefusedError("in the simulator only a block can be lifted")
        self._world.blocked.discard(change.target)
        return f"{change.target} may connect again"
