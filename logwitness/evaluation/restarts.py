"""The baseline for repairs: restart whatever logged the error. It has the monitor of `watch`, and no diagnosis."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from logwitness.analysis.scan.logset import LogSet
from logwitness.remediation.executor import ExecutionError, Executor, RefusedError
from logwitness.simulation.world import World
from logwitness.sources.catalogue import load_catalogue
from logwitness.sources.reading import ReadOptions
from logwitness.watch.counting import Counter
from logwitness.watch.feed import Feed
from logwitness.watch.kinds import Kinds
from logwitness.watch.monitor import DEFAULT_LIMITS, Monitor
from logwitness.watch.roster import HEARING, Roster
from logwitness.watch.simulated import SimulatedFeed, SimulatedSystem, healthy_logs
from logwitness.watch.usual import learn

# A restart is given this long to work. After as long with no error, the incident is over.
_PATIENCE = timedelta(seconds=20)


def restart_on_errors(world: World, alert: Callable[[], None]) -> None:
    """The baseline in a simulated world."""
    with healthy_logs(world) as healthy:
        Restarter(healthy, SimulatedSystem(world), _PATIENCE).run(SimulatedFeed(world), alert)


class Restarter:
    """The service that complained first is restarted and, while errors go on, each of the others once.

    With a supervisor's roster it waits to hear of it as `watch` does, and while programs are down restarts only those.
    """

    def __init__(self, healthy: LogSet, executor: Executor, patience: timedelta) -> None:
        kinds = Kinds(load_catalogue())
        self._monitor = Monitor(kinds, learn(healthy, kinds, healthy=True), DEFAULT_LIMITS)
        self._executor, self._patience = executor, patience

    def run(self, feed: Feed, alert: Callable[[], None], roster: Roster | None = None) -> None:
        """Until the feed ends."""
        counter = Counter(ReadOptions(), DEFAULT_LIMITS)
        tried: dict[str, bool] = {}
        began = heard = acted = datetime.min.replace(tzinfo=UTC)
        while (chunks := feed.poll()) is not None:
            now = feed.now()
            errors = [one.service for one in self._monitor.add(counter.count(chunks), now) if one.example]
            down = [one.service for one in roster.poll(now)] if roster else []
            if not errors and not down:
                continue
            if now - heard > _PATIENCE:
                tried, began = {}, now
                alert()
            heard = now
            for name in (*down, *errors):
                tried.setdefault(name, False)
            if roster and not down and now - began < HEARING:
                continue
            for name in [name for name in down or tried if not tried[name]]:
                if now - acted >= self._patience:
                    tried[name] = True
                    with suppress(RefusedError, ExecutionError):
                        change, acted = self._executor.prepare("restart_service", name), now
                        self._executor.apply(change)
