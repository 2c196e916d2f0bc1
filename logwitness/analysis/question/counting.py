"""Counts the selected records exactly, however large the logs, and finds the ones to cite."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from logwitness.analysis.evidence.selection import filters
from logwitness.analysis.question.conditions import NotUnderstoodError
from logwitness.analysis.question.facets import Facet
from logwitness.analysis.question.matching import LAST_REPEATED, REPEATED, Match
from logwitness.analysis.scan.logset import LogSet
from logwitness.analysis.scan.selection import Selection
from logwitness.domain.record import LogRecord

# PAM logs the first failure of a connection in full, and the rest as one line.
_MORE_FAILURES = r"^PAM (\d{1,9}) more authentication failure"
_STANDS_FOR_MANY = r"^message repeated |^PAM \S+ more authentication failure"
# Each "last message repeated" line is matched to the line before it in memory.
_MAX_REPEAT_LINES = 200_000
_ORDER = ("time", "file", "line")


@dataclass(frozen=True)
class Counter:
    """The matched records, grouped by shape, service, status and the value of each facet."""

    logs: LogSet
    match: Match
    facets: Sequence[Facet] = ()
    repeats: bool = True
    """Whether "message repeated 5 times" counts as five, as it does for events, or as one, as it does for lines."""

    @cached_property
    def table(self) -> pl.DataFrame:
        """The groups, with their `count` of records and the `total` of events that those stand for."""
        by = [pl.col("shape"), pl.col("service"), pl.col("status"), *map(self._value, self.facets)]
        weighed = self.repeats and self.match.rows["pattern"].str.contains(_STANDS_FOR_MANY).any()
        parts = []
        for selector in self.match.selectors:
            counts = self.logs.count(by=[*by, _weight()] if weighed else by, **filters(selector))
            total = pl.col("count") * (pl.col("weight") if weighed else 1)
            parts.append(counts.with_columns(total=total).drop("weight", strict=False))
            if self.repeats and self._repeated is not None:
                again = Selection(**filters(selector)).of(self._repeated)
                parts.append(again.select(*by, count=pl.lit(0, pl.Int64), total="again"))
        if not parts:
            return pl.DataFrame(schema={"count": pl.Int64, "total": pl.Int64})
        return pl.concat(parts, how="vertical_relaxed")

    @property
    def total(self) -> int:
        """How many events there are."""
        return int(self.table["total"].sum())

    @property
    def records(self) -> int:
        """How many records tell of them."""
        return int(self.table["count"].sum())

    def by(self, column: str, *, in_order: bool = False) -> list[tuple[str, int]]:
        """The total for each value of a column or facet, the largest first. Records with no value are left out."""
        totals = self.table.group_by(pl.col(column).cast(pl.String)).agg(pl.sum("total")).drop_nulls()
        return (totals.sort(column) if in_order else totals.sort("total", column, descending=[True, False])).rows()

    def first(self, facet: Facet | None = None, value: str = "") -> LogRecord:
        """The earliest record, or the earliest with this value of a facet."""
        found = []
        for selector in self.match.selectors:
            found.append(
                self.logs.records(limit=1, **filters(selector, self._value(facet) == value if facet else None))
            )
        return LogRecord.from_row(pl.concat(found).sort(_ORDER, nulls_last=True).row(0, named=True))

    def last(self) -> LogRecord:
        """The latest record."""
        found = []
        for selector in self.match.selectors:
            chosen = filters(selector)
            if chosen["where"] is None and selector.until is None and selector.since is None:
                # The profile knows when the last one was, so only that moment is read.
                chosen["since"] = self.match.rows.select(pl.max("last_time")).item()
            found += [records.sort(_ORDER).tail(1) for records in self.logs.stream(**chosen)]
        return LogRecord.from_row(pl.concat(found).sort(_ORDER).row(-1, named=True))

    def _value(self, facet: Facet) -> pl.Expr:
        return facet.value.cast(pl.String).alias(column_of(facet))

    @cached_property
    def _repeated(self) -> pl.DataFrame | None:
        """The records that a classic syslog's "last message repeated N times" follows, with that N as `again`."""
        shapes = self.logs.shapes.filter(
            pl.col("example").str.contains(LAST_REPEATED), pl.col("file").is_in(self.match.rows["file"].implode())
        )
        if shapes.is_empty():
            return None
        if shapes["count"].sum() > _MAX_REPEAT_LINES:
            raise NotUnderstoodError("too many repeat lines")
        again = pl.col("message").str.extract(LAST_REPEATED).cast(pl.Int64)
        lines = pl.concat(
            records.select("file", "line", again=again)
            for records in self.logs.stream(shapes=shapes["shape"].to_list())
        ).sort("file", "line")
        run = (pl.col("line") - pl.int_range(pl.len())).alias("run")
        runs = lines.group_by("file", run).agg(pl.min("line") - 1, pl.sum("again")).drop("run")
        return self.logs.at(runs.select("file", "line").rows()).join(runs, on=["file", "line"])


def column_of(facet: Facet) -> str:
    """The name of a facet's column in `Counter.table`."""
    return f"by {facet.one}"


def _weight() -> pl.Expr:
    stated = (pl.col("message").str.extract(pattern).cast(pl.Int64) for pattern in (REPEATED, _MORE_FAILURES))
    return pl.coalesce(*stated, 1).alias("weight")
