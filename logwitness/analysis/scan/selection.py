"""Which records a query asks for."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime

import polars as pl


def naive_utc(time: datetime) -> datetime:
    """A time as the frames hold it."""
    return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time


def _all(tests: list[pl.Expr], column: str = "file") -> pl.Expr:
    # Polars 2.2 fails to filter a frame of several chunks by an expression that is made only of literals.
    return pl.all_horizontal(pl.col(column).is_not_null(), *tests)


@dataclass(frozen=True)
class Selection:
    """Every part must hold. None selects everything, and an empty collection nothing. Both times are included."""

    shapes: Collection[str] | None = None
    files: Collection[str] | None = None
    services: Collection[str] | None = None
    levels: Collection[str] | None = None
    statuses: Collection[int] | None = None
    since: datetime | None = None
    until: datetime | None = None
    contains: Collection[str] = ()
    """Any of these, in `raw` or `detail`, in any letter case."""
    where: pl.Expr | None = None

    def of_groups(self) -> pl.Expr:
        """The part that a profile can answer."""
        named = {"shape": self.shapes, "file": self.files, "service": self.services, "level": self.levels}
        tests = [
            pl.col(name).cast(pl.String).is_in(pl.Series(list(values), dtype=pl.String).implode())
            for name, values in named.items()
            if values is not None
        ]
        if self.statuses is not None:
            tests.append(pl.col("status").is_in(pl.Series(list(self.statuses), dtype=pl.Int16).implode()))
        return _all(tests)

    def of_times(self, first: str = "time", last: str = "time") -> pl.Expr:
        """Whether the span between two columns meets the window. With a window, what has no time does not."""
        return _all(self._bounds(first, last))

    def of_scan(self) -> pl.Expr:
        """The window as a scan applies it: a record with no time might be inside, so it is kept."""
        return _all(self._bounds("time", "time"), "line").fill_null(True)

    def text_pattern(self) -> str:
        """`contains` as a regular expression."""
        return "(?i)" + "|".join(map(pl.escape_regex, self.contains))

    def with_text(self, records: pl.DataFrame) -> pl.DataFrame:
        """The records that pass `contains`."""
        if not self.contains:
            return records
        return records.filter(pl.any_horizontal(pl.col("raw", "detail").str.contains(self.text_pattern())))

    def of(self, records: pl.DataFrame) -> pl.DataFrame:
        """The selected records, with the cheap tests first."""
        records = self.with_text(records.filter(self.of_groups() & self.of_times()))
        return records if self.where is None else records.filter(self.where)

    def _bounds(self, first: str, last: str) -> list[pl.Expr]:
        since = [pl.col(last) >= naive_utc(self.since)] if self.since else []
        return since + ([pl.col(first) <= naive_utc(self.until)] if self.until else [])
