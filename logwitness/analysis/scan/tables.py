"""A finished profile, in which each shape has a name that is the same in every process and version."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2b

import polars as pl

from logwitness.analysis.scan.folding import COMMON_COUNT, ELLIPSIS, Folds, is_severe
from logwitness.analysis.scan.profile import GROUP, Profile, fold
from logwitness.analysis.scan.shaping import key

GROUP_COLUMNS = ("file", "service", "level", "status", "shape")

# Twelve hex digits fit inside a Polars string view. Among 100,000 shapes, two share a name once in 50,000 sets.
_NAME_BYTES = 6


def name_of(pattern: str, site: str = "") -> str:
    """The name of a shape."""
    return blake2b(f"{pattern}\n{site}".encode(), digest_size=_NAME_BYTES).hexdigest()


@dataclass(frozen=True)
class Tables:
    """What a log set knows without reading anything again, which is also what a saved baseline holds."""

    shapes: pl.DataFrame
    timeline: pl.DataFrame
    bucket_seconds: int
    starts: pl.DataFrame
    """The starts (`severe`, `start`) under which rare patterns were folded."""

    @cached_property
    def _names(self) -> pl.DataFrame:
        return self.shapes.select("shape", key=key(pl.col("pattern"), pl.col("site"))).unique("key")

    @cached_property
    def _folds(self) -> Folds:
        return Folds(self.starts, _spared(self.shapes))

    @property
    def folded(self) -> int:
        """How many records are counted under a start."""
        patterns = (self.starts["start"] + ELLIPSIS).implode()
        return int(self.shapes.filter(pl.col("pattern").is_in(patterns))["count"].sum())

    def name(self, records: pl.DataFrame) -> pl.DataFrame:
        """Shaped records with `shape` in place of `key`, `pattern` and `site`."""
        if not self.starts.is_empty():
            records = self._folds.apply(records)
        return records.join(self._names, on="key", how="left", maintain_order="left").drop("key", "pattern", "site")

    def in_time_order(self, newest_first: list[str]) -> "Tables":
        """In these files a message's `first_line`, where it began, is the one furthest down."""
        if not newest_first:
            return self
        turned = pl.when(pl.col("file").is_in(newest_first))
        shapes = self.shapes.with_columns(
            first_line=turned.then("last_line").otherwise("first_line"),
            last_line=turned.then("first_line").otherwise("last_line"),
        )
        return replace(self, shapes=shapes)

    def folded_like(self, other: "Tables") -> "Tables":
        """These tables with the other's folds too. A shape that is common here, or that the other has, is spared."""
        if other.starts.is_empty():
            return self
        starts = pl.concat([self.starts, other.starts]).unique().sort("severe", "start")
        common = pl.sum("count").over("shape") >= COMMON_COUNT
        spared = _spared(self.shapes.filter(common | pl.col("shape").is_in(other.shapes["shape"].implode())))
        shapes = self.shapes.with_columns(key=key(pl.col("pattern"), pl.col("site"))).with_columns(GROUP)
        names = shapes.select("key", "shape").unique()
        timeline = self.timeline.join(names, on="shape").select(GROUP, pl.col("bucket").dt.epoch("s"), "count")
        shapes = shapes.with_columns(
            (pl.col(f"duration_{name}") * 1e6).round().cast(pl.Int64).alias(f"micros_{name}") for name in ("sum", "max")
        )
        shapes, folds = shapes.drop("shape", "duration_sum", "duration_max"), Folds(starts, spared)
        return finish(Profile(*fold(shapes, timeline, folds), self.bucket_seconds, folds), names.iter_rows())


def finish(profile: Profile, known: Iterable[tuple[int, str]] = ()) -> Tables:
    """Name the shapes, but for those whose names are `known` by key, and put the rows in a fixed order."""
    kinds = profile.shapes.select("key", "pattern", "site").unique("key")
    given = dict(known)
    digests = [given.get(key) or name_of(pattern, site) for key, pattern, site in kinds.iter_rows()]
    names = kinds.select("key", shape=pl.Series(digests, dtype=pl.String))
    named = profile.shapes.join(names, on="key")
    shapes = named.select(
        *GROUP_COLUMNS,
        *("pattern", "site", "example", "count", "first_time", "last_time", "first_line", "last_line", "timed"),
        duration_sum=pl.col("micros_sum") / 1e6,
        duration_max=pl.col("micros_max") / 1e6,
    )
    bucket = (pl.col("bucket") * 1_000_000).cast(pl.Datetime("us"))
    timeline = profile.timeline.join(named.select("group", *GROUP_COLUMNS), on="group")
    timeline = timeline.select(*GROUP_COLUMNS, bucket, "count")
    starts = profile.folds.starts.sort("severe", "start")
    return Tables(shapes.sort("file", "first_line"), timeline, profile.bucket_seconds, starts)


def _spared(shapes: pl.DataFrame) -> pl.DataFrame:
    whole = shapes.filter(~pl.col("pattern").str.ends_with(ELLIPSIS))
    return whole.select(severe=is_severe(), key=key(pl.col("pattern"), pl.col("site"))).unique()
