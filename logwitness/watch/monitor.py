"""Holds the last minute against what is usual: new messages, rates, answer times, metrics and silence."""

from collections import Counter, deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from logwitness.analysis.detect.absences import SHORTEST_SILENCE, SILENCE_FACTOR
from logwitness.analysis.detect.differences import is_flood, is_surge
from logwitness.analysis.detect.shifts import FEWEST_TIMED, slow_above
from logwitness.analysis.phrases import lasting, times
from logwitness.analysis.redaction import safe
from logwitness.watch.counting import Count, Counted
from logwitness.watch.kinds import Kind, Kinds
from logwitness.watch.usual import Totals, Usual

WINDOW_SECONDS = 60.0
DEFAULT_LIMITS = {"cpu_percent": 90.0, "memory_percent": 90.0, "disk_percent": 95.0}
# One sample over a limit is a spike; this many in a window are a state.
FEWEST_BREACHES = 3
# A few wrong passwords are no attack.
FEWEST_PROBES = 10
# Where healthy logs have no server error at all, this many are no longer a stray one.
FEWEST_SERVER_ERRORS = 3
# The monitor tests every kind thousands of times a day, where a question tests it once, so it asks for more.
SURGE_MARGIN = 3


@dataclass(frozen=True)
class Trigger:
    """One reason for an alert. `since` is when it began, and `example` the line behind it, if there is one."""

    reason: Literal["new", "rate", "slow", "metric", "silence", "down"]
    service: str
    name: str
    detail: str
    since: datetime
    example: str = ""

    @property
    def key(self) -> tuple[str, str]:
        return self.service, self.name


class Monitor:
    """Give it each poll's counts, and it says what stands out in them."""

    def __init__(self, kinds: Kinds, usual: Usual, limits: Mapping[str, float]) -> None:
        self.usual, self._kinds, self._limits = usual, kinds, limits
        self._polls: deque[tuple[Totals, Counter[tuple[str, str]]]] = deque()
        self._breaches: Counter[tuple[str, str]] = Counter()
        self._heard: dict[str, datetime] = {}
        self._last: datetime | None = None
        self.totals = Totals()
        # The alarming kinds of the last poll that are above their usual rate, if only by one line.
        self.unusual: list[Kind] = []
        # The services that logged routine lines in the last poll.
        self.working: set[str] = set()

    def begin_again(self) -> None:
        """Empty the window, so that only what comes next is judged."""
        self._polls.clear()
        self.totals, self._breaches = Totals(), Counter()

    def add(self, counted: Counted, now: datetime) -> list[Trigger]:
        """Only what this poll itself has can be a trigger, so trouble that has stopped fires no more."""
        pairs = list(zip(counted.counts, self._kinds.of(counted.counts), strict=True))
        poll = Totals(seconds=max(counted.span, (now - (self._last or now)).total_seconds()))
        for count, kind in pairs:
            poll.count(count, kind)
        self._slide(poll, Counter({(b.subject, b.metric): b.samples for b in counted.breaches}))
        self._last, self.unusual, self.working = now, [], set(poll.routine)
        speaking = {count.service for count in counted.counts}
        self._heard = {s: now if s in speaking else self._heard.get(s, now) for s in self.usual.pauses}
        messages = [self._message(count, kind, now) for count, kind in pairs if kind.gravity != "routine"]
        found = [*filter(None, messages), *self._load(poll, now), *self._metrics(counted, now), *self._silent(now)]
        return list({trigger.key: trigger for trigger in found}.values())

    def _slide(self, poll: Totals, breaches: Counter[tuple[str, str]]) -> None:
        self._polls.append((poll, breaches))
        self.totals.add(poll)
        self._breaches += breaches
        while len(self._polls) > 1 and self.totals.seconds - self._polls[0][0].seconds >= WINDOW_SECONDS:
            old, old_breaches = self._polls.popleft()
            self.totals.remove(old)
            self._breaches -= old_breaches

    def _message(self, count: Count, kind: Kind, now: datetime) -> Trigger | None:
        seen = self.totals.alarming[kind.service, kind.name]
        expected = self.usual.expected(kind.service, kind.name, self.totals, max(self.totals.seconds, WINDOW_SECONDS))
        surging = is_surge(seen - SURGE_MARGIN * bool(expected), expected)
        surging |= not expected and (count.status or 0) >= 500 and seen >= FEWEST_SERVER_ERRORS
        if surging or not expected:
            self.unusual.append(kind)
        if not expected and kind.gravity in ("grave", "fatal"):
            return Trigger("new", kind.service, kind.name, f"new: {safe(count.example, 160)}", now, count.example)
        if surging and (kind.gravity != "probing" or seen >= FEWEST_PROBES):
            detail = f"{times(seen)}, where about {expected:.0f} are usual: {safe(count.example, 120)}"
            return Trigger("rate", kind.service, kind.name, detail, now, count.example)
        return None

    def _load(self, poll: Totals, now: datetime) -> Iterator[Trigger]:
        usual, totals = self.usual.totals, self.totals
        for service in poll.routine.keys() & self.usual.pauses.keys():
            expected = self.usual.routine(service, max(totals.seconds, WINDOW_SECONDS))
            if expected and is_flood(totals.routine[service], expected):
                detail = f"{totals.routine[service]:,} lines, where about {expected:,.0f} are usual"
                yield Trigger("rate", service, "lines", detail, now)
            if min(usual.timed[service], totals.timed[service]) >= FEWEST_TIMED:
                before = usual.answer_time(service)
                if min(totals.answer_time(service), poll.answer_time(service)) > slow_above(before):
                    detail = f"answers take {lasting(totals.answer_time(service))}, against {lasting(before)}"
                    yield Trigger("slow", service, "answer time", detail, now)

    def _metrics(self, counted: Counted, now: datetime) -> Iterator[Trigger]:
        for subject, metric, _, highest in counted.breaches:
            if self._breaches[subject, metric] >= FEWEST_BREACHES:
                detail = f"{metric} is {highest:g}, over the limit of {self._limits[metric]:g}"
                yield Trigger("metric", subject, metric, detail, now)

    def _silent(self, now: datetime) -> Iterator[Trigger]:
        for service, heard in self._heard.items():
            quiet = (now - heard).total_seconds()
            if quiet >= max(SILENCE_FACTOR * self.usual.pauses[service], SHORTEST_SILENCE.total_seconds()):
                yield Trigger("silence", service, "silence", f"has logged nothing for {lasting(quiet)}", heard)
