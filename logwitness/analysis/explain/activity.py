"""The time line that a report carries: each service's lines by period, beside the healthy ones."""

from collections.abc import Sequence
from datetime import datetime

import polars as pl

from logwitness.analysis.case import Case
from logwitness.analysis.redaction import safe
from logwitness.analysis.scan.logset import LogSet
from logwitness.domain.report import Activity, Timeline

PERIODS, MOST_SERVICES = 48, 10
# A stray line from long before must not squeeze the rest into one period.
_STRAY_SHARE = 0.01


def timeline_of(case: Case, cited: list[datetime], blamed: Sequence[str] = ()) -> Timeline | None:
    """The `blamed` services and those with the most alarming lines, over a span that takes in every cited time."""
    rows = _rows(case.incident)
    if rows.is_empty():
        return None
    start, end = min([_start(rows), *cited]), max([rows["bucket"][-1], *cited])
    bucket = case.incident.bucket_seconds
    seconds = int((end - start).total_seconds() // (PERIODS * bucket) + 1) * bucket
    periods = int((end - start).total_seconds() // seconds) + 1
    now = _by_period(rows, start, seconds, periods)
    healthy = _rows(case.baseline) if case.baseline else rows.clear()
    before = _by_period(healthy, _start(healthy), seconds, periods) if healthy.height else {}
    # A service that is blamed for falling silent may have no line at all.
    now |= {name: ([0] * periods, [0] * periods) for name in before if name not in now and safe(name, 80) in blamed}
    ranked = sorted(now, key=lambda name: (-sum(now[name][1]), -sum(now[name][0]), name))
    kept = sorted(ranked, key=lambda name: safe(name, 80) not in blamed)[:MOST_SERVICES]
    services = [
        Activity(
            service=safe(name, 80),
            lines=tuple(now[name][0]),
            alarming=tuple(now[name][1]),
            healthy_lines=tuple(before[name][0]) if name in before else (),
            healthy_alarming=tuple(before[name][1]) if name in before else (),
        )
        for name in ranked
        if name in kept
    ]
    return Timeline(start=start, seconds=seconds, services=tuple(services))


def _rows(logs: LogSet) -> pl.DataFrame:
    alarming = pl.col("level").cast(pl.String).is_in(["warning", "error", "critical"]) | (pl.col("status") >= 500)
    counts = logs.timeline.drop_nulls("bucket").group_by("bucket", pl.col("service").cast(pl.String))
    return counts.agg(pl.sum("count"), alarming=pl.col("count").filter(alarming).sum()).sort("bucket")


def _start(rows: pl.DataFrame) -> datetime:
    start: datetime = rows.filter(pl.col("count").cum_sum() >= _STRAY_SHARE * pl.sum("count"))["bucket"][0]
    return start


def _by_period(
    rows: pl.DataFrame, start: datetime, seconds: int, periods: int
) -> dict[str, tuple[list[int], list[int]]]:
    period = (pl.col("bucket") - start).dt.total_seconds() // seconds
    summed = rows.group_by("service", period=period).agg(pl.sum("count", "alarming"))
    counts: dict[str, tuple[list[int], list[int]]] = {}
    for service, at, lines, alarming in summed.filter(pl.col("period").is_between(0, periods - 1)).iter_rows():
        every, bad = counts.setdefault(service, ([0] * periods, [0] * periods))
        every[at], bad[at] = lines, alarming
    return counts
