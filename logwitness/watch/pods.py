"""Follows Kubernetes pods by collecting their recent logs and events again and again, and keeping what is new."""

import math
import time
from contextlib import closing
from dataclasses import replace

from logwitness.errors import LogwitnessError
from logwitness.sources.inputs.kubernetes.pods import collect
from logwitness.sources.inputs.logfile import LogFile, Problem, open_bytes
from logwitness.sources.inputs.spool import Spool
from logwitness.watch.feed import HISTORY_SECONDS, Chunk, Cutter, Rounds, Troubles

# Each round costs the API server a request for each container.
ROUND_SECONDS = 3.0
# Rounds overlap by this much, so that a slow answer or a node's clock loses no line.
_OVERLAP_SECONDS = 10


class Pods(Rounds):
    """`NAMESPACE`, `NAMESPACE/POD` or `NAMESPACE/LABEL=VALUE`. Pods that come later are followed too.

    Only the first round has to succeed. After a later one that fails, the next takes in its time too.
    """

    def __init__(self, target: str, troubles: Troubles, from_start: bool = False) -> None:
        self._target, self._troubles = target, troubles
        self._seen: dict[str, set[bytes]] = {}
        self._cutters: dict[str, Cutter] = {}
        self._services: set[str] = set()
        self._read_at = time.monotonic()
        first = self._round(None if from_start else HISTORY_SECONDS)
        super().__init__(self._next_round, ROUND_SECONDS, first, from_start)

    def services(self) -> set[str]:
        return self._services

    def _next_round(self) -> list[Chunk]:
        now, spec = time.monotonic(), f"k8s:{self._target}"
        try:
            chunks = self._round(min(math.ceil(now - self._read_at) + _OVERLAP_SECONDS, HISTORY_SECONDS))
        except LogwitnessError as error:
            reason = str(error).removeprefix(f"{spec}: ")
            self._troubles.add(Problem(spec, f"could not be read for a while: {reason}"))
            return []
        self._read_at = now
        return chunks

    def _round(self, seconds: int | None) -> list[Chunk]:
        """Every line has a time stamp, so one that the last round had too is the same line."""
        chunks, whole, self._services = [], True, set()
        seen: dict[str, set[bytes]] = {}
        with closing(Spool()) as spool:
            for file in list(collect(self._target, spool, since_seconds=seconds)):
                if isinstance(file, Problem):
                    self._troubles.add(file)
                    whole = False
                    continue
                self._services.add(file.service)
                with open_bytes(file) as stream:
                    lines = stream.read().splitlines(keepends=True)
                # By stream, since a restart turns a container's log into its "previous" one.
                known = self._seen.get(file.stream, set())
                seen.setdefault(file.stream, set()).update(lines)
                cutter = self._cutters.setdefault(file.stream, Cutter(_unspooled(file)))
                chunks += cutter.cut(b"".join(line for line in lines if line not in known), last=True)
        # A stream that could not be read is not gone, and its lines will not be new when it is back.
        self._seen = seen if whole else self._seen | seen
        self._cutters = {stream: self._cutters[stream] for stream in self._seen}
        return chunks


def _unspooled(file: LogFile) -> LogFile:
    return replace(file, path=file.path.removesuffix(".previous"), extent=None)
