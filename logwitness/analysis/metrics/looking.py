"""Asks Prometheus about the time around the onset, and turns each series that shifted into evidence."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from urllib.parse import urlencode

from logwitness.analysis.metrics.queries import Query
from logwitness.analysis.metrics.shifts import Shift, find_shift, sparkline
from logwitness.analysis.redaction import safe
from logwitness.config import Server
from logwitness.domain.evidence import Series
from logwitness.domain.report import Gap
from logwitness.sources.inputs.stores.paging import patiently
from logwitness.sources.inputs.stores.prometheus import Prometheus, Samples
from logwitness.sources.inputs.stores.store import StoreError

STEPS = 120
# Around the onset, in seconds: what is usual, how much earlier a cause may show, and how much later a scrape may.
USUAL_SECONDS, LEAD_SECONDS, LAG_SECONDS = 900, 120, 180
_NAMING = ("service", "container", "app", "job", "pod", "persistentvolumeclaim", "mountpoint", "instance")


@dataclass(frozen=True)
class Shifted:
    """A series that shifted, and the service of the logs that its labels name, if any."""

    query: Query
    shift: Shift
    series: Series
    service: str | None

    @property
    def time(self) -> datetime:
        return datetime.fromtimestamp(self.series.start.timestamp() + self.shift.step * self.series.seconds, UTC)

    @property
    def subject(self) -> str:
        labels = self.series.labels
        return self.service or next((labels[key] for key in _NAMING if key in labels), "metrics")

    @property
    def summary(self) -> str:
        shift, labels, promql = self.shift, self.series.labels, self.query.promql
        shown = [key for key in _NAMING if key in labels][:3] or sorted(labels.keys() - {"__name__"})[:3]
        name = labels.get("__name__") or safe(promql, 120)
        which = "{" + ",".join(f"{key}={json.dumps(safe(labels[key], 50))}" for key in shown) + "}" if shown else ""
        usual, furthest = (_amount(value, "bytes" in promql) for value in (shift.usual, shift.furthest))
        change = f"{'rose' if shift.furthest > shift.usual else 'fell'} from {usual} to {furthest}"
        return f"{name}{which} {change} at {self.time:%H:%M:%S} {sparkline(self.series.values, shift)}"


@dataclass
class Looked:
    """What shifted, what could not be seen, and the waits that the server asked for."""

    shifted: list[Shifted] = field(default_factory=list)
    series: int = 0
    gaps: list[Gap] = field(default_factory=list)
    waits: list[str] = field(default_factory=list)


def look(server: Server, queries: Sequence[Query], times: tuple[datetime, datetime], services: Sequence[str]) -> Looked:
    """The shifts between these times, with a little room on either side. For an onset, both are that time."""
    earliest, latest = (time.timestamp() for time in times)
    start, end = earliest - USUAL_SECONDS, min(latest + LAG_SECONDS, datetime.now(UTC).timestamp())
    looked = Looked()
    with closing(Prometheus(server)) as prometheus:
        try:
            start = max(start, _first_sample(prometheus, start, end, looked))
        except StoreError as error:
            looked.gaps.append(Gap(missing="metrics from Prometheus", reason=safe(str(error))))
            return looked
        step = max(1, math.ceil((end - start) / STEPS))
        steps = int(end - start) // step + 1
        start = int(end) - step * (steps - 1)
        first = math.floor((earliest - min(LEAD_SECONDS, (earliest - start) / 3) - start) / step)
        for query in queries:
            missing = f"the metric {safe(query.promql, 120)}"
            try:
                ask = partial(prometheus.series, query.promql, start, step, steps)
                found, warnings = patiently(ask, "Prometheus", looked.waits.append)
            except StoreError as error:
                looked.gaps.append(Gap(missing=missing, reason=safe(str(error))))
                continue
            if warnings or (not found and not query.meaning):
                reason = f"Prometheus warned: {warnings[0]}" if warnings else "It has no series at that time."
                looked.gaps.append(Gap(missing=missing, reason=safe(reason)))
            looked.series += len(found)
            for samples in found:
                if shift := find_shift(samples.values, max(0, first), query.worse):
                    series = _series(prometheus.url, query, samples, start, step)
                    looked.shifted.append(Shifted(query, shift, series, _named(samples.labels, services)))
    return looked


def _first_sample(prometheus: Prometheus, start: float, end: float, looked: Looked) -> float:
    """A server that was started a minute ago is read in seconds, and not in steps that are mostly empty."""
    if end <= start:
        raise StoreError("the logs' times are in the future; check --timezone")
    step = max(1, math.ceil((end - start) / (10 * STEPS)))
    ask = partial(prometheus.series, "count(up)", int(start), step, int(end - start) // step + 1)
    found, _ = patiently(ask, "Prometheus", looked.waits.append)
    # Metrics that are pushed have no `up`.
    return next((start + at * step for one in found for at, value in enumerate(one.values) if value), start)


def _series(url: str, query: Query, samples: Samples, start: int, step: int) -> Series:
    length = step * (len(samples.values) - 1)
    end = datetime.fromtimestamp(start + length, UTC)
    graph = {"g0.expr": query.promql, "g0.tab": 0, "g0.range_input": f"{length}s", "g0.end_input": f"{end:%F %T}"}
    return Series(
        query=query.promql,
        labels=shown_labels(samples.labels),
        start=datetime.fromtimestamp(start, UTC),
        seconds=step,
        values=samples.values,
        link=f"{url}/graph?{urlencode(graph)}",
    )


def shown_labels(labels: Mapping[str, str]) -> dict[str, str]:
    """Labels as a report holds them. An exporter chooses them, so they are as untrusted as a log."""
    return {safe(key, 100): safe(value, 200) for key, value in labels.items()}


def _named(labels: Mapping[str, str], services: Sequence[str]) -> str | None:
    """The service that the most specific label names: `redis` by `redis-exporter`, and `postgresql` by `postgres`."""
    for key in _NAMING:
        value = labels.get(key, "").lower()
        words = [word for word in re.findall(r"[a-z]+", value) if len(word) >= len("postgres")]
        whole = [name for name in services if re.search(rf"(?<![a-z]){re.escape(name.lower())}(?![a-z])", value)]
        if named := whole or [name for name in services if name.isalpha() and name.lower().startswith(tuple(words))]:
            return max(named, key=len)
    return None


def _amount(value: float, in_bytes: bool) -> str:
    for unit, size in (("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)):
        if in_bytes and abs(value) >= size:
            return f"{value / size:.1f} {unit}"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
