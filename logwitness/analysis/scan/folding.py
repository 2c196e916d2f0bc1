"""Keeps the number of shapes bounded, by folding large families of rare patterns into their common start.

Warnings and errors have a budget of their own, so a flood of routine lines never costs them any detail.
"""

from dataclasses import dataclass, field

import polars as pl

from logwitness.analysis.scan.shaping import key

ELLIPSIS = "…"

# For each of the two budgets. Real systems have a few thousand shapes; this many take some tens of megabytes.
MAX_SHAPES = 30_000
# The starts that are tried, in characters, from the one that loses least.
_LENGTHS = (128, 64, 48, 32, 24, 16, 12, 8, 4, 2, 1, 0)
# Folding a smaller family saves little, and a shorter start will catch it if it is part of a flood.
_MIN_FAMILY = 20
# A pattern seen this often is a real kind of message and not part of a flood, so it is spared.
COMMON_COUNT = 5

_STARTS = pl.Schema({"severe": pl.Boolean, "start": pl.String})
_SPARED = pl.Schema({"severe": pl.Boolean, "key": pl.UInt64})
_TROUBLE = r"(?i-u:error|fail|fatal|panic|exception|denied|refused|timed out|killed)"


@dataclass(frozen=True)
class Folds:
    """A pattern with one of these starts is counted under the shortest of them, unless it is spared."""

    starts: pl.DataFrame = field(default_factory=_STARTS.to_frame)
    spared: pl.DataFrame = field(default_factory=_SPARED.to_frame)

    def __bool__(self) -> bool:
        return not self.starts.is_empty()

    def apply(self, frame: pl.DataFrame) -> pl.DataFrame:
        """The frame with `pattern`, `site` and `key` replaced where they fold. It also needs `level`."""
        if not self:
            return frame
        pattern = pl.col("pattern")
        frame = frame.with_columns(severe=is_severe(), start=pl.lit(None, pl.String))
        for (severe,), starts in self.starts.group_by("severe"):
            spared = self.spared.filter(pl.col("severe") == severe)["key"].implode()
            for length in starts["start"].str.len_chars().unique().sort():
                head = pattern.str.head(length)
                folds = (pl.col("severe") == severe) & head.is_in(starts["start"].implode()) & (head != pattern)
                start = pl.when(folds & ~pl.col("key").is_in(spared)).then(head)
                frame = frame.with_columns(start=pl.coalesce("start", start))
        folded = pl.col("start") + ELLIPSIS
        return frame.with_columns(
            pattern=pl.coalesce(folded, pattern),
            site=pl.when(folded.is_null()).then("site").otherwise(pl.lit("")),
            key=pl.when(folded.is_null()).then("key").otherwise(key(folded, pl.lit(""))),
        ).drop("start", "severe")

    def widened(self, shapes: pl.DataFrame, limit: int) -> "Folds":
        """These folds, with more if the shapes are over the limit: enough to halve them, so that it is seldom done."""
        if shapes.height <= limit:
            return self
        kinds = shapes.group_by("key", severe=is_severe()).agg(pl.first("pattern"), pl.sum("count"))
        folds = self
        for severe in (False, True):
            budget = kinds.filter(pl.col("severe") == severe)
            if budget.height <= limit:
                continue
            common = budget.filter(pl.col("count") >= COMMON_COUNT, ~pl.col("pattern").str.ends_with(ELLIPSIS))
            common = common.sort("count", "pattern", descending=[True, False]).head(limit // 4)
            starts = _choose_starts(budget.join(common, on="key", how="anti")["pattern"], limit // 4)
            folds = Folds(
                pl.concat([folds.starts, pl.DataFrame({"severe": severe, "start": starts}, _STARTS)]).unique(),
                pl.concat([folds.spared.filter(pl.col("severe") != severe), common.select(_SPARED.names())]),
            )
        return folds


def is_severe() -> pl.Expr:
    """Whether a row is in the budget of warnings and errors. With no level, its words decide."""
    level = pl.col("level").cast(pl.String)
    by_wording = pl.when(level.is_null()).then("pattern").str.contains(_TROUBLE)
    return pl.coalesce(level.is_in(["warning", "error", "critical"]), by_wording)


def _choose_starts(patterns: pl.Series, target: int) -> list[str]:
    """The longest starts, largest family first, that bring the patterns down to the target."""
    chosen: list[str] = []
    left = patterns.to_frame("pattern")
    for length in _LENGTHS:
        excess = left.height - target
        if excess <= 0:
            break
        head = pl.col("pattern").str.head(length)
        left = left.with_columns(start=pl.when(head != pl.col("pattern")).then(head))
        saved = pl.col("len") - 1
        families = (
            left.drop_nulls()
            .group_by("start")
            .len()
            .filter(pl.col("len") >= (_MIN_FAMILY if length else 1))
            .sort("len", "start", descending=[True, False])
            .filter(saved.cum_sum() - saved < excess)
        )
        chosen += families["start"].to_list()
        rest = left.join(families, on="start", how="anti").select("pattern")
        left = pl.concat([rest, families.select(pattern=pl.col("start") + ELLIPSIS)])
    return chosen
