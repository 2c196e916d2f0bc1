"""Boils a poll down to counts, with the same reader as a question. Nothing here loops over lines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from logwitness.analysis.scan.profile import EXAMPLE_CHARS
from logwitness.analysis.scan.shaping import shape_records
from logwitness.domain.evidence import Level
from logwitness.sources.reading import Block, ReadOptions, Source, parse, recognise
from logwitness.watch.feed import Chunk
from logwitness.watch.window import spool

# Where nearly every line differs, only this many kinds of a poll are looked at, the gravest first.
MOST_KINDS = 1000
_MOST_SOURCES = 2000


class Count(NamedTuple):
    """The records of one shape in one poll."""

    service: str
    level: Level | None
    status: int | None
    pattern: str
    site: str
    example: str
    records: int
    timed: int
    seconds: float


class Breach(NamedTuple):
    """The samples of one metric that are over its limit, by the host (or else the service) that they are about."""

    subject: str
    metric: str
    samples: int
    highest: float


@dataclass(frozen=True)
class Counted:
    """`span` is the time that the lines' own stamps cover, which in a replay is far more than they took to arrive."""

    counts: Sequence[Count] = ()
    breaches: Sequence[Breach] = ()
    span: float = 0.0


class Counter:
    """Remembers how each source is read."""

    def __init__(self, options: ReadOptions, limits: Mapping[str, float]) -> None:
        self._options, self._limits = options, limits
        self._sources: dict[str, Source] = {}

    def count(self, chunks: Sequence[Chunk]) -> Counted:
        if not chunks:
            return Counted()
        self._meet(chunks)
        blocks = [Block(self._sources[c.file.path], c.first_line - 1, c.first_line, c.data) for c in chunks]
        records = shape_records(parse(blocks))
        kinds = records.group_by("service", "level", "status", "key", maintain_order=True).agg(
            pl.first("pattern", "site", "message"), records=pl.len(), timed=pl.count("duration"), sum=pl.sum("duration")
        )
        if kinds.height > MOST_KINDS:
            rank = pl.col("level").to_physical().fill_null(1)
            kinds = kinds.top_k(MOST_KINDS, by=[rank, "records"])
        rows = kinds.drop("key").with_columns(pl.col("message").fill_null("").str.head(EXAMPLE_CHARS)).iter_rows()
        spans = records.group_by("block").agg(span=(pl.max("time") - pl.min("time")).dt.total_seconds())["span"]
        return Counted([Count(*row) for row in rows], self._breaches(records), max(spans.drop_nulls(), default=0.0))

    def _breaches(self, records: pl.DataFrame) -> list[Breach]:
        message = pl.col("message")
        samples = records.filter(message.str.contains_any(list(self._limits)))
        if samples.is_empty():
            return []
        values = (
            message.str.extract(rf"(?:^|\W){pl.escape_regex(name)}\"? ?[=:] ?\"?(\d+(?:\.\d+)?)").alias(name)
            for name in self._limits
        )
        over = (
            samples.select(pl.coalesce("host", "service").alias(""), *values)
            .unpivot(index="")
            .with_columns(pl.col("value").cast(pl.Float64))
            .filter(pl.col("value") > pl.col("variable").replace_strict(dict(self._limits), return_dtype=pl.Float64))
        )
        if over.is_empty():
            return []
        worst = over.group_by("", "variable", maintain_order=True).agg(pl.len(), pl.max("value"))
        return [Breach(*row) for row in worst.head(MOST_KINDS).iter_rows()]

    def _meet(self, chunks: Sequence[Chunk]) -> None:
        if len(self._sources) > _MOST_SOURCES:
            self._sources.clear()
        if new := {chunk.file.path: chunk for chunk in chunks if chunk.file.path not in self._sources}:
            with spool(list(new.values())).found as found:
                self._sources |= {source.file.path: source for source in recognise(found.files, self._options)}
