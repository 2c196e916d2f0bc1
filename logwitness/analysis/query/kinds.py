"""The kinds of message in a case's logs, with all that a query asks of them, worked out once."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from logwitness.analysis.case import Case
from logwitness.analysis.scan.tables import GROUP_COLUMNS, name_of
from logwitness.analysis.scan.templates import group

_KIND = ("template", "service", "level", "status")


@dataclass(frozen=True)
class Kinds:
    """A kind is one service's template at one level and status. Its id is the same in every run on the same logs."""

    case: Case

    @cached_property
    def rows(self) -> pl.DataFrame:
        """The profile's rows, with `template`, the `kind` that it belongs to, and whether it is `alarming`."""
        shapes = self.case.incident.shapes
        plain = shapes["pattern"].str.replace(r"^message repeated \S+ times: \[ ?(.*?)\]?$", "$1")
        rows = shapes.with_columns(template=pl.Series(group(plain.to_list()), dtype=pl.String))
        kinds = rows.select(_KIND).unique()
        ids = [name_of(template, " ".join(map(str, rest))) for template, *rest in kinds.iter_rows()]
        kinds = kinds.with_columns(kind=pl.Series(ids, dtype=pl.String))
        alarming = pl.col("level").cast(pl.String).is_in(["warning", "error", "critical"]) | (pl.col("status") >= 500)
        rows = rows.join(kinds, on=_KIND, nulls_equal=True, maintain_order="left")
        return rows.with_columns(alarming=alarming.fill_null(False))

    def of(self, records: pl.DataFrame, *columns: str) -> pl.DataFrame:
        """Records, or counts of them, with these columns of their kinds."""
        known = self.rows.select(*GROUP_COLUMNS, *columns)
        return records.join(known, on=GROUP_COLUMNS, how="left", nulls_equal=True, maintain_order="left")
