"""Runs a `Selector` on a set of logs. Counts in a report and `logwitness verify` both go through here."""

from collections.abc import Sequence

import polars as pl

from logwitness.analysis.scan.logset import Filters, LogSet
from logwitness.analysis.scan.selection import Selection
from logwitness.domain.evidence import Selector
from logwitness.domain.record import LogRecord


def count_selected(logs: LogSet, selector: Selector) -> int:
    """The exact number of selected records."""
    return int(logs.count(**filters(selector)).item())


def select(logs: LogSet, selector: Selector, limit: int, where: pl.Expr | None = None) -> list[LogRecord]:
    """The first selected records, in time order."""
    rows = logs.records(**filters(selector, where), limit=limit)
    return [LogRecord.from_row(row) for row in rows.iter_rows(named=True)]


def select_kinds(logs: LogSet, kinds: Sequence[Selector], most: int) -> list[list[LogRecord]]:
    """The records of several kinds of message, which have at most so many each. A large log is read again only once."""
    if not kinds:
        return []
    tests = [Selection(**filters(kind)).of_groups() for kind in kinds]
    shapes = {shape for kind in kinds for shape in kind.shapes}
    rows = logs.records(shapes=shapes, where=pl.any_horizontal(tests), limit=most * len(kinds))
    return [[LogRecord.from_row(row) for row in rows.filter(test).iter_rows(named=True)] for test in tests]


def records_at(logs: LogSet, places: Sequence[tuple[str, int]]) -> list[LogRecord]:
    """The records that begin at these lines, in the same order."""
    found = {(row["file"], row["line"]): LogRecord.from_row(row) for row in logs.at(places).iter_rows(named=True)}
    return [found[place] for place in places]


def filters(selector: Selector, where: pl.Expr | None = None) -> Filters:
    """The selector as keyword arguments of `LogSet.records` and `LogSet.count`."""
    text = pl.concat_str("raw", "detail", separator="\n", ignore_nulls=True)
    tests = [text.str.contains_any([phrase], ascii_case_insensitive=True) for phrase in selector.all_of]
    tests += [text.str.contains(_whole(word)) for word in selector.words]
    tests += [~text.str.contains(_whole(word)) for word in selector.none_of]
    tests += [] if selector.slower_than is None else [pl.col("duration") > selector.slower_than]
    tests += [] if where is None else [where]
    return Filters(
        shapes=selector.shapes or None,
        files=selector.files or None,
        services=selector.services or None,
        levels=selector.levels or None,
        statuses=selector.statuses or None,
        since=selector.since,
        until=selector.until,
        contains=selector.any_of or selector.all_of[:1] or [word.split()[-1] for word in selector.words[:1]],
        where=pl.all_horizontal(tests) if tests else None,
    )


def _whole(word: str) -> str:
    return r"(?i)(?:^|[^\w.-]|\D\.)" + r"\W{1,3}".join(map(pl.escape_regex, word.split())) + r"(?:$|[^\w.-]|\.(?:$|\D))"
