"""One running service: its configuration, its jobs, its investigations and its metrics."""

import threading
from dataclasses import dataclass, field, replace
from datetime import timedelta
from pathlib import Path

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from logwitness.app import check_request
from logwitness.config import Settings
from logwitness.domain.report import Report
from logwitness.domain.request import Request
from logwitness.errors import InputError
from logwitness.notify.channels import open_channels
from logwitness.notify.messages import check_dashboard
from logwitness.server import hooks
from logwitness.server.archive import Archive
from logwitness.server.dispatch import Dispatcher
from logwitness.server.inbox import Inbox
from logwitness.server.jobs import Job, Jobs
from logwitness.server.leases import Leases
from logwitness.server.roots import Roots
from logwitness.server.schemas import Question
from logwitness.server.workers import Worker


@dataclass(frozen=True)
class ServiceOptions:
    """`request` says who answers. A caller can never choose a model, so none can send logs off the machine."""

    roots: tuple[Path, ...] = ()
    request: Request = field(default_factory=Request)
    workers: int = 2
    largest_upload: int = 200 << 20
    alert_logs: tuple[str, ...] = ()
    alert_baseline: str | None = None
    protect: tuple[str, ...] = ()
    stores: tuple[str, ...] = ()
    keep_minutes: float = 60
    notify: tuple[str, ...] = field(default=(), repr=False)
    dashboard_url: str | None = None


class Service:
    """Close it to end its workers, and to delete what is left of any upload."""

    def __init__(self, settings: Settings, options: ServiceOptions) -> None:
        # Workers change their folder, so nothing may be relative.
        model = settings.local_model and settings.local_model.resolve()
        self.settings = replace(settings, home=settings.home.resolve(), data=settings.data.resolve(), local_model=model)
        self.settings = replace(self.settings, ssh_config=settings.ssh_config and settings.ssh_config.resolve())
        self.settings = replace(self.settings, feedback=settings.feedback.resolve())
        self.options, self.roots = options, Roots(options.roots, self.settings, options.stores)
        check_request(options.request)
        if settings.webhook_url:
            hooks.check_url(settings.webhook_url)
        check_dashboard(options.dashboard_url)
        channels = open_channels(options.notify or settings.notify_urls)
        for name in options.alert_logs:
            self.roots.logs(name)
        if options.alert_baseline:
            self.roots.healthy(options.alert_baseline)
        self.registry = registry = CollectorRegistry()
        self._ended = Counter("logwitness_diagnoses", "Finished diagnoses.", ["verdict"], registry=registry)
        self._seconds = Histogram("logwitness_diagnosis_seconds", "The time that a diagnosis took.", registry=registry)
        self.archive, inbox = Archive(self.settings.home), Inbox(self.settings.home)
        self.leases = Leases(self.archive, timedelta(minutes=options.keep_minutes))
        workers = [Worker(self.settings, self.roots) for _ in range(options.workers)]
        self.jobs = Jobs(workers, self._store, self._on_end)
        unfinished = Gauge("logwitness_diagnoses_unfinished", "Diagnoses that wait or run.", registry=registry)
        unfinished.set_function(lambda: sum(not job.is_over for job in self.jobs.latest()))
        attempts = Counter("logwitness_deliveries", "Attempts to send a message.", ["state"], registry=registry)
        self.alerts = Dispatcher(
            inbox,
            self.archive,
            self.jobs,
            self.request_for,
            channels,
            options.workers,
            lambda attempt: attempts.labels(attempt.state).inc(),
        )
        alerted = Gauge("logwitness_alerts_unfinished", "Diagnoses for alerts that wait or run.", registry=registry)
        alerted.set_function(lambda: self.alerts.unfinished)

    def request_for(self, question: Question) -> Request:
        """The request, with each name held to the roots. It reads the disk, so call it on a thread."""
        if not question.compare and not question.current_logs:
            raise InputError("name the logs, in compare or current_logs")
        healthy, incident = question.compare or (None, None)
        compare = (self.roots.healthy(healthy), self.roots.logs(incident)) if healthy and incident else None
        return self.request(question, compare, tuple(map(self.roots.logs, question.current_logs)))

    def request(self, question: Question, compare: tuple[str, str] | None, current_logs: tuple[str, ...]) -> Request:
        """The request for logs that the server itself has vouched for."""
        request = replace(self.options.request, query=question.query, compare=compare, current_logs=current_logs)
        request = replace(
            request,
            since=question.since,
            until=question.until,
            timezone=question.timezone or request.timezone,
            encoding=question.encoding,
        )
        request = replace(request, baseline_offset=question.baseline_offset)
        check_request(request)
        return request

    def close(self) -> None:
        self.alerts.close()
        self.jobs.close()
        self.leases.close()
        self.archive.close()

    def _store(self, job: Job, report: Report, worker: Worker) -> None:
        source = None if job.uploads else Question.of(job.request).model_dump_json(exclude_defaults=True)
        self.archive.begin(job.id, job.asked, source, report)
        if job.keep:
            self.leases.grant(job.id, worker, job.uploads)

    def _on_end(self, job: Job, seconds: float) -> None:
        self._ended.labels(job.report.verdict if job.report else "failed").inc()
        self._seconds.observe(seconds)
        if url := self.settings.webhook_url:
            threading.Thread(target=hooks.post, args=(url, job), daemon=True).start()
