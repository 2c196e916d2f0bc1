"""The last minutes of the stream, kept in memory, and spooled to an unlinked file when an alert needs them read."""

import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from logwitness.sources.inputs.files import Discovery
from logwitness.sources.inputs.stores.filing import spooled
from logwitness.watch.feed import Chunk

# Long enough to hold the deploy before a crash, or the last words of a service that has fallen silent.
LOOK_BACK = timedelta(minutes=5)
# What the graph reads in about a second. A faster stream gets a shorter window.
WINDOW_BYTES = 16 << 20


class Window:
    """Chunks with their times of arrival. The newest poll is always kept."""

    def __init__(self) -> None:
        self._polls: deque[tuple[datetime, list[Chunk]]] = deque()
        self._bytes = 0

    def add(self, chunks: list[Chunk], now: datetime) -> None:
        if chunks:
            self._polls.append((now, chunks))
            self._bytes += sum(len(chunk.data) for chunk in chunks)
        while len(self._polls) > 1 and (self._bytes > WINDOW_BYTES or self._polls[0][0] < now - LOOK_BACK):
            self._drop()

    def forget(self, until: datetime) -> None:
        """Drop what arrived up to this time: it belongs to an incident that is over."""
        while len(self._polls) > 1 and self._polls[0][0] <= until:
            self._drop()

    def chunks(self) -> list[Chunk]:
        return [chunk for _, chunks in self._polls for chunk in chunks]

    def _drop(self) -> None:
        self._bytes -= sum(len(chunk.data) for chunk in self._polls.popleft()[1])


@dataclass(frozen=True)
class Spooled:
    """Chunks as files for the reader, and for each path the number of its lines that came before them."""

    found: Discovery
    skipped: dict[str, int]


def spool(chunks: Sequence[Chunk]) -> Spooled:
    """One file for each source and rotation. The caller closes `found`."""
    runs: dict[str, dict[int, list[Chunk]]] = {}
    for chunk in chunks:
        runs.setdefault(chunk.file.path, {}).setdefault(chunk.generation, []).append(chunk)
    found, skipped = Discovery(), {}
    for path, generations in sorted(runs.items()):
        for age, generation in enumerate(sorted(generations, reverse=True)):
            run, name = generations[generation], f"{path} (rotated {age})" if age else path
            text, ids = b"".join(chunk.data for chunk in run), b"".join(chunk.ids for chunk in run)
            found.files.append(
                spooled(replace(run[0].file, path=name, modified=time.time()), [text], [ids], found.spool)
            )
            skipped[name] = run[0].first_line - 1
    return Spooled(found, skipped)
