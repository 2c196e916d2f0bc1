"""The diagnoses that were asked for: a bounded queue, and the latest of them with their steps."""

import queue
import secrets
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from logwitness.analysis.redaction import safe
from logwitness.domain.report import Report, Step
from logwitness.domain.request import Request
from logwitness.errors import LogwitnessError
from logwitness.server import uploads
from logwitness.server.workers import Worker

Status = Literal["queued", "running", "done", "failed"]
MOST_WAITING, MOST_KEPT = 64, 1000


class BusyError(LogwitnessError):
    """The queue is full."""


@dataclass
class Job:
    """`uploads` is the folder of its uploaded logs, which is deleted before it counts as over, unless `keep`."""

    request: Request
    uploads: Path | None = None
    keep: bool = False
    id: str = field(default_factory=lambda: secrets.token_hex(12))
    asked: datetime = field(default_factory=lambda: datetime.now(UTC))
    status: Status = "queued"
    steps: list[Step] = field(default_factory=list)
    report: Report | None = None
    error: str | None = None
    webhook: str | None = None

    @property
    def is_over(self) -> bool:
        return self.status in ("done", "failed")


class Jobs:
    """`store` gets each report before its job counts as done. `on_end` is told of each finished job and its seconds."""

    def __init__(
        self,
        workers: list[Worker],
        store: Callable[[Job, Report, Worker], None],
        on_end: Callable[[Job, float], None],
    ) -> None:
        self._store, self._on_end, self._folder = store, on_end, Path.cwd()
        self._waiting: queue.Queue[Job] = queue.Queue(MOST_WAITING)
        self._kept: OrderedDict[str, Job] = OrderedDict()
        self._workers = workers
        self._closed, self._submitting = False, threading.Lock()
        for worker in self._workers:
            threading.Thread(target=self._serve, args=(worker,), daemon=True).start()

    def check_room(self) -> None:
        """Refuse before an upload is read, and not after."""
        if self._waiting.full():
            raise BusyError(f"{MOST_WAITING} diagnoses are waiting already; ask again in a moment")

    def submit(self, job: Job) -> Job:
        with self._submitting:
            self.check_room()
            self._waiting.put_nowait(job)
            self._kept[job.id] = job
            if len(self._kept) > MOST_KEPT:
                self.forget(next(kept.id for kept in reversed(self.latest()) if kept.is_over))
        return job

    def get(self, id: str) -> Job | None:
        return self._kept.get(id)

    def latest(self) -> list[Job]:
        return list(self._kept.values())[::-1]

    def forget(self, id: str) -> None:
        self._kept.pop(id, None)

    def close(self) -> None:
        self._closed = True
        for worker in self._workers:
            worker.close()
        for job in self.latest():
            uploads.delete_folder(job.uploads)

    def _serve(self, worker: Worker) -> None:
        while (job := self._waiting.get()) and not self._closed:
            job.status, began = "running", time.monotonic()
            try:
                held = job.id if job.keep else None
                report = worker.answer(job.request, job.uploads or self._folder, job.steps.append, held)
                self._store(job, report, worker)
                job.report = report
            except LogwitnessError as error:
                job.error = safe(str(error))
                worker.release(job.id)
            if not (job.keep and job.report):
                uploads.delete_folder(job.uploads)
            job.status = "done" if job.report else "failed"
            self._on_end(job, time.monotonic() - began)
