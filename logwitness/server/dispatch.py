"""Takes each accepted alert from the inbox through a diagnosis to its messages, also after a restart."""

import json
import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from logwitness.analysis.phrases import clock, lasting
from logwitness.analysis.redaction import safe
from logwitness.domain.report import Report
from logwitness.domain.request import Request
from logwitness.errors import InputError, LogwitnessError
from logwitness.notify.channels import Channel
from logwitness.notify.courier import Attempt, Courier
from logwitness.notify.messages import answered, report_link, resolved, unanswered
from logwitness.server.alertmanager import Reading, as_of_now
from logwitness.server.archive import Archive
from logwitness.server.inbox import Accepted, Inbox, Owed
from logwitness.server.jobs import MOST_WAITING, BusyError, Job, Jobs
from logwitness.server.schemas import Question

MOST_QUEUED = 10_000
_POLL_SECONDS, _RETRY_SECONDS = 0.1, 5.0
# A signal to stop the server may end its workers first. A failure counts only if the server outlives it by this much.
_STOPPING_SECONDS = 6.0
_NO_LOGS = "the alert names no logs: give it a logwitness_logs label, or start the server with --alert-logs"
_log = logging.getLogger(__name__)


class NotStoredError(LogwitnessError):
    """Some alerts were not accepted, and must be sent again."""


