"""Follows Kubernetes pods by collecting their recent logs and events again and again, and keeping what is new."""

import math
import time
from contextlib import closing
from dataclasses import replace

from logwitness.sources.inputs.kubernetes.pods import collect
from logwitness.sources.inputs.logfile import LogFile, open_bytes
from logwitness.sources.inputs.spool import Spool
from logwitness.watch.feed import Chunk, Cutter

# Each round costs the API server a request for each container.
ROUND_SECONDS = 3.0
# Rounds overlap by this much, so that a slow answer or a node's clock loses no line.
_OVERLAP_SECONDS = 10
_HISTORY_SECONDS = 600


class Pods:
    """`NAMESPACE`, `NAMESPACE/POD` or `NAMESPACE/LABEL=VALUE`. Pods that come later are followed too."""

    def __init__(self, target: str, from_start: bool = False) -> None:
        self._target = target
        self._seen: dict[str, set[bytes]] = {}
        self._cutters: dict[str, Cutter] = {}
        self._began = time.monotonic()
        first = self._round(None if from_start else _HISTORY_SECONDS)
        self._history, self._unread = ([], first) if from_start else (first, [])

    def history(self) -> list[Chunk]:
        history, self._history = self._history, []
        return history

    def read(self) -> list[Chunk]:
        chunks, self._unread = self._unread, []
        if (passed := time.monotonic() - self._began) >= ROUND_SECONDS:
            self._began += passed
            chunks += self._round(math.ceil(passed) + _OVERLAP_SECONDS)
        return chunks

    def _round(self, seconds: int | None) -> list[Chunk]:
        """Every line has a time stamp, so one that the last round had too is the same line."""
        chunks = []
        seen: dict[str, set[bytes]] = {}
        with closing(Spool()) as spool:
            for file in collect(self._target, spool, since_seconds=seconds):
                if isinstance(file, LogFile):
                    with open_bytes(file) as stream:
                        lines = stream.read().splitlines(keepends=True)
                    # By stream, since a restart turns a container's log into its "previous" one.
                    known = self._seen.get(file.stream, set())
                    seen.setdefault(file.stream, set()).update(lines)
                    cutter = self._cutters.setdefault(file.stream, Cutter(_unspooled(file)))
                    chunks += cutter.cut(b"".join(line for line in lines if line not in known), last=True)
        self._seen, self._cutters = seen, {stream: self._cutters[stream] for stream in seen}
        return chunks


def _unspooled(file: LogFile) -> LogFile:
    return replace(file, path=file.path.removesuffix(".previous"), extent=None)
