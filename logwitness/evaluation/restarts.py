"""The baseline for repairs: restart whatever logged the error. It has the monitor of `watch`, and no diagnosis."""

from collections.abc import Callable
from datetime import datetime, timedelta

from logwitness.simulation.world import World
from logwitness.sources.catalogue import load_catalogue
from logwitness.sources.reading import ReadOptions
from logwitness.watch.counting import Counter
from logwitness.watch.kinds import Kinds
from logwitness.watch.monitor import DEFAULT_LIMITS, Monitor
from logwitness.watch.simulated import SimulatedFeed, healthy_logs
from logwitness.watch.usual import learn

# A restart is given this long to work. After as long with no error, the incident is over.
_PATIENCE = timedelta(seconds=20)


def restart_on_errors(world: World, alert: Callable[[], None]) -> None:
    """The service that complained first is restarted and, while errors go on, each of the others once."""
    kinds, feed, counter = Kinds(load_catalogue()), SimulatedFeed(world), Counter(ReadOptions(), DEFAULT_LIMITS)
    with healthy_logs(world) as healthy:
        monitor = Monitor(kinds, learn(healthy, kinds, healthy=True), DEFAULT_LIMITS)
    restarted: dict[str, bool] = {}
    heard = acted = datetime.min
    while (chunks := feed.poll()) is not None:
        errors = [trigger for trigger in monitor.add(counter.count(chunks), feed.now()) if trigger.example]
        if not errors:
            continue
        if world.now - heard > _PATIENCE:
            restarted = {}
            alert()
        heard = world.now
        for error in errors:
            restarted.setdefault(error.service, False)
        waiting = [name for name, done in restarted.items() if not done and world.knows("restart_service", name)]
        if waiting and world.now - acted >= _PATIENCE:
            world.act("restart_service", waiting[0])
            restarted[waiting[0]], acted = True, world.now
