"""Turns what a watch tells into one message for each incident, and one more when it is over."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from logwitness.analysis.phrases import clock
from logwitness.domain.report import Report
from logwitness.notify.messages import Message, answered, resolved
from logwitness.views import parts
from logwitness.watch.alerts import Alert
from logwitness.watch.events import Event, Over, Planned, Polled, Reported

# The lines that give a cause often come a moment after its first symptom, so "cannot tell" waits for them.
SECOND_LOOK = timedelta(seconds=15)


@dataclass
class _Incident:
    alert: Alert
    report: Report
    told: Report | None = None
    link: str | None = None

    @property
    def title(self) -> str:
        service, _ = next(iter(self.alert.triggers))
        return f"Alert {self.alert.number} at {clock(self.alert.time)}: {service}"


class Announcer:
    """`link` keeps a report, and gives its URL if it has one. An alert that proves harmless gets no message."""

    def __init__(self, post: Callable[[Message], None], link: Callable[[Report], str | None]) -> None:
        self._post, self._link = post, link
        self._open: dict[int, _Incident] = {}

    def tell(self, event: Event) -> None:
        if isinstance(event, Planned | Reported):
            self._open.setdefault(event.alert.number, _Incident(event.alert, event.report)).report = event.report
        elif isinstance(event, Polled):
            self.flush(event.time)
        elif isinstance(event, Over) and (incident := self._open.pop(event.alert.number, None)):
            self._announce(incident)
            if incident.told:
                self._close(incident, event)

    def flush(self, now: datetime | None = None) -> None:
        """Post what is due by this time, or else all that has been held back."""
        for incident in self._open.values():
            if now is None or incident.report.verdict == "diagnosed" or now - incident.alert.time >= SECOND_LOOK:
                self._announce(incident)

    def _announce(self, incident: _Incident) -> None:
        if not incident.told and (report := incident.report).verdict != "no_anomaly":
            incident.told, incident.link = report, self._link(report)
            self._post(answered(incident.title, report, incident.link))

    def _close(self, incident: _Incident, event: Over) -> None:
        report, rows = incident.report, []
        if incident.told and report.verdict == "diagnosed" and report.summary != incident.told.summary:
            rows, incident.link = [f"{parts.title(report)}. {report.summary}"], self._link(report)
        if event.repaired and report.plan:
            rows.append(f"Repair: {report.plan.title}")
        self._post(resolved(incident.title, event.detail, rows, incident.link))
