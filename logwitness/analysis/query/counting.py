"""Counts, groups and orders the selected records exactly, however large the logs, and finds the ones to cite."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from logwitness.analysis.evidence.selection import filters, records_at
from logwitness.analysis.query.facets import Facet
from logwitness.analysis.query.kinds import Kinds
from logwitness.analysis.query.matching import Match
from logwitness.analysis.query.numbers import Number
from logwitness.analysis.query.vocabulary import NotUnderstoodError
from logwitness.analysis.scan.selection import Selection
from logwitness.analysis.scan.tables import GROUP_COLUMNS
from logwitness.domain.evidence import Selector
from logwitness.domain.record import LogRecord

_REPEATED = r"^message repeated (\d{1,9}) times: \["
_LAST_REPEATED = r"^(?:-+ )?last message repeated (\d{1,9}) times?"
# PAM logs the first failure of a connection in full, and the rest as one line.
_MORE_FAILURES = r"^PAM (\d{1,9}) more authentication failure"
_STANDS_FOR_MANY = r"^message repeated |^PAM \S+ more authentication failure"
# Each "last message repeated" line is matched to the line before it in memory.
_MAX_REPEAT_LINES = 200_000
ORDER = ("time", "file", "line")
_IN_PROFILE = frozenset({"service", "status", "level", "file", "template", "wording"})


@dataclass(frozen=True)
class Counter:
    """The records of one match."""

    kinds: Kinds
    match: Match
    repeats: bool = True
    """Whether "message repeated 5 times" counts as five, as it does for events, or as one, as it does for lines."""

    @cached_property
    def table(self) -> pl.DataFrame:
        """For each row of the profile: the `count` of records, the `total` of events that those stand for, their
        first `time`, their `last`, and the `line` of one."""
        plain = Selector()
        narrowed = any(
            getattr(selector, name) != getattr(plain, name)
            for selector in self.match.selectors
            for name in ("since", "until", "all_of", "words", "none_of", "slower_than")
        )
        if self.match.selectors and (narrowed or self._weighed or self._repeated is not None):
            parts = [records.group_by(GROUP_COLUMNS).agg(_sums("time")) for records in self._weighted()]
            if parts:
                return pl.concat(parts).group_by(GROUP_COLUMNS).agg(_sums("last"))
        rows = self.match.rows.clear() if narrowed else self.match.rows
        return rows.select(
            *GROUP_COLUMNS, "count", total="count", time="first_time", last="last_time", line="first_line"
        )

    @property
    def total(self) -> int:
        """How many events there are."""
        return int(self.table["total"].sum())

    @property
    def records(self) -> int:
        """How many records tell of them."""
        return int(self.table["count"].sum())

    def by(self, facets: Sequence[Facet]) -> pl.DataFrame:
        """Like `groups`, the largest first."""
        keys = [f"key{at}" for at in range(len(facets))]
        return self.groups(facets).sort("total", *keys, descending=[True, *[False] * len(keys)])

    def groups(self, facets: Sequence[Facet]) -> pl.DataFrame:
        """Like `table`, for each value of the facets, as `key0`, `key1` and so on. Nulls are left out."""
        keys = [f"key{at}" for at in range(len(facets))]

        def summed(frame: pl.DataFrame, last: str) -> pl.DataFrame:
            return frame.drop_nulls(keys).group_by(keys).agg(*_sums(last, "first"), pl.first("file"))

        if all(facet.one in _IN_PROFILE for facet in facets):
            return summed(self._keyed(self.table.sort(ORDER, nulls_last=True), facets), "last")
        parts = [summed(self._keyed(records, facets), "time") for records in self._weighted()]
        return summed(pl.concat(parts).sort(ORDER, nulls_last=True), "last") if parts[1:] else parts[0]

    def numbers(self, number: Number, facets: Sequence[Facet] = ()) -> pl.DataFrame:
        """The `value`, `unit`, place and facets of each record that has the number. Of several units, the commonest."""
        for way in range(len(number.patterns)):
            parts = []
            for records in self.frames():
                records = records.hstack(number.values(records, way)).drop_nulls("value")
                keys = [f"key{at}" for at in range(len(facets))]
                parts.append(self._keyed(records, facets).select(*ORDER, "value", "unit", *keys).drop_nulls(keys))
            if parts and (found := pl.concat(parts)).height:
                return found.filter(pl.col("unit") == pl.col("unit").mode().max())
        raise NotUnderstoodError(f"these records give no {number.name}")

    def frames(self) -> Iterator[pl.DataFrame]:
        """The records, in frames of bounded size."""
        for selector in self.match.selectors:
            yield from self.kinds.case.incident.stream(**filters(selector))

    def first(self) -> LogRecord:
        """The earliest record."""
        return self.some(1)[0]

    def some(self, most: int) -> list[LogRecord]:
        """The earliest records."""
        logs = self.kinds.case.incident
        found = pl.concat(logs.records(limit=most, **filters(selector)) for selector in self.match.selectors)
        return [LogRecord.from_row(row) for row in found.sort(ORDER, nulls_last=True).head(most).iter_rows(named=True)]

    def last(self) -> LogRecord:
        """The latest record. Its time is known, so only that moment is read."""
        logs, since = self.kinds.case.incident, self.table.select(pl.max("last")).item()
        selectors = [selector.model_copy(update={"since": since}) for selector in self.match.selectors]
        found = [records.sort(ORDER).tail(1) for one in selectors for records in logs.stream(**filters(one))]
        return LogRecord.from_row(pl.concat(found).sort(ORDER).row(-1, named=True))

    def read(self, places: pl.DataFrame) -> list[LogRecord]:
        """The records at each `file` and `line`."""
        return records_at(self.kinds.case.incident, places.select("file", "line").rows())

    def _keyed(self, frame: pl.DataFrame, facets: Sequence[Facet]) -> pl.DataFrame:
        if any(facet.one in ("template", "wording") for facet in facets):
            frame = self.kinds.of(frame, "template", "pattern")
        return frame.with_columns(facet.values(frame).alias(f"key{at}") for at, facet in enumerate(facets))

    def _weighted(self) -> Iterator[pl.DataFrame]:
        one = pl.lit(1, pl.Int64)
        stated = (pl.col("message").str.extract(pattern).cast(pl.Int64) for pattern in (_REPEATED, _MORE_FAILURES))
        weight = pl.coalesce(*stated, one) if self._weighed else one
        yield from (records.with_columns(count=one, total=weight) for records in self.frames())
        for selector in self.match.selectors if self._repeated is not None else ():
            assert self._repeated is not None
            yield Selection(**filters(selector)).of(self._repeated).with_columns(count=one - 1, total="again")

    @cached_property
    def _weighed(self) -> bool:
        return self.repeats and self.match.rows["pattern"].str.contains(_STANDS_FOR_MANY).any()

    @cached_property
    def _repeated(self) -> pl.DataFrame | None:
        """The records that a classic syslog's "last message repeated N times" follows, with that N as `again`."""
        logs = self.kinds.case.incident
        shapes = logs.shapes.filter(
            pl.col("example").str.contains(_LAST_REPEATED), pl.col("file").is_in(self.match.rows["file"].implode())
        )
        if shapes.is_empty() or not self.repeats:
            return None
        if shapes["count"].sum() > _MAX_REPEAT_LINES:
            raise NotUnderstoodError('there are too many "last message repeated" lines to count exactly')
        again = pl.col("message").str.extract(_LAST_REPEATED).cast(pl.Int64)
        lines = pl.concat(
            records.select("file", "line", again=again) for records in logs.stream(shapes=shapes["shape"].to_list())
        ).sort("file", "line")
        run = (pl.col("line") - pl.int_range(pl.len())).alias("run")
        runs = lines.group_by("file", run).agg(pl.min("line") - 1, pl.sum("again")).drop("run")
        return logs.at(runs.select("file", "line").rows()).join(runs, on=["file", "line"])


def _sums(last: str, line: str = "min") -> list[pl.Expr]:
    """Within one file the least line will do; across files it must be the one that goes with the first `file`."""
    place = pl.min("line") if line == "min" else pl.first("line")
    return [pl.sum("count"), pl.sum("total"), pl.min("time"), pl.max(last).alias("last"), place]
