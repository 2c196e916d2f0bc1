"""The merged time line of all files, a page at a time."""

import os
from datetime import UTC, datetime, timedelta

import polars as pl

from logwitness.analysis.evidence.selection import filters
from logwitness.analysis.phrases import clock, listed
from logwitness.analysis.query.kinds import Kinds
from logwitness.analysis.query.matching import finds, match
from logwitness.analysis.question.window import is_time_of_day, read_moment, read_zone
from logwitness.analysis.redaction import CUT, safe
from logwitness.analysis.scan.selection import naive_utc
from logwitness.analysis.scan.stores import no_records
from logwitness.analysis.scan.tables import GROUP_COLUMNS
from logwitness.domain.page import Choices, Histogram, Line, Page
from logwitness.domain.query import MOST_ROWS, Filter
from logwitness.domain.record import LogRecord
from logwitness.errors import InputError

# The place of each selected record is held in memory, in about 70 bytes.
MOST_SELECTED = 20_000_000
# Scrolling asks for one filter again and again, and its histogram for the same without its times.
_KEPT_FILTERS = 3
_LINE_LENGTH, _MESSAGE_LENGTH = 2000, 300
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
        lines = tuple(
            self._line(LogRecord.from_row(row), row["kind"]) for row in self._kinds.of(records, "kind").rows(named=True)
        )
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

    def moment(self, text: str | None, flag: str) -> datetime | None:
        """A time as a user types it. A time of day falls on the last day of the logs on which they cover it."""
        zone, span = read_zone(self._kinds.case.coverage.timezone), self._kinds.span
        if span is None or not is_time_of_day(text):
            return read_moment(text, flag, zone)
        first, last = (edge.replace(tzinfo=UTC) for edge in span)
        day = last.astimezone(zone).date()
        moments = [read_moment(text, flag, zone, day - timedelta(days=back)) for back in (0, 1)]
        return next((one for one in moments if one and first <= one <= last), moments[0])

    def record(self, place: str) -> LogRecord:
        """The record that holds FILE:LINE. The end of a path will do for FILE, if only one file has it."""
        name, _, number = place.rpartition(":")
        if not (name and number.isdecimal()):
            raise InputError(f"{safe(place, 200)}: write a place as an id such as E3, or as FILE:LINE")
        paths = [file.path for file in self._logs.files]
        cited = os.path.abspath(name)  # noqa: PTH100 (a link must not be followed)
        found = [path for path in paths if os.path.abspath(path) == cited] or [  # noqa: PTH100
            path for path in paths if path.endswith(f"/{name}")
        ]
        if len(found) != 1:
            raise InputError(f"{safe(name, 200)} is {'several' if found else 'none'} of these logs' files")
        holds = (pl.col("line") <= int(number[:15])) & (pl.col("end_line") >= int(number[:15]))
        if (rows := self._logs.records(limit=1, files=found, where=holds)).is_empty():
            raise InputError(f"{safe(found[0])} has no record at line {number[:15]}")
        return LogRecord.from_row(rows.row(0, named=True))

    def why_empty(self, filter: Filter) -> str:
        """Which part of a filter leaves nothing, and what it could be instead."""
        if (span := self._kinds.span) and not finds(Filter(since=filter.since, until=filter.until), self._kinds):
            return f"No record is in that time. The logs run from {clock(span[0])} to {clock(span[1])}."
        if filter.services and not finds(Filter(services=filter.services), self._kinds):
            return safe(
                f"No record is from that service. There are {listed([*self.choices().services, 'no others'], 20)}."
            )
        return "No record matches."

    def _places(self, filter: Filter) -> pl.DataFrame:
        places = self._kept.pop(filter) if filter in self._kept else self._search(filter)
        self._kept = dict([*self._kept.items(), (filter, places)][-_KEPT_FILTERS:])
        return places

    def _search(self, filter: Filter) -> pl.DataFrame:
        columns = ("time", "line", *GROUP_COLUMNS)
        parts, held = [], 0
        for selector in match(filter, self._kinds).selectors:
            for records in self._logs.stream(**filters(selector)):
                parts.append(records.select(columns))
                if (held := held + records.height) > MOST_SELECTED:
                    raise InputError(f"more than {MOST_SELECTED:,} records match; give a shorter time or a service")
        places = pl.concat(parts or [no_records(self._logs.tables).select(columns)])
        in_order = len(parts) == 1 and places["time"].is_sorted(nulls_last=True)
        return places if in_order else places.sort(_ORDER, nulls_last=True)

    def _line(self, record: LogRecord, kind: str) -> Line:
        more = (record.detail or "").splitlines() if record.end_line > record.line else []
        if len(more) > 2 * _TRACE_ENDS:
            more = [*more[:_TRACE_ENDS], CUT, *more[-_TRACE_ENDS:]]
        return Line(
            path=record.file,
            line=record.line,
            end_line=record.end_line,
            time=record.time,
            service=safe(record.service, 200),
            level=record.level,
            text=safe(record.raw, _LINE_LENGTH),
            message=safe(record.headline, _MESSAGE_LENGTH),
            more=tuple(safe(text, _LINE_LENGTH) for text in more),
            template=kind,
            evidence=self._kinds.case.ledger.id_at(record.file, record.line),
        )
