"""Divides one set of logs at a time into two profiles, which can then be compared like two sets."""

from dataclasses import replace
from datetime import datetime

import polars as pl

from logwitness.analysis.phrases import clock
from logwitness.analysis.scan.logset import LogSet
from logwitness.analysis.scan.profile import EXAMPLE_CHARS
from logwitness.analysis.scan.tables import GROUP_COLUMNS
from logwitness.errors import InputError

_KEY = (*GROUP_COLUMNS, "later")


def split_at(logs: LogSet, time: datetime) -> tuple[LogSet, LogSet]:
    """The profile of the records before `time`, and of the rest. Records with no time are in neither."""
    first, last = logs.shapes.select(pl.min("first_time"), pl.max("last_time")).row(0)
    if first is None:
        raise InputError("these logs have no times, so they cannot be split at one")
    if not first < time <= last:
        raise InputError(
            f"nothing lies on one side of {clock(time)}: the logs run from {clock(first)} to {clock(last)}"
        )
    parts = pl.concat(_summed(records, time) for records in logs.stream()).sort("first_line")
    sums = parts.group_by(_KEY).agg(
        pl.first("example"),
        pl.sum("count", "timed", "duration_sum"),
        pl.min("first_time", "first_line"),
        pl.max("last_time", "last_line", "duration_max"),
    )
    shapes = sums.join(logs.shapes.select("shape", "pattern", "site").unique("shape"), on="shape")
    later = pl.col("bucket") >= time
    return (
        _side(logs, shapes.filter(~pl.col("later")), logs.timeline.filter(~later)),
        _side(logs, shapes.filter("later"), logs.timeline.filter(later)),
    )


def _summed(records: pl.DataFrame, time: datetime) -> pl.DataFrame:
    return (
        records.with_columns(later=pl.col("time") >= time)
        .drop_nulls("later")
        .group_by(_KEY)
        .agg(
            example=pl.first("message").fill_null("").str.head(EXAMPLE_CHARS),
            count=pl.len().cast(pl.Int64),
            timed=pl.count("duration").cast(pl.Int64),
            duration_sum=pl.sum("duration"),
            duration_max=pl.max("duration"),
            first_time=pl.min("time"),
            last_time=pl.max("time"),
            first_line=pl.min("line"),
            last_line=pl.max("line"),
        )
    )


def _side(logs: LogSet, shapes: pl.DataFrame, timeline: pl.DataFrame) -> LogSet:
    shapes = shapes.select(logs.shapes.columns).sort("file", "first_line")
    spans = shapes.group_by("file").agg(pl.sum("count"), pl.min("first_time"), pl.max("last_time"))
    found = {path: rest for path, *rest in spans.iter_rows()}
    files = [
        replace(file, records=count, first_time=first, last_time=last)
        for file in logs.files
        for count, first, last in [found.get(file.path, (0, None, None))]
    ]
    return LogSet(files, [], replace(logs.tables, shapes=shapes, timeline=timeline))
