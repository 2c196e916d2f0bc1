"""The small summary of some records, and the merging of summaries in bounded memory."""

from dataclasses import dataclass, field

import polars as pl

from logwitness.analysis.scan.folding import MAX_SHAPES, Folds

# The records that are counted together. Tables refer to a group by this hash of it, which is smaller and quicker.
GROUPED_BY = ("file", "service", "level", "status", "key")
GROUP = pl.struct(GROUPED_BY).hash().alias("group")

# Enough to recognise a message and to match what is known of it; the whole line is read from the file when cited.
EXAMPLE_CHARS = 500
# About 20 MB when finished. Past it, buckets double in width.
MAX_TIMELINE_ROWS = 200_000
# About 34 years: wider buckets would save nothing more.
_WIDEST_BUCKET_SECONDS = 1 << 30
# Parts are merged once they hold this many rows, which keeps both the merging and the waiting parts cheap.
_PENDING_SHAPE_ROWS = 40_000
_PENDING_TIMELINE_ROWS = 150_000
# About eleven days. Longer is a misread, and the limit keeps sums of microseconds in range.
_LONGEST_SECONDS = 1e6


@dataclass(frozen=True)
class Profile:
    """`shapes` has a row for each `group`; `timeline` one for each group and bucket (its start, in epoch seconds)."""

    shapes: pl.DataFrame
    timeline: pl.DataFrame
    bucket_seconds: int = 1
    folds: Folds = field(default_factory=Folds)


def profile(records: pl.DataFrame, parsed: pl.DataFrame | None = None) -> Profile:
    """The profile of shaped records, or of skimmed ones that name the row of `parsed` that they are `like`.

    Durations are whole microseconds, so that sums do not depend on their order.
    """
    micros = (pl.col("duration").clip(0, _LONGEST_SECONDS) * 1e6).round().cast(pl.Int64, strict=False)
    group = "group" if "group" in records.columns else GROUP
    rows = records.select(group, "time", "line", row=pl.int_range(pl.len()), micros=micros)
    sums = rows.group_by("group").agg(
        pl.min("row"),
        count=pl.len().cast(pl.Int64),
        first_time=pl.min("time"),
        last_time=pl.max("time"),
        first_line=pl.min("line"),
        last_line=pl.max("line"),
        timed=pl.count("micros").cast(pl.Int64),
        micros_sum=pl.sum("micros"),
        micros_max=pl.max("micros"),
    )
    described, places = (records, sums["row"]) if parsed is None else (parsed, records["like"].gather(sums["row"]))
    firsts = described.select(*GROUPED_BY, "pattern", "site", example=pl.col("message").fill_null(""))[places]
    # Joining makes a copy. A slice would keep the whole block of text in memory.
    firsts = firsts.with_columns(pl.col("example").str.head(EXAMPLE_CHARS) + "", pl.col("pattern", "service") + "")
    shapes = firsts.hstack(sums.drop("row"))
    timeline = (
        rows.select("group", bucket=pl.col("time").dt.epoch("s"))
        .drop_nulls("bucket")
        .group_by("group", "bucket")
        .agg(count=pl.len().cast(pl.Int64))
    )
    return Profile(shapes, timeline)


class Merger:
    """Adds up profiles. Below `max_shapes` the sum is the same however the records were split or ordered."""

    def __init__(self, first: Profile, max_shapes: int = MAX_SHAPES, max_timeline_rows: int = MAX_TIMELINE_ROWS):
        self._max_shapes, self._max_timeline_rows = max_shapes, max_timeline_rows
        self._shapes, self._timelines = [first.shapes], [first.timeline]
        self._bucket_seconds, self._folds = first.bucket_seconds, first.folds

    def add(self, part: Profile) -> None:
        """Takes in the profile of more records, as `profile` returned it."""
        shapes, timeline = fold(part.shapes, part.timeline, self._folds)
        self._shapes.append(shapes)
        self._timelines.append(_rebucket(timeline, self._bucket_seconds) if self._bucket_seconds > 1 else timeline)
        if sum(frame.height for frame in self._shapes[1:]) > _PENDING_SHAPE_ROWS:
            self._merge_shapes()
        if sum(frame.height for frame in self._timelines[1:]) > _PENDING_TIMELINE_ROWS:
            self._merge_timelines()

    def result(self) -> Profile:
        """The sum so far."""
        self._merge_shapes()
        self._merge_timelines()
        return Profile(self._shapes[0], self._timelines[0], self._bucket_seconds, self._folds)

    def _merge_shapes(self) -> None:
        shapes = _sum_shapes(pl.concat(self._shapes))
        folds = self._folds.widened(shapes, self._max_shapes)
        if folds is not self._folds:
            shapes, timeline = fold(shapes, pl.concat(self._timelines), folds)
            self._folds, self._timelines = folds, [timeline]
        self._shapes = [shapes]

    def _merge_timelines(self) -> None:
        timeline = pl.concat(self._timelines, rechunk=True)
        if timeline.height > self._max_timeline_rows:
            # Each group needs a row however wide the buckets are, so only the rows beyond that count.
            allowed = self._max_timeline_rows + timeline["group"].n_unique()
            while self._bucket_seconds < _WIDEST_BUCKET_SECONDS and _rows(timeline, self._bucket_seconds) > allowed:
                self._bucket_seconds *= 2
        self._timelines = [_rebucket(timeline, self._bucket_seconds)]


def fold(shapes: pl.DataFrame, timeline: pl.DataFrame, folds: Folds) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The two tables of a profile, with these folds."""
    if not folds:
        return shapes, timeline
    folded = folds.apply(shapes).with_columns(GROUP)
    moves = shapes.select("group", moved=folded["group"]).unique()
    timeline = timeline.join(moves, on="group").with_columns(group="moved").drop("moved")
    return _sum_shapes(folded), _rebucket(timeline, 1)


def _sum_shapes(shapes: pl.DataFrame) -> pl.DataFrame:
    return (
        shapes.sort("first_line")
        .group_by("group")
        .agg(
            pl.first(*GROUPED_BY, "pattern", "site", "example"),
            pl.sum("count"),
            pl.min("first_time"),
            pl.max("last_time"),
            pl.min("first_line"),
            pl.max("last_line"),
            pl.sum("timed", "micros_sum"),
            pl.max("micros_max"),
        )
        .with_columns(pl.col("pattern", "example") + "")
        .select(shapes.columns)
    )


def _rebucket(timeline: pl.DataFrame, seconds: int) -> pl.DataFrame:
    return timeline.group_by("group", pl.col("bucket") // seconds * seconds).agg(pl.sum("count"))


def _rows(timeline: pl.DataFrame, seconds: int) -> int:
    """How many rows `_rebucket` would give, which is much quicker to count than to make."""
    return int(timeline.select((pl.col("group") ^ (pl.col("bucket") // seconds).hash()).n_unique()).item())
