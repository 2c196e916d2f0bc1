"""Sets up one run of `watch`, on real sources or on the simulator, and ends it cleanly."""

import math
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace

from logwitness.analysis.earlier import read_offset
from logwitness.analysis.fetching import Fetcher, is_query, pinned
from logwitness.analysis.scan.logset import ScanOptions
from logwitness.cli.agents import Brain
from logwitness.cli.notifying import Notifying
from logwitness.cli.watch_view import Showing, WatchView
from logwitness.config import load_settings
from logwitness.errors import InputError
from logwitness.memory.ledger import Ledger
from logwitness.notify.courier import Courier
from logwitness.notify.watching import Announcer
from logwitness.remediation.policy import Approval, Policy
from logwitness.remediation.supervisor.supervisord import Supervisord
from logwitness.remediation.systems import open_system
from logwitness.simulation.scenarios import recurring
from logwitness.simulation.world import World, world_for
from logwitness.sources.inputs.stores.address import is_address
from logwitness.sources.reading import ReadOptions
from logwitness.watch.agent import Agent
from logwitness.watch.cases import open_baseline
from logwitness.watch.events import Event
from logwitness.watch.following import open_feed
from logwitness.watch.loop import Watch, WatchOptions
from logwitness.watch.monitor import DEFAULT_LIMITS
from logwitness.watch.roster import Roster
from logwitness.watch.simulated import SIMULATED_POLICY, next_start, watch_world

# A restart is the first remedy for a crash, and cannot cure this one.
LESSON = "postgresql-bad-checkpoint"


@dataclass(frozen=True)
class Watched:
    """What to follow."""

    sources: tuple[str, ...]
    baseline: str | None
    from_start: bool
    limits: tuple[str, ...]
    max_events: int | None
    scenario: str | None
    demo: bool
    seed: int
    tick: float

    @property
    def simulated(self) -> bool:
        return self.demo or self.scenario is not None


@dataclass(frozen=True)
class Allowed:
    """What may be done, as the flags gave it. None leaves the default."""

    approve: Approval | None
    allow: tuple[str, ...]
    protect: tuple[str, ...]
    per_hour: int | None
    cool_down: float | None
    system: str | None

    def policy(self, default: Policy) -> Policy:
        return Policy(
            self.approve or default.approve,
            self.allow or default.allow,
            self.protect,
            default.per_hour if self.per_hour is None else self.per_hour,
            default.cool_down if self.cool_down is None else self.cool_down,
        )


def run_watch(watched: Watched, brain: Brain, allowed: Allowed, showing: Showing) -> None:
    """Until the sources end, the limit of lines is reached, or a signal asks for the end."""
    _check(watched, allowed, showing)
    settings, policy = load_settings(), allowed.policy(SIMULATED_POLICY if watched.simulated else Policy())
    options = WatchOptions(limits=_limits(watched.limits), max_events=watched.max_events)
    # A setting is meant for real incidents, so the simulator pages only those who are named on its command line.
    urls = showing.notify or (() if watched.simulated else settings.notify_urls)
    notifying = Notifying(urls, showing.dashboard_url, settings.home)
    with ExitStack() as resources:
        # The demonstration must begin knowing nothing, and leaves nothing behind.
        ledger = resources.enter_context(closing(Ledger(None) if watched.demo else Ledger.at(settings.home)))
        world = _world(watched, ledger) if watched.simulated else None
        agent = brain.open(settings, ledger, policy, settings.home, resources)
        view = resources.enter_context(WatchView(showing))
        if policy.approve == "ask" and sys.stdin.isatty():
            agent = replace(agent, ask=view.ask)
        courier = resources.enter_context(closing(Courier(notifying.channels, view.delivery)))
        announcer = Announcer(courier.post, lambda report: notifying.link(report, view.note))

        def tell(event: Event) -> None:
            view.tell(event)
            announcer.tell(event)

        if world:
            watch = resources.enter_context(watch_world(world, agent, options, tell, watched.tick))
        else:
            watch = _on_real_sources(watched, allowed.system, agent, options, view, tell, resources)
        _stop_on_signals(watch, resources)
        view.begin("the simulator" if world else ", ".join(watched.sources), policy.approve)
        watch.run()
        announcer.flush()
        courier.finish()
        view.end()


