"""Where a log set's records come from: memory for small inputs, and the files themselves for large ones."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Protocol

import polars as pl

from logwitness.analysis.scan import rereading
from logwitness.analysis.scan.engines import on_threads
from logwitness.analysis.scan.pages import Pages
from logwitness.analysis.scan.selection import Selection
from logwitness.analysis.scan.shaping import shape_records
from logwitness.analysis.scan.tables import Tables
from logwitness.sources.reading import Block, Source, parse


class Store(Protocol):
    def first(self, tables: Tables, selection: Selection, limit: int) -> pl.DataFrame:
        """The first selected records, by time (those without one last), file and line."""

    def all(self, tables: Tables, selection: Selection) -> Iterator[pl.DataFrame]:
        """Every selected record, in frames of bounded size and in no fixed order."""

    def at(self, tables: Tables, places: pl.DataFrame) -> pl.DataFrame:
        """The records that start at these places (`file`, `line`), in the order of `first`."""


def no_records(tables: Tables) -> pl.DataFrame:
    """An empty frame with the columns of a query's answer."""
    return tables.name(shape_records(parse([]).drop("block")))


def _ordered(records: pl.DataFrame) -> pl.DataFrame:
    return records.sort("time", "file", "line", nulls_last=True)


@dataclass
class InMemory:
    """Shaped records, which are named and ordered on first use."""

    shaped: pl.DataFrame
    _named: tuple[Tables, pl.DataFrame] | None = field(default=None, init=False)

    def first(self, tables: Tables, selection: Selection, limit: int) -> pl.DataFrame:
        return next(self.all(tables, selection)).head(limit)

    def all(self, tables: Tables, selection: Selection) -> Iterator[pl.DataFrame]:
        yield selection.of(self._records(tables))

    def at(self, tables: Tables, places: pl.DataFrame) -> pl.DataFrame:
        near = self._records(tables).filter(pl.col("line").is_in(places["line"].implode()))
        return near.join(places, on=["file", "line"], how="semi", maintain_order="left")

    def _records(self, tables: Tables) -> pl.DataFrame:
        if self._named is None or self._named[0] is not tables:
            self._named = tables, _ordered(tables.name(self.shaped)).rechunk()
        return self._named[1]


@dataclass(frozen=True)
class InFiles:
    """Records that are parsed again for each query, from the pages that can match."""

    sources: Mapping[str, Source]
    pages: Pages
    window: Selection

    def first(self, tables: Tables, selection: Selection, limit: int) -> pl.DataFrame:
        found = no_records(tables)
        for step, left in rereading.steps(rereading.candidates(self.pages, tables.shapes, selection)):
            for records in self._read(step, tables, selection):
                found = _ordered(pl.concat([found, records])).head(limit)
            if found.height == limit and (not limit or left.is_empty() or _is_before(found, left)):
                break
        return found

    def all(self, tables: Tables, selection: Selection) -> Iterator[pl.DataFrame]:
        return self._read(rereading.candidates(self.pages, tables.shapes, selection), tables, selection)

    def at(self, tables: Tables, places: pl.DataFrame) -> pl.DataFrame:
        pages = rereading.holding(self.pages, places)
        return _ordered(pl.concat([no_records(tables), *self._read(pages, tables, Selection(), places)]))

    def _read(
        self, pages: pl.DataFrame, tables: Tables, selection: Selection, places: pl.DataFrame | None = None
    ) -> Iterator[pl.DataFrame]:
        def select(blocks: list[Block]) -> pl.DataFrame:
            records = selection.with_text(
                parse(blocks).drop("block").filter(self.window.of_scan() & selection.of_times())
            )
            if places is not None:
                records = records.join(places, on=["file", "line"], how="semi")
            records = selection.of(tables.name(shape_records(records)))
            # Joining makes a copy, so that the few records found do not keep the whole batch in memory.
            return records.with_columns(pl.col(pl.String) + "")

        return on_threads(select, rereading.read(pages, self.sources, selection))


def _is_before(found: pl.DataFrame, pages: pl.DataFrame) -> bool:
    """Whether the last record found comes before anything that these pages, which are in order, can hold."""
    time, file, line = found.select("time", "file", "line").row(-1)
    earliest, next_file, next_line = pages.select("earliest", "file", "first_line").row(0)
    if time == earliest:
        return bool((file, line) < (next_file, next_line))
    return time is not None and (earliest is None or time < earliest)