class Dispatcher:
    """Only `at_once` alerts are among the jobs at a time, so that a storm of them keeps no person's question out."""

    def __init__(
        self,
        inbox: Inbox,
        archive: Archive,
        jobs: Jobs,
        request_for: Callable[[Question], Request],
        channels: Sequence[Channel],
        at_once: int,
        on_attempt: Callable[[Attempt], None],
    ) -> None:
        self.inbox, self._archive, self._jobs, self._request_for = inbox, archive, jobs, request_for
        self._at_once, self._on_attempt = at_once, on_attempt
        self._courier, self._keys = Courier(channels, self._attempted), [channel.key for channel in channels]
        self._unfinished = {one.id: _job(one) for one in inbox.queued()}
        self._begun: set[str] = set()
        self._doubted: dict[str, float] = {}
        # Held from a change in the inbox until its messages are posted, which keeps them in order.
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._post(inbox.owed())
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def unfinished(self) -> int:
        return len(self._unfinished)

    def accept(self, alerts: Sequence[Reading], dashboard: str | None) -> list[Job]:
        """Store them, and give the diagnosis of each that fires. Sending any of them again does no harm."""
        now, ids, new, ended, refused = datetime.now(UTC), list[str](), list[str](), set[str](), 0
        with self._lock:
            try:
                with self.inbox.transaction():
                    self.inbox.forget_old(now)
                    for alert in alerts:
                        if not alert.firing:
                            ended |= self.inbox.resolve(alert, now)
                        elif id := self.inbox.known(alert, now):
                            ids.append(id)
                        elif (id := self.inbox.alike(alert)) or self.unfinished + len(new) < MOST_QUEUED:
                            if id is None:
                                new.append(id := self.inbox.ask(alert, dashboard, now))
                            self.inbox.add(alert, id)
                            ids.append(id)
                        else:
                            refused += 1
                    incidents = {one.incident for one in map(self.inbox.find, ended) if one and one.incident}
                    owed = [message for incident in incidents for message in self._close(incident)]
                    queued = [_job(one) for one in map(self.inbox.find, new) if one]
            except InputError as error:
                raise NotStoredError(f"the alerts were not stored: {error}") from error
            self._unfinished |= {job.id: job for job in queued}
            self._post(owed)
        if refused:
            raise NotStoredError(f"{refused:,} of the alerts were not stored, as {MOST_QUEUED:,} diagnoses are waiting")
        jobs = {id: self.job(id) for id in set(ids)}
        return [job for id in ids if (job := jobs[id])]

    def job(self, id: str) -> Job | None:
        """The diagnosis of an alert, whether it waits or is long over. None once its investigation is deleted."""
        if job := self._unfinished.get(id) or self._jobs.get(id):
            return job
        if (one := self.inbox.find(id)) is None:
            return None
        return self._with_stored_report(job := _job(one)) or (job if one.status == "failed" else None)

    def close(self) -> None:
        """Before the workers are ended, so that what they leave unfinished is taken up at the next start."""
        self._closed.set()
        self._thread.join()
        self._courier.close()

    def _run(self) -> None:
        while not self._closed.wait(_POLL_SECONDS):
            try:
                room = bool(self._unfinished) and self._has_room()
                for job in list(self._unfinished.values()):
                    if job.is_over:
                        self._finish(job)
                    elif room and job.id not in self._begun:
                        self._begin(job)
                        room = self._has_room()
            except InputError as error:
                _log.warning("Alerts are held up, and will be tried again: %s", error)
                self._closed.wait(_RETRY_SECONDS)

    def _has_room(self) -> bool:
        waiting = (job.status == "queued" for job in self._jobs.latest())
        return len(self._begun) < self._at_once and not self._closed.is_set() and sum(waiting) < MOST_WAITING

    def _begin(self, job: Job) -> None:
        if self._with_stored_report(job) or (one := self.inbox.find(job.id)) is None:
            return
        try:
            if not (one.question.compare or one.question.current_logs):
                raise InputError(_NO_LOGS)
            job.request = self._request_for(as_of_now(one.question))
        except LogwitnessError as error:
            job.error, job.status = safe(str(error)), "failed"
            return
        with suppress(BusyError):
            self._begun.add(self._jobs.submit(job).id)

    def _with_stored_report(self, job: Job) -> Job | None:
        if (stored := self._archive.find(job.id)) is None:
            return None
        job.report = report = stored.thread[0].report
        job.steps, job.status = [*report.steps], "done"
        return job

    def _finish(self, job: Job) -> None:
        if job.id in self._begun:
            self._begun.remove(job.id)
            if job.error:
                self._doubted[job.id] = time.monotonic() + _STOPPING_SECONDS
        if self._doubted.get(job.id, 0.0) > time.monotonic():
            return
        with self._lock:
            with self.inbox.transaction():
                one = self.inbox.find(job.id)
                owed = self._conclude(one, job) if one and one.status == "queued" else []
            del self._unfinished[job.id]
            self._doubted.pop(job.id, None)
            self._post(owed)

    def _conclude(self, one: Accepted, job: Job) -> list[Owed]:
        if job.error:
            _log.warning("%s was not diagnosed: %s", one.title, job.error)
        if (incident := self.inbox.finish(one, _cause(one, job.report), job.error)) != one.id:
            return self._close(incident)
        link = report_link(one.dashboard, one.id)
        message = answered(one.title, job.report, link) if job.report else unanswered(one.title, str(job.error))
        return [*self.inbox.owe(incident, message, self._keys), *self._close(incident)]

    def _close(self, incident: str) -> list[Owed]:
        if not (first := self.inbox.find(incident)) or not (ended := self.inbox.close_incident(incident)):
            return []
        seconds = (ended - first.began).total_seconds()
        how = f"it stopped firing at {clock(ended)}" + (f", after {lasting(seconds)}." if seconds >= 1 else ".")
        link = report_link(first.dashboard, incident) if first.status == "done" else None
        return self.inbox.owe(incident, resolved(first.title, how, link=link), self._keys)

    def _post(self, owed: Sequence[Owed]) -> None:
        for one in owed:
            if one.channel in self._keys:
                self._courier.post(one.message, one.number, one.channel)
            else:
                self.inbox.note_delivery(one.number, said := "not sent, as its URL is no longer given", False)
                _log.warning("%s: %s", one.message.title, said)

    def _attempted(self, attempt: Attempt) -> None:
        if attempt.state != "sent":
            _log.warning("%s: %s", attempt.message.title, attempt.said)
        self._on_attempt(attempt)
        # If this cannot be written down, the worst that follows is the same message again after a restart.
        with suppress(InputError):
            self.inbox.note_delivery(attempt.number, attempt.said, attempt.state == "waiting")


def _job(one: Accepted) -> Job:
    return Job(Request(one.question.query), id=one.id, asked=one.asked, status=one.status, error=one.error)


def _cause(one: Accepted, report: Report | None) -> str:
    """What alerts of one incident share: the service at fault in the same logs or, with none found, their name."""
    logs = [one.question.compare, one.question.current_logs]
    if report and report.verdict == "diagnosed":
        return json.dumps([logs, report.findings[0].service, report.findings[0].fault_class])
    return json.dumps([logs, one.name, report.verdict if report else None, None])