def _check(watched: Watched, allowed: Allowed, showing: Showing) -> None:
    if not watched.simulated and not watched.sources:
        raise InputError("name the logs to follow, or try the simulator with --scenario mixed")
    if watched.simulated and (watched.sources or watched.baseline or allowed.system):
        raise InputError("the simulator brings its own logs, baseline and system; leave out the real ones")
    if showing.write_logs and not watched.simulated:
        raise InputError("--write-logs is for the simulator; real logs are never copied")


def _world(watched: Watched, ledger: Ledger) -> World:
    if watched.demo:
        return World(recurring(LESSON, 2), watched.seed)
    return world_for(str(watched.scenario).lower(), watched.seed, start=next_start(ledger))


def _on_real_sources(
    watched: Watched,
    system: str | None,
    agent: Agent,
    options: WatchOptions,
    view: WatchView,
    tell: Callable[[Event], None],
    resources: ExitStack,
) -> Watch:
    clusters = {source.partition("/")[0] for source in watched.sources if source.startswith("k8s:")}
    if system is None and len(clusters) > 1:
        raise InputError("the logs are from several namespaces; name the one to repair with --system")
    if system is None and agent.policy.approve != "dry-run" and not clusters and any(map(is_address, watched.sources)):
        raise InputError("the logs may be from other machines than this one; name the one to repair with --system")
    executor = open_system(system or next(iter(clusters), "systemd"), agent.policy)
    feed = open_feed(watched.sources, resources, watched.from_start, agent.settings, view.note)
    options = replace(options, problems=feed.troubles.recent, followed=feed.followed)
    healthy = _healthy(watched, agent.request.baseline_offset)
    if isinstance(executor, Supervisord):
        options = replace(options, roster=(roster := Roster(executor.programs, feed.troubles.add, feed.now())))
        for one in filter(lambda one: one.is_unwell, roster.programs):
            view.note(f"{one.name} {one.detail}. It was so before this watch, and is left alone.")
    if not healthy:
        return Watch(feed, executor, agent, replace(options, history=feed.history()), tell)
    read = ReadOptions(timezone=agent.request.timezone, definitions=agent.request.definitions)
    baseline = open_baseline(healthy, fetcher := Fetcher(agent.settings), read)
    resources.enter_context(baseline.logs)
    for note in fetcher.notes:
        view.note(note)
    return Watch(feed, executor, agent, replace(options, baseline=baseline), tell)


def _healthy(watched: Watched, offset: str | None) -> list[str]:
    """What was named, or with an offset the hour of the stores that ended so long ago."""
    named = [watched.baseline] if watched.baseline else []
    if not (back := read_offset(offset)):
        return named
    if not (queries := [spec for spec in named or watched.sources if is_query(spec)]):
        raise InputError("in a watch, --baseline-offset is for stores; give other healthy logs with --baseline")
    return [pinned(query, ScanOptions(), back) for query in queries]


def _limits(given: tuple[str, ...]) -> dict[str, float]:
    limits = dict(DEFAULT_LIMITS)
    for entry in given:
        name, _, number = (part.strip() for part in entry.partition("="))
        try:
            limits[name] = float(number)
        except ValueError:
            limits[name] = math.nan
        if not name or math.isnan(limits[name]):
            raise InputError(f"--limit {entry}: write a metric and a number, as in cpu_percent=80")
    return limits


def _stop_on_signals(watch: Watch, resources: ExitStack) -> None:
    """The first signal lets the present step end. A second one does not wait."""
    for number in (signal.SIGINT, signal.SIGTERM):

        def stop(received: int, _: object) -> None:
            watch.stop()
            signal.signal(received, signal.default_int_handler)

        resources.callback(signal.signal, number, signal.signal(number, stop))
