"""The merged time line of all files, a page at a time."""

from datetime import datetime, timedelta

import polars as pl

from logwitness.analysis.evidence.selection import filters
from logwitness.analysis.query.kinds import Kinds
from logwitness.analysis.redaction import CUT, safe
from logwitness.analysis.scan.selection import naive_utc
from logwitness.analysis.scan.stores import no_records
from logwitness.analysis.scan.tables import GROUP_COLUMNS
from logwitness.domain.evidence import Selector
from logwitness.domain.page import Choices, Histogram, Line, Page
from logwitness.domain.query import MOST_ROWS, Filter
from logwitness.errors import InputError

# The place of each selected record is held in memory, in about 70 bytes.
MOST_SELECTED = 20_000_000
# Scrolling asks for one filter again and again, and its histogram for the same without its times.
_KEPT_FILTERS = 3
_LINE_LENGTH = 2000
_TRACE_ENDS = 20
_ORDER = ("time", "file", "line")
_WIDTHS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400)


class Explorer:
    """Pages of one case's records. Turning a page does not search again."""

    def __init__(self, kinds: Kinds) -> None:
        self._kinds, self._logs = kinds, kinds.case.incident
        self._kept: dict[Filter, pl.DataFrame] = {}

    def page(self, filter: Filter, offset: int, limit: int, focus: int | None = None) -> Page:
        """The records from `offset` on. A negative one counts from the end."""
        if not 1 <= limit <= MOST_ROWS:
            raise InputError(f"a page has 1 to {MOST_ROWS:,} records, not {limit:,}")
        places = self._places(filter)
        offset = min(offset, places.height) if offset >= 0 else max(0, places.height + offset)
        records = self._logs.at(places.slice(offset, limit).select("file", "line").rows())
        lines = tuple(map(self._line, self._kinds.of(records, "kind").iter_rows(named=True)))
        return Page(lines=lines, offset=offset, total=places.height, focus=focus)

    def offset_of(self, filter: Filter, time: datetime | None, path: str = "", line: int = 0) -> int:
        """How many of the selected records come before this time, or before this record."""
        when, file = pl.col("time"), pl.col("file")
        same = when == naive_utc(time) if time else when.is_null()
        earlier = when < naive_utc(time) if time else when.is_not_null()
        before = earlier | (same & ((file < path) | ((file == path) & (pl.col("line") < line))))
        return int(self._places(filter).select(before.sum()).item())

    def histogram(self, filter: Filter, periods: int) -> Histogram:
        """At most this many periods, of a round length, over the filter's times or else those of its records."""
        if not 2 <= periods <= MOST_ROWS:
            raise InputError(f"a histogram has 2 to {MOST_ROWS:,} periods, not {periods:,}")
        places = self._places(filter)
        first, last = places.select(first=pl.min("time"), last=pl.max("time")).row(0)
        if first is None:
            return Histogram(start=None, seconds=1, lines=(), alarming=())
        if filter.since and filter.until:
            first, last = naive_utc(filter.since), naive_utc(filter.until)
        least = (last - first).total_seconds() / (periods - 1)
        seconds = next((width for width in _WIDTHS if width >= least), int(least // _WIDTHS[-1] + 1) * _WIDTHS[-1])
        width = timedelta(seconds=seconds)
        start = first - (first - datetime.min) % width
        period = (pl.col("time") - start).dt.total_seconds() // seconds
        counts = self._kinds.of(places.group_by(*GROUP_COLUMNS, period=period).len(), "alarming").drop_nulls("period")
        sums = counts.group_by("period").agg(pl.sum("len"), pl.col("len").filter("alarming").sum().alias("alarming"))
        lines, alarming = ([0] * ((last - start) // width + 1) for _ in range(2))
        for at, every, bad in sums.iter_rows():
            lines[at], alarming[at] = every, bad
        return Histogram(start=start, seconds=seconds, lines=tuple(lines), alarming=tuple(alarming))

    def choices(self) -> Choices:
        """What there is to filter by."""

        def counted(column: str) -> dict[str, int]:
            totals = self._logs.shapes.group_by(pl.col(column).cast(pl.String)).agg(pl.sum("count")).drop_nulls()
            return dict(totals.sort("count", column, descending=[True, False]).iter_rows())

        services = {safe(name, 200): count for name, count in counted("service").items()}
        return Choices(services=services, levels=counted("level"), files=counted("file"))

    def _places(self, filter: Filter) -> pl.DataFrame:
        places = self._kept.pop(filter) if filter in self._kept else self._search(filter)
        self._kept = dict([*self._kept.items(), (filter, places)][-_KEPT_FILTERS:])
        return places

    def _search(self, filter: Filter) -> pl.DataFrame:
        columns = ("time", "line", *GROUP_COLUMNS)
        parts, held = [], 0
        for selector in self._selectors(filter):
            for records in self._logs.stream(**filters(selector)):
                parts.append(records.select(columns))
                if (held := held + records.height) > MOST_SELECTED:
                    raise InputError(f"more than {MOST_SELECTED:,} records match; give a shorter time or a service")
        places = pl.concat(parts or [no_records(self._logs.tables).select(columns)])
        in_order = len(parts) == 1 and places["time"].is_sorted(nulls_last=True)
        return places if in_order else places.sort(_ORDER, nulls_last=True)

    def _selectors(self, filter: Filter) -> list[Selector]:
        from logwitness.analysis.question.matching import codes

        rows = self._kinds.rows.filter(pl.col("kind").is_in(filter.templates) | pl.col("shape").is_in(filter.templates))
        if filter.templates and rows.is_empty():
            return []
        return [
            Selector(
                shapes=tuple(rows["shape"]),
                files=filter.files,
                services=filter.services,
                levels=filter.levels,
                statuses=tuple(codes(filter.statuses)),
                all_of=filter.text,
                words=filter.ids,
                since=filter.since,
                until=filter.until,
            )
        ]

    def _line(self, row: dict[str, object]) -> Line:
        path, line, end = str(row["file"]), int(str(row["line"])), int(str(row["end_line"]))
        more = str(row["detail"] or "").splitlines() if end > line else []
        if len(more) > 2 * _TRACE_ENDS:
            more = [*more[:_TRACE_ENDS], CUT, *more[-_TRACE_ENDS:]]
        return Line.model_validate(
            {name: row[name] for name in ("line", "end_line", "time", "level")}
            | {
                "path": path,
                "service": safe(str(row["service"]), 200),
                "text": safe(str(row["raw"]), _LINE_LENGTH),
                "more": [safe(text, _LINE_LENGTH) for text in more],
                "template": row["kind"],
                "evidence": self._kinds.case.ledger.id_at(path, line),
            }
        )
