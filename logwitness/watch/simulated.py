"""The simulator as a feed and as a system to repair. Only log text passes from it to the agent."""

import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from logwitness.domain.action import Action, Change
from logwitness.remediation.executor import RefusedError
from logwitness.remediation.policy import Policy
from logwitness.simulation.lines import Line, as_files
from logwitness.simulation.world import World, healthy_lines
from logwitness.sources.logfile import LogFile
from logwitness.watch.feed import Chunk, Cutter

# Nothing real is at stake, and faults come far more often than in life.
SIMULATED_POLICY = Policy("auto", allow=("*",), per_hour=1000, cool_down=60.0)


class SimulatedFeed:
    """Each poll is one step of the world, after `tick` real seconds. It ends when `until` says so."""

    def __init__(self, world: World, tick: float = 0.0, until: Callable[[], bool] = lambda: False) -> None:
        self._world, self._tick, self._until = world, tick, until
        self._cutters: dict[str, Cutter] = {}

    def now(self) -> datetime:
        return self._world.now.replace(tzinfo=UTC)

    def poll(self) -> list[Chunk] | None:
        if self._until():
            return None
        time.sleep(self._tick)
        return _cut(self._world.step(), self._cutters)


def healthy_chunks(seed: int) -> list[Chunk]:
    """The logs of the half hour before a run."""
    return _cut(healthy_lines(seed), {})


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
