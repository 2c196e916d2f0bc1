"""The investigations whose logs are still open, and the time at which each lets go of them."""

import logging
import threading
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from logwitness.errors import LogwitnessError
from logwitness.server import uploads
from logwitness.server.archive import Archive
from logwitness.server.workers import ClosedError, Worker

# Each may hold several hundred megabytes. One more closes the one that was asked last the longest ago.
MOST_OPEN = 8
_SWEEP_SECONDS = 1.0
# A server that is alive deletes its own uploads on time. After this much more, any other may.
_ABANDONED = timedelta(minutes=1)


@dataclass
class Lease:
    """`folder` has its uploads, if there are any."""

    worker: Worker
    folder: Path | None
    until: datetime


class Leases:
    """Each lasts for `span` from the last question."""

    def __init__(self, archive: Archive, span: timedelta) -> None:
        self._archive, self._span = archive, span
        self._open: dict[str, Lease] = {}
        self._stopped = threading.Event()
        threading.Thread(target=self._sweep, daemon=True).start()

    def grant(self, id: str, worker: Worker, folder: Path | None) -> None:
        self._open[id] = lease = Lease(worker, folder, datetime.now(UTC))
        self.renew(lease)

    def renew(self, lease: Lease) -> None:
        lease.until = datetime.now(UTC) + self._span
        if lease.folder:
            self._archive.note_upload(lease.folder, lease.until)

    def find(self, id: str) -> Lease | None:
        lease = self._open.get(id)
        return lease if lease and lease.worker.holds(id) and lease.until > datetime.now(UTC) else None

    def held(self, id: str) -> Lease:
        if (lease := self.find(id)) is None:
            raise ClosedError
        return lease

    def end(self, id: str) -> None:
        """Let go of the logs, and delete any that were uploaded."""
        if lease := self._open.pop(id, None):
            lease.worker.release(id)
            uploads.delete_folder(lease.folder)

    def close(self) -> None:
        self._stopped.set()
        for id in list(self._open):
            self.end(id)

    def _sweep(self) -> None:
        looked = datetime.min.replace(tzinfo=UTC)
        while not self._stopped.wait(_SWEEP_SECONDS):
            newest = sorted(self._open.copy().items(), key=lambda item: item[1].until, reverse=True)
            for place, (id, _) in enumerate(newest):
                if place >= MOST_OPEN or not self.find(id):
                    self.end(id)
            if (now := datetime.now(UTC)) - looked > _ABANDONED:
                looked = now
                try:
                    for folder in self._archive.take_due_uploads(now - _ABANDONED):
                        uploads.delete_folder(folder)
                except LogwitnessError as error:
                    logging.getLogger(__name__).warning("%s", error)
