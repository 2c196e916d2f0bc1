"""Gathers triggers into alerts, so that one incident gives one alert however many lines it has."""

from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from logwitness.watch.monitor import Trigger

# The wait after a first trigger, in which the rest of a stack trace and its first symptoms arrive.
GATHER = timedelta(seconds=0.2)
# What begins this close to an alert is part of its incident.
SAME_INCIDENT = timedelta(seconds=60)
# A trigger that has not fired for this long is over, and would be news again.
QUIET = timedelta(seconds=60)
FIRST_LOOK_AGAIN = timedelta(seconds=10)
# A program that is going down still writes routine lines for a moment. Later ones show that it lives.
LAST_WORDS = timedelta(seconds=10)
_MOST_TRIGGERS = 2000
_MOST_OPEN = 200


@dataclass
class Alert:
    """One incident, as the monitor sees it."""

    number: int
    time: datetime
    triggers: dict[tuple[str, str], Trigger] = field(default_factory=dict)
    # When one of its triggers last fired, and when one of its services last logged a routine line.
    fired: datetime | None = None
    worked: datetime | None = None
    ended: bool = False
    # With no cause found, it is looked into again if it still fires at this time.
    look_again: datetime | None = None

    @property
    def last_sign(self) -> datetime:
        return self.fired or self.time

    def follow(self, fired: Collection[tuple[str, str]], working: Collection[str], now: datetime) -> None:
        """Take in one poll. A metric is about a host, for which any service can speak."""
        if any(key in self.triggers for key in fired):
            self.fired = now
        if working and any(one.service in working or one.reason == "metric" for one in self.triggers.values()):
            self.worked = now

    def looked_into(self, now: datetime, diagnosed: bool) -> None:
        """One error may be harmless where a minute of them is not. Each wait is longer than the last."""
        self.look_again = None if diagnosed else now + max(FIRST_LOOK_AGAIN, 2 * (now - self.time))

    def has_passed(self, now: datetime) -> bool:
        """Silence is not enough: a service that has died logs no errors either."""
        return now - self.last_sign >= QUIET and self.worked is not None and self.worked - self.last_sign >= LAST_WORDS

    def takes(self, trigger: Trigger, ongoing: bool) -> bool:
        """A later rate, slowness or silence in a service that is already in trouble is no new incident."""
        if self.ended:
            return False
        if abs(trigger.since - self.time) <= SAME_INCIDENT:
            return True
        return ongoing and trigger.reason != "new" and any(service == trigger.service for service, _ in self.triggers)


class Alerts:
    """Knows which triggers have been reported and still stand, and which wait for an alert."""

    def __init__(self) -> None:
        self.raised = 0
        self.current: Alert | None = None
        # Whether the current alert has gained triggers, or gone on unexplained, since it was last looked into.
        self.grown = False
        # Whatever arrived up to this time belongs to incidents that are over, or already reported.
        self.past: datetime | None = None
        self._standing: dict[tuple[str, str], tuple[Trigger, datetime]] = {}
        self._waiting: dict[tuple[str, str], tuple[Trigger, datetime]] = {}
        self._open: deque[Alert] = deque(maxlen=_MOST_OPEN)

    def note(self, triggers: Collection[Trigger], now: datetime, working: Collection[str] = ()) -> None:
        """Take in one poll's triggers, and the services that logged routine lines in it."""
        for key, (_, fired) in list(self._standing.items()):
            if now - fired >= QUIET:
                del self._standing[key]
                self._pass(fired)
        alert = self.current
        ongoing = alert is not None and not self._standing.keys().isdisjoint(alert.triggers)
        for trigger in triggers:
            if trigger.key in self._standing:
                self._standing[trigger.key] = trigger, now
            elif len(self._standing) + len(self._waiting) >= _MOST_TRIGGERS:
                continue
            elif alert and alert.takes(trigger, ongoing):
                alert.triggers[trigger.key], self._standing[trigger.key], self.grown = trigger, (trigger, now), True
            else:
                self._waiting.setdefault(trigger.key, (trigger, now))
        for one in self._open:
            one.follow([trigger.key for trigger in triggers], working, now)
        if alert and alert.look_again and alert.last_sign >= alert.look_again:
            alert.look_again, self.grown = None, True

    def due(self, now: datetime, ending: bool = False) -> Alert | None:
        """A new alert, if triggers have waited long enough or there is nothing more to wait for."""
        if not self._waiting or (not ending and now - min(time for _, time in self._waiting.values()) < GATHER):
            return None
        if self.current:
            self._pass(self.current.time + SAME_INCIDENT)
        self.raised += 1
        self.current = Alert(self.raised, now, {key: trigger for key, (trigger, _) in self._waiting.items()})
        self._standing |= {key: (trigger, now) for key, (trigger, _) in self._waiting.items()}
        self._waiting = {}
        self._open.append(self.current)
        return self.current

    def passed(self, now: datetime) -> list[Alert]:
        """The incidents that have ended by themselves. Each is given once."""
        for alert in (passed := [alert for alert in self._open if alert.has_passed(now)]):
            self._end(alert)
        return passed

    def earlier(self) -> list[Trigger]:
        """What still stands of earlier incidents."""
        own = self.current.triggers if self.current else {}
        return [trigger for key, (trigger, _) in self._standing.items() if key not in own]

    def recovered(self, since: datetime) -> None:
        """The current incident has been over since this time. If it comes back, that is a new one."""
        for key in self.current.triggers if self.current else ():
            trigger, fired = self._standing.pop(key, (None, since))
            if trigger and fired > since:
                self._waiting[key] = trigger, fired
        if self.current:
            self._end(self.current)
        self.current, self.grown = None, False
        self._pass(since)

    def _end(self, alert: Alert) -> None:
        alert.ended = True
        self._open = deque((one for one in self._open if one is not alert), _MOST_OPEN)

    def _pass(self, time: datetime) -> None:
        time = min([time, *(first - GATHER for _, first in self._waiting.values())])
        self.past = max(self.past or time, time)
