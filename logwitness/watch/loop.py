"""The loop: poll, count, alert, run the graph, and after a failed repair run it again."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial

from logwitness.analysis.inputs import read_ignore_file
from logwitness.domain.program import Program
from logwitness.domain.report import Report, Step
from logwitness.errors import InputError
from logwitness.graph.running import run_graph
from logwitness.graph.wiring import build_graph
from logwitness.nodes.acting.controls import Activity, Controls, Observation
from logwitness.nodes.state import Context
from logwitness.remediation.executor import Executor
from logwitness.remediation.later import is_waiting
from logwitness.remediation.restraint import SHORTEST_SHORTAGE
from logwitness.remediation.systems import is_real
from logwitness.sources.catalogue import load_catalogue
from logwitness.sources.inputs.logfile import Problem
from logwitness.sources.reading import ReadOptions
from logwitness.watch.agent import Agent
from logwitness.watch.alerts import SAME_INCIDENT, Alert, Alerts
from logwitness.watch.cases import Baseline, open_window, phrases_for, renumbered, scan_chunks
from logwitness.watch.counting import Counter
from logwitness.watch.events import Event, Over, Planned, Polled, Raised, Reported, Stepped
from logwitness.watch.feed import Chunk, Feed
from logwitness.watch.kinds import Kinds
from logwitness.watch.monitor import DEFAULT_LIMITS, Monitor, Trigger
from logwitness.watch.roster import HEARING, Roster, as_line
from logwitness.watch.usual import Usual, learn
from logwitness.watch.window import Window

# There are four actions, so no incident needs more tries.
MOST_ATTEMPTS = 4
# New triggers may turn "the logs cannot tell" into a diagnosis, but a storm of them must not keep the graph running.
MOST_SECOND_LOOKS = 3
# As many simulated plans as the dashboard lists can be approved; an endless run must not hold more.
MOST_WAITING = 50


@dataclass(frozen=True)
class WatchOptions:
    """What to hold the stream against, and for how long. `history` stands in for a missing baseline."""

    baseline: Baseline | None = None
    history: Sequence[Chunk] = ()
    problems: Callable[[], Sequence[Problem]] = tuple
    followed: Callable[[], set[str]] = set
    roster: Roster | None = None
    limits: Mapping[str, float] = field(default_factory=lambda: DEFAULT_LIMITS)
    max_events: int | None = None
    # After an action, requests under way still fail for a moment; then the logs are judged for a while.
    settle: timedelta = timedelta(seconds=10)
    check: timedelta = timedelta(seconds=30)


class _StoppedError(Exception):
    """Leaves a run of the graph that has changed nothing yet."""


class Watch:
    """One run over one feed."""

    def __init__(
        self, feed: Feed, executor: Executor, agent: Agent, options: WatchOptions, tell: Callable[[Event], None]
    ) -> None:
        self._feed, self._agent, self._options, self._tell = feed, agent, options, tell
        self._repairs, request = agent.repairs(executor, feed.now), agent.request
        self._catalogue, self._ignored = load_catalogue(request.definitions), read_ignore_file(request.ignore)
        self._read = ReadOptions(timezone=request.timezone, definitions=request.definitions)
        kinds = Kinds(self._catalogue, self._ignored)
        self._monitor = Monitor(kinds, self._usual(kinds), options.limits)
        self._counter, self._window, self._alerts = Counter(self._read, options.limits), Window(), Alerts()
        self._ended = self._stopped = False
        self._looks_left = 0
        self._examined: set[tuple[str, datetime]] = set()
        self._waiting: dict[str, tuple[Alert, Report]] = {}
        self._healthy_since = feed.now()
        self.lines = 0
        build_graph()  # Now, so that the first alert does not wait for it.

    def run(self) -> None:
        """Until the feed ends, `max_events` lines have been read, or `stop` is called."""
        with suppress(_StoppedError):
            self._follow()

    def stop(self) -> None:
        """End after the present step. A repair under way is recorded as unknown, and no other is begun."""
        self._ended = self._stopped = True

    def _follow(self) -> None:
        while not self._stopped:
            self._pump()
            self._take_approvals()
            for passed in self._alerts.passed(now := self._feed.now()):
                self._tell(Over(passed, now, passed.last_sign, repaired=False))
            if alert := self._alerts.due(self._feed.now(), self._ended):
                self._tell(Raised(alert))
                self._looks_left = MOST_SECOND_LOOKS
                self._handle(alert)
            elif self._alerts.current and self._has_news(self._alerts.current):
                self._handle(self._alerts.current)
            elif self._alerts.grown and self._looks_left and self._alerts.current:
                self._looks_left -= 1
                self._handle(self._alerts.current)
            elif self._ended:
                return

    def _down(self, alert: Alert) -> list[Program]:
        """The programs that are down as part of this incident."""
        roster, named = self._options.roster, {service for service, _ in alert.triggers}
        earlier = {trigger.service for trigger in self._alerts.earlier() if trigger.reason == "down"}
        return [
            one
            for one in (roster.down if roster else ())
            if one.name not in earlier and (one.name in named or abs(one.since - alert.time) <= SAME_INCIDENT)
        ]

    def _has_news(self, alert: Alert) -> bool:
        """Whether other programs are down than at the last look. That is worth another, however many there were."""
        down = {(one.name, one.since) for one in self._down(alert)}
        return bool(down) and down != self._examined and not alert.ended

    def _take_approvals(self) -> None:
        """No other process can reach a simulated system, so what a person approves elsewhere is carried out here."""
        for id, (alert, report) in list(self._waiting.items()):
            with suppress(InputError):  # The incident may have been erased from the ledger.
                if is_waiting(attempt := self._repairs.ledger.attempt(id)):
                    continue
                if attempt.decision and attempt.decision.verdict == "approved":
                    outcome = replace(self._repairs, jury=None).execute(attempt.plan, attempt.decision)
                    self._tell(
                        Reported(alert, report.model_copy(update={"decision": attempt.decision, "outcome": outcome}))
                    )
            del self._waiting[id]

    def _usual(self, kinds: Kinds) -> Usual:
        if self._options.baseline:
            return learn(self._options.baseline.logs, kinds, healthy=True)
        if not self._options.history:
            return Usual()
        with scan_chunks(self._options.history, self._read) as past:
            return learn(past, kinds, healthy=False)

    def _pump(self) -> list[Trigger]:
        if self._ended or (polled := self._feed.poll()) is None:
            self._ended = True
            return []
        now, most, chunks = self._feed.now(), self._options.max_events, []
        for chunk in polled:
            if (taken := chunk if most is None else chunk.head(most - self.lines)).data:
                chunks.append(taken)
                self.lines += taken.lines
        self._ended |= self.lines == most
        self._tell(Polled(now, chunks))
        self._window.add(chunks, now)
        triggers = self._monitor.add(self._counter.count(chunks), now)
        triggers += self._options.roster.poll(now) if self._options.roster else []
        self._alerts.note(triggers, now, self._monitor.working)
        return triggers

    def _handle(self, alert: Alert) -> None:
        """Every attempt reads the same window, so a repair's own noise never becomes the diagnosis."""
        roster, began = self._options.roster, self._feed.now()
        while roster and not self._ended and not self._has_news(alert) and self._feed.now() - began < HEARING:
            self._pump()
        down = self._down(alert)
        self._alerts.grown, self._examined = False, {(one.name, one.since) for one in down}
        if self._alerts.past:
            self._window.forget(self._alerts.past)
        known = [*self._monitor.usual.noise, *(trigger.example for trigger in self._alerts.earlier())]
        ignored = [*self._ignored, *phrases_for(known)]
        # A service that has fallen silent may be logging elsewhere.
        silent = {trigger.service for trigger in alert.triggers.values() if trigger.reason == "silence"}
        window = open_window(
            [*self._window.chunks(), *map(as_line, down)],
            self._options.baseline,
            self._catalogue,
            self._read,
            ignored,
            self._options.problems(),
        )
        with window as (opened, skipped), ExitStack() as resources:
            programs = tuple(roster.programs if roster else ())
            case = replace(opened, programs=programs, followed=frozenset(self._options.followed() - silent))
            controls = Controls(
                self._repairs,
                aftermath=lambda: self._aftermath(alert),
                on_plan=lambda report: self._tell(Planned(alert, renumbered(report, skipped))),
            )
            context = Context(self._agent.settings, self._agent.ladder, resources=resources, controls=controls)
            for _ in range(MOST_ATTEMPTS):
                report = run_graph({"request": self._agent.request, "case": case}, context, partial(self._step, alert))
                self._tell(Reported(alert, shown := renumbered(report, skipped)))
                pending = report.decision and report.decision.verdict == "pending"
                if pending and report.plan and not is_real(self._repairs.executor.scope):
                    self._waiting = dict([*self._waiting.items(), (report.plan.id, (alert, shown))][-MOST_WAITING:])
                if self._is_settled(alert, report):
                    break
            # An incident left open is taken up again by the next watch, which then repeats nothing.
            if controls.incident and not self._stopped:
                self._repairs.close(controls.incident)

    def _step(self, alert: Alert, step: Step) -> None:
        self._tell(Stepped(alert, step))
        if self._stopped and step.node not in ("execute", "check", "remember", "report"):
            raise _StoppedError

    def _is_settled(self, alert: Alert, report: Report) -> bool:
        status = report.outcome.status if report.outcome else None
        alert.looked_into(self._feed.now(), report.verdict == "diagnosed")
        is_short = any(one.role == "cause" and one.fault_class == "exhaustion" for one in report.findings)
        if is_short and self._options.roster and not self._examined and not report.decision:
            # A program that runs is left alone until its shortage has lasted.
            alert.look_again = self._feed.now() + SHORTEST_SHORTAGE
        elif report.verdict == "diagnosed" and report.confidence.level != "low":
            self._looks_left = 0
        if status == "success":
            self._alerts.recovered(self._healthy_since)
            self._tell(Over(alert, self._feed.now(), self._healthy_since, repaired=True))
        return status != "failure" or self._ended

    def _aftermath(self, alert: Alert) -> Iterator[Observation]:
        """What the logs show after an action, poll by poll."""
        acted = self._feed.now()
        while not self._ended and self._feed.now() - acted < self._options.settle:
            self._pump()
        self._monitor.begin_again()
        self._healthy_since, reasons = self._feed.now(), set(alert.triggers)
        while not self._ended:
            triggers = self._pump()
            watched = self._feed.now() - self._healthy_since
            lingering = [t.service for t in triggers if t.key in reasons and t.reason != "silence"]
            yield self._observe([*lingering, *(one.name for one in self._down(alert))], watched, acted)

    def _observe(self, lingering: Sequence[str], watched: timedelta, acted: datetime) -> Observation:
        totals, usual, roster = self._monitor.totals, self._monitor.usual, self._options.roster
        return Observation(
            complete=watched >= self._options.check,
            settled_after=(self._healthy_since - acted).total_seconds(),
            unusual=frozenset((kind.service, kind.shape) for kind in self._monitor.unusual),
            lingering=tuple(lingering),
            activity={
                service: Activity(totals.routine[service], usual.routine(service, totals.seconds))
                for service in totals.routine.keys() | usual.totals.routine.keys()
            },
            running=frozenset(one.name for one in (roster.programs if roster else ()) if one.condition == "running"),
        )
