"""The diagnoses that were asked for: a bounded queue, and the latest reports, which are kept in memory only."""

import queue
import secrets
import shutil
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from logwitness.analysis.redaction import safe
from logwitness.config import Settings
from logwitness.domain.report import Report, Step
from logwitness.domain.request import Request
from logwitness.errors import LogwitnessError
from logwitness.server.workers import Worker

Status = Literal["queued", "running", "done", "failed"]
MOST_WAITING, MOST_KEPT = 64, 1000


class BusyError(LogwitnessError):
    """The queue is full."""


@dataclass
class Job:
    """`uploads` is the folder of its uploaded logs, which is deleted before it counts as over."""

    request: Request
    uploads: Path | None = None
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
    """`on_end` is told of each finished job, and the seconds that it took."""

    def __init__(self, settings: Settings, workers: int, on_end: Callable[[Job, float], None]) -> None:
        self._on_end, self._folder = on_end, Path.cwd()
        self._waiting: queue.Queue[Job] = queue.Queue(MOST_WAITING)
        self._kept: OrderedDict[str, Job] = OrderedDict()
        self._workers = [Worker(settings) for _ in range(workers)]
        self._closed = False
        for worker in self._workers:
            threading.Thread(target=self._serve, args=(worker,), daemon=True).start()

    def check_room(self) -> None:
        """Refuse before an upload is read, and not after."""
        if self._waiting.full():
            raise BusyError(f"{MOST_WAITING} diagnoses are waiting already; ask again in a moment")

    def submit(self, job: Job) -> Job:
        """Call it from the event loop only."""
        self.check_room()
        self._waiting.put_nowait(job)
        self._kept[job.id] = job
        if len(self._kept) > MOST_KEPT:
            del self._kept[next(id for id, kept in self._kept.items() if kept.is_over)]
        return job

    def get(self, id: str) -> Job | None:
        return self._kept.get(id)

    def latest(self) -> list[Job]:
        return list(reversed(self._kept.values()))

    def close(self) -> None:
        self._closed = True
        for worker in self._workers:
            worker.close()
        for job in self._kept.values():
            _delete_uploads(job)

    def _serve(self, worker: Worker) -> None:
        while (job := self._waiting.get()) and not self._closed:
            job.status, began = "running", time.monotonic()
            try:
                job.report = worker.answer(job.request, job.uploads or self._folder, job.steps.append)
            except LogwitnessError as error:
                job.error = safe(str(error))
            _delete_uploads(job)
            job.status = "done" if job.report else "failed"
            self._on_end(job, time.monotonic() - began)


def _delete_uploads(job: Job) -> None:
    if job.uploads:
        shutil.rmtree(job.uploads, ignore_errors=True)
