"""Says in words what was asked for and what was counted."""

from collections.abc import Iterable
from datetime import datetime, timedelta

import polars as pl

from logwitness.analysis.phrases import clock, counted, listed
from logwitness.analysis.query.counting import Counter
from logwitness.analysis.query.facets import Facet, facet_named
from logwitness.analysis.query.numbers import amount
from logwitness.analysis.query.vocabulary import vocabulary
from logwitness.analysis.redaction import safe
from logwitness.domain.query import Filter, Query
from logwitness.domain.record import LogRecord

VALUE_LENGTH = 120
_MESSAGE_LENGTH = 240
_KINDS = 4
# So few records are quoted, not counted by kind.
_QUOTED = 4
_VALUES = 8
_MEASURES = {
    "count": "count", "share": "share of", "rate": "rate of", "first": "first of", "last": "last of",
    "span": "first and last of", "lines": "list", "min": "least {of} of", "max": "greatest {of} of",
    "mean": "mean {of} of", "sum": "total {of} of", "distinct": "count each different {of} in",
    "percentile": "percentile {percentile:g} of the {of} of",
}  # fmt: skip


def subject(filter: Filter, count: int = 0, *, lines: bool = False) -> str:
    """What was looked for, as it follows a number: "failed logins", "records at level warning from nginx"."""
    event = vocabulary().events.get(filter.event or "")
    one, many = ("request", "requests") if filter.statuses or filter.requests else ("record", "records")
    if event and not lines:
        one, many = event.one, event.many
    said = " and ".join(f'"{text}"' for text in (*filter.about, *filter.text, *filter.ids))
    parts = [
        "alarming " * filter.alarming + (one if count == 1 else many),
        event and lines and f"of {event.many}",
        filter.templates and ("of this incident" if filter.templates[1:] or filter.since else "of that kind"),
        filter.statuses and f"with status {' or '.join(filter.statuses)}",
        filter.levels and f"at level {' or '.join(dict.fromkeys(filter.levels))}",
        filter.services and f"{'from or about' if filter.or_named else 'from'} {listed(filter.services)}",
        filter.files and f"in {listed(filter.files)}",
        said and f"with {said}",
        filter.slower_than is not None and f"slower than {amount(filter.slower_than, 's')}",
        window(filter),
        *(f"but not {subject(other)}" for other in filter.without if not other.templates),
    ]
    return safe(" ".join(part for part in parts if isinstance(part, str) and part), 500)


def window(filter: Filter) -> str:
    """The filter's times."""
    since, until = filter.since, filter.until
    end = "" if until is None else f"before {clock(until + _TICK)}" if until.microsecond == 999_999 else clock(until)
    if since:
        return f"from {clock(since)} to {end}" if end else f"since {clock(since)}"
    return end if not end or end.startswith("before") else f"up to {end}"


_TICK = timedelta(microseconds=1)


def reading(query: Query) -> str:
    """The query in words."""
    measure = _MEASURES[query.measure].format(of=query.of, percentile=query.percentile or 0)
    parts = [f"{measure} {subject(query.filter)}"]
    parts += [f"among {subject(query.among)}"] if query.among else []
    parts += (
        [f"{'one for each' if query.measure == 'lines' else 'by'} {' and '.join(query.group)}"] if query.group else []
    )
    parts += (
        [f"{query.order}{f' {query.of}' if query.measure == 'lines' and query.of else ''} first"] if query.order else []
    )
    return safe(", ".join([*parts, *([f"at most {query.limit}"] if query.limit else [])]))


def value(found: object, facet: Facet) -> str:
    """One value of a facet."""
    if isinstance(found, datetime):
        layouts = {"s": "%Y-%m-%d %H:%M:%S", "d": "%Y-%m-%d"}
        return found.strftime(layouts.get((facet.period or "s")[-1], "%Y-%m-%d %H:%M"))
    return safe(str(found), VALUE_LENGTH)


def some(said: Iterable[str], total: int, joiner: str = ", ") -> str:
    """The start of a list, and how many more there are."""
    shown = list(said)
    return joiner.join([*shown, *[f"and {total - len(shown):,} more"] * (total > len(shown))])


def basis(filter: Filter, counter: Counter, shown: Iterable[str] = ()) -> list[str]:
    """The sentences that let a reader see whether the right records were counted."""
    said = []
    for name, matters in (("status", bool(filter.statuses)), ("level", len(filter.levels) > 1), ("service", True)):
        if matters and name not in shown and (found := counter.by([facet_named(name)])).height > 1:
            counts = (f"{safe(str(key), 80)} ({n:,})" for key, n in found.select("key0", "total").head(_VALUES).rows())
            said.append(f"By {name}: {some(counts, found.height)}.")
    worded = filter.about or filter.event or filter.text or filter.templates or filter.alarming
    if "lines" not in shown and 1 <= counter.records <= _QUOTED and (worded or filter.ids or filter.levels):
        said += [f"At {when(record)}: {quote(record, filter)}." for record in counter.some(_QUOTED)]
    elif "template" not in shown and (worded or (filter.levels and not filter.statuses)):
        kinds = counter.by([facet_named("template")])
        counts = (f'{n:,} × "{safe(text, VALUE_LENGTH)}"' for text, n in kinds.select("key0", "total").rows()[:_KINDS])
        said.append(f"Counted: {some(counts, kinds.height, '; ')}.")
    if filter.levels and counter.match.rows.select(pl.col("level").is_null().any()).item():
        said.append("Records with no level count by their wording, or by a 5xx status.")
    if counter.total != counter.records:
        said.append(f"They are on {counted(counter.records, 'line')}: one that stands for repeats counts as that many.")
    return said


def when(record: LogRecord) -> str:
    """A record's time, or its place if it has none."""
    return clock(record.time) if record.time else f"{safe(record.file)}:{record.line}"


def quote(record: LogRecord, filter: Filter | None = None) -> str:
    """A record's message and who logged it, with the further line that has a word of the filter, if only that has."""
    words = [word.lower() for word in (*filter.ids, *filter.text)] if filter else []
    unseen = [word for word in words if word not in record.headline.lower()]
    further = [
        line.strip() for line in (record.detail or "").splitlines() if any(word in line.lower() for word in unseen)
    ]
    return (
        f'"{" … ".join(safe(text, _MESSAGE_LENGTH) for text in (record.headline, *further[:1]))}" '
        f"({safe(record.service, 80)})"
    )


def apart(start: datetime, end: datetime) -> str:
    """The time between two moments, to the second."""
    seconds = abs((end - start).total_seconds())
    if seconds < 10:
        return amount(round(seconds, 3 if seconds < 1 else 1), "s")
    minutes, rest = divmod(round(seconds), 60)
    parts = zip((minutes // 1440, minutes // 60 % 24, minutes % 60, rest), ("d", "h", "min", "s"), strict=True)
    return " ".join(f"{number} {unit}" for number, unit in parts if number)
