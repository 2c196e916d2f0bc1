"""Follows a store by asking for its latest records again and again, and keeping those that are new."""

import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace

from logwitness.analysis.fetching import DEFAULT_WINDOW
from logwitness.analysis.redaction import safe
from logwitness.config import Settings
from logwitness.errors import InputError, UnavailableError
from logwitness.sources.inputs.logfile import LogFile, Problem
from logwitness.sources.inputs.stores.address import Address
from logwitness.sources.inputs.stores.connections import connect
from logwitness.sources.inputs.stores.filing import Filing, encoded
from logwitness.sources.inputs.stores.paging import read_span
from logwitness.sources.inputs.stores.store import SECOND, Entry, Span, StoreError
from logwitness.watch.feed import HISTORY_SECONDS, Chunk, Rounds, Troubles

ROUND_SECONDS = 5.0
# Shippers send in batches, and an index shows them a moment later. A record that takes longer than this is missed.
LATE_SECONDS = 30
# A round is held in memory. One that is cut short here goes on in the next.
MOST_IN_A_ROUND = 200_000


class Records(Rounds):
    """One query. A round that fails is told of, and the next one takes in its time too."""

    def __init__(self, address: Address, settings: Settings, troubles: Troubles, from_start: bool = False) -> None:
        if address.since or address.until:
            raise InputError(f"{address}: a watch follows the present; leave out since= and until=")
        self._name, self._troubles, self._store = str(address), troubles, connect(address, settings)
        self._filing = Filing(address, self._store.link)
        self._most, self._is_behind = settings.max_records, False
        self._seen: Counter[Entry] = Counter()
        self._lines: Counter[str] = Counter()
        self._is_whole = False
        back = DEFAULT_WINDOW.total_seconds() if from_start else HISTORY_SECONDS
        self._start = time.time_ns() - int(back) * SECOND
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            try:
                first = self._round()
            except StoreError as error:
                raise UnavailableError(safe(f"{address}: {error}")) from error
            on_failure.pop_all()
        if not from_start and self._is_behind:
            # A part of the past is enough to learn from, and the rest of it must not arrive as a flood.
            self._start = time.time_ns()
        super().__init__(self._next_round, ROUND_SECONDS, first, from_start)

    def services(self) -> set[str]:
        """A query names no services, so these are the ones that it has given so far."""
        return self._filing.services() if self._is_whole else set()

    def close(self) -> None:
        self._store.close()

    def _next_round(self) -> list[Chunk]:
        try:
            return self._round()
        except StoreError as error:
            self._troubles.add(Problem(self._name, f"could not be read for a while: {error}"))
            return []

    def _round(self) -> list[Chunk]:
        span, known, fresh, whole = Span(self._start, time.time_ns()), self._seen.copy(), [], True
        self._is_whole = False
        for item in read_span(self._store, self._name, span, self._troubles.tell, self._most):
            if isinstance(item, Problem):
                self._troubles.add(item)
                whole = False
            elif known[item] > 0:
                known[item] -= 1
            else:
                fresh.append(item)
                if len(fresh) == MOST_IN_A_ROUND:
                    break
        self._seen.update(fresh)
        # What was left out is asked for again, until it is too old to matter.
        settled = span.end - (LATE_SECONDS if whole else HISTORY_SECONDS) * SECOND
        self._is_behind, self._is_whole = len(fresh) == MOST_IN_A_ROUND, whole
        self._start = max(self._start, fresh[-1].time if self._is_behind else settled)
        self._seen = Counter({entry: count for entry, count in self._seen.items() if entry.time >= self._start})
        return self._chunks(fresh)

    def _chunks(self, entries: list[Entry]) -> list[Chunk]:
        files: dict[LogFile, list[tuple[bytes, bytes]]] = {}
        for entry in entries:
            files.setdefault(self._filing.file_of(entry), []).append(encoded(entry))
        chunks = []
        for file, records in files.items():
            text, ids = (b"".join(column) for column in zip(*records, strict=True))
            chunks.append(Chunk(replace(file, recheckable=False), self._lines[file.path] + 1, text, ids=ids))
            self._lines[file.path] += chunks[-1].lines
        return chunks
