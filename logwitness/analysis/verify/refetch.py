"""Asks a store again for a cited record, and Prometheus for a cited series."""

import math
from contextlib import ExitStack, closing
from datetime import datetime
from functools import partial

from logwitness.analysis.fetching import Fetcher, is_query
from logwitness.analysis.metrics.looking import shown_labels
from logwitness.analysis.scan.logset import ScanOptions
from logwitness.domain.evidence import Series
from logwitness.errors import InputError, UnavailableError
from logwitness.sources.inputs.logfile import LogFile, Problem
from logwitness.sources.inputs.stores.address import read_address
from logwitness.sources.inputs.stores.filing import MARK, lines_of
from logwitness.sources.inputs.stores.paging import patiently
from logwitness.sources.inputs.stores.prometheus import Prometheus
from logwitness.sources.inputs.stores.store import MILLISECOND, Entry, Span, StoreError, nanoseconds
from logwitness.sources.reading import ReadOptions

# Prometheus refuses more.
_MOST_STEPS = 11_000
# A scrape that was under way when the series was read may since have added to its last steps.
_UNSETTLED_SECONDS = 15


class Refetcher:
    """Each instant of a store, and each file of a host, is asked for once. `resources` lets go of the files."""

    def __init__(self, fetcher: Fetcher, resources: ExitStack) -> None:
        self._fetcher, self._resources = fetcher, resources
        self._files: dict[str, list[LogFile]] = {}
        self._instants: dict[tuple[str, int], list[Entry | Problem]] = {}

    def file(self, path: str, encoding: str | None) -> LogFile:
        """A cited file of another host."""
        if is_query(whole := path.partition("!/")[0]):
            raise InputError(f"{path}: a quote from a store without its record's id")
        if whole not in self._files:
            found = self._fetcher.find([whole], ScanOptions(ReadOptions(encoding=encoding)))
            self._files[whole] = self._resources.enter_context(found).files
        if file := next((file for file in self._files[whole] if file.path == path), None):
            return file
        raise InputError(f"{path}: no such file")

    def lines(self, store: str, quote: str, id: str | None = None) -> list[str]:
        """The lines that a store has at the time with which a quote begins: all, or those of one record."""
        try:
            start = nanoseconds(datetime.fromisoformat(quote.partition(MARK.rstrip())[0])) // MILLISECOND * MILLISECOND
        except (ValueError, TypeError) as error:
            raise InputError("a quote from a store without its time") from error
        if not is_query(store):
            raise InputError("a quote names no store to fetch it from")
        if (store, start) not in self._instants:
            self._instants[store, start] = self._fetcher.records(read_address(store), Span(start, start + MILLISECOND))
        items = self._instants[store, start]
        entries = [item for item in items if isinstance(item, Entry) and id in (None, item.id)]
        if not entries and (problem := next((item for item in items if isinstance(item, Problem)), None)):
            raise UnavailableError(f"{problem.path}: {problem.reason}")
        return [line.replace("\0", "") for entry in entries for line in lines_of(entry)]

    def differs(self, series: Series) -> str | None:
        """How Prometheus now disagrees with a cited series, if it does."""
        if not 0 < len(series.values) <= _MOST_STEPS or series.seconds < 1:
            return "a series without its values"
        with closing(Prometheus(self._fetcher.settings.prometheus)) as prometheus:
            start, steps = int(series.start.timestamp()), len(series.values)
            ask = partial(prometheus.series, series.query, start, series.seconds, steps)
            try:
                found, _ = patiently(ask, "Prometheus", self._fetcher.notes.append)
            except StoreError as error:
                raise UnavailableError(f"Prometheus: {error}") from error
        now = next((samples.values for samples in found if shown_labels(samples.labels) == series.labels), None)
        if now is None:
            return "Prometheus no longer has the series"
        settled = steps - math.ceil(_UNSETTLED_SECONDS / series.seconds)
        for at, (then, value) in enumerate(zip(series.values, now, strict=True)):
            # An unsettled step may have been overtaken by a later sample, but its value must still be in the series.
            if not any(_same(then, other) for other in ([value] if at < settled else now[: at + 1])):
                return f"step {at + 1} was {then} and is now {value}"
        return None


def _same(one: float | None, other: float | None) -> bool:
    return one == other or (one is not None and other is not None and math.isclose(one, other, rel_tol=1e-6))
