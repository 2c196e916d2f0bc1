"""Runs a query, and gives its answer in words and rows, with the evidence put in the ledger."""

from dataclasses import dataclass, field

import polars as pl

from logwitness.analysis.phrases import clock, counted
from logwitness.analysis.query import telling
from logwitness.analysis.query.absence import nothing_found
from logwitness.analysis.query.counting import ORDER, Counter
from logwitness.analysis.query.facets import Facet, facet_named
from logwitness.analysis.query.kinds import Kinds
from logwitness.analysis.query.matching import match
from logwitness.analysis.query.numbers import DURATION, amount, number_named
from logwitness.analysis.query.vocabulary import NotUnderstoodError
from logwitness.analysis.redaction import safe
from logwitness.domain.query import MOST_ROWS, Cell, Filter, Query, Table
from logwitness.domain.record import LogRecord
from logwitness.domain.report import Answer
from logwitness.errors import InputError

# So many values are said in words, and have a line cited. The rest are in the rows.
_SAID, _CITED = 8, 5
_LINES, _CITED_LINES = 20, 50
_LINE_LENGTH = 400


@dataclass(frozen=True)
class Told:
    """A measure's result: its sentences, the records to cite, and its rows."""

    sentences: list[str]
    records: list[LogRecord]
    table: Table
    counters: list[tuple[Filter, Counter]] = field(default_factory=list)


def run(query: Query, kinds: Kinds, *, lines: bool = False, beside: LogRecord | None = None) -> Answer:
    """With `lines`, one that stands for repeats counts once. Listed lines lie on one side of the record `beside`.

    Raises `NotUnderstoodError` if the records do not name what is asked for, and `InputError` for a malformed query.
    """
    counter, ledger = Counter(kinds, match(query.filter, kinds), not lines), kinds.case.ledger
    if query.measure == "share":
        told = _share(query, counter)
    elif not counter.total:
        return nothing_found(query.filter, kinds).model_copy(update={"reading": telling.reading(query), "query": query})
    elif query.measure == "lines":
        told = _lines(query, counter, beside)
    elif query.measure in ("min", "max", "mean", "sum", "percentile"):
        told = _statistic(query, counter)
    elif query.group or query.measure == "distinct":
        told = _groups(query, counter, lines)
    else:
        told = _amount(query, counter, lines)
    cited = [ledger.cite(record).id for record in told.records]
    for filter, one in [(query.filter, counter), *told.counters]:
        if tallies := [ledger.tally(selector) for selector in one.match.selectors]:
            on_lines = f", on {counted(one.records, 'line')}" if one.records != one.total else ""
            cited.append(ledger.measure("count", _so_many(filter, one, lines) + on_lines, tallies).id)
    return Answer(
        text="\n".join(told.sentences),
        evidence=tuple(dict.fromkeys(cited)),
        reading=telling.reading(query),
        query=query,
        table=told.table,
    )


def _so_many(filter: Filter, counter: Counter, lines: bool = False) -> str:
    return f"{counter.total:,} {telling.subject(filter, counter.total, lines=lines)}"


def _table(columns: tuple[str, ...], rows: list[tuple[Cell, ...]], total: int | None = None) -> Table:
    return Table(columns=columns, rows=tuple(rows), total=len(rows) if total is None else total)


def _amount(query: Query, counter: Counter, lines: bool) -> Told:
    so_many, first, last = _so_many(query.filter, counter, lines), counter.first(), counter.last()
    start, end, records = telling.when(first), telling.when(last), [first, last]
    if query.measure in ("first", "last"):
        record, which = (first, "first") if query.measure == "first" else (last, "last")
        said, records = (
            [f"At {telling.when(record)}, the {which} of {so_many}: {telling.quote(record, query.filter)}."],
            [record],
        )
        # Whether something really began or ended depends on how far that file reaches.
        file = next(file for file in counter.kinds.case.incident.files if file.path == record.file)
        if edge := file.first_time if which == "first" else file.last_time:
            said.append(f"Its file {'begins' if which == 'first' else 'ends'} at {clock(edge)}.")
    elif first == last:
        lead = f"At {start}: {so_many}" if query.measure == "span" else f"{so_many}, at {start}"
        said = [f"{lead}: {telling.quote(first, query.filter)}."]
    elif not (first.time and last.time):
        said = [f"{so_many}. The first is at {start}: {telling.quote(first)}."]
    elif query.measure == "span":
        said = [f"From {start} to {end} ({telling.apart(first.time, last.time)}): {so_many}."]
    else:
        said = [f"{so_many}. First at {start}, last at {end}."]
        if query.measure == "rate" and (seconds := (last.time - first.time).total_seconds()):
            every = telling.apart(first.time, first.time + (last.time - first.time) / (counter.total - 1))
            rates = f"{60 * counter.total / seconds:,.1f} a minute, or {counter.total / seconds:,.2f} a second"
            said[0] += f" That is one every {every} on average: {rates}."
    said += telling.basis(query.filter, counter, ("template", "lines") * (counter.records == 1))
    return Told(said, records, _table(("count", "first", "last"), [(counter.total, start, end)]))


def _facets(query: Query) -> list[Facet]:
    if query.measure == "distinct" and not query.of:
        raise InputError("to count different values, the query must say of what")
    names = (*query.group, *([query.of] if query.measure == "distinct" and query.of else []))
    return [facet_named(name) for name in dict.fromkeys(names)]


def _ordered(groups: pl.DataFrame, query: Query, facets: list[Facet], by: str) -> pl.DataFrame:
    """The rows that the query's order and limit leave."""
    keys = [f"key{at}" for at in range(len(facets))]
    column = {"earliest": "time", "latest": "last"}.get(query.order or "", by)
    falling = query.order in (None, "most", "latest")
    if query.order is None and any(facet.period for facet in facets):
        column, falling = keys.pop(0), False
    ordered = groups.lazy().sort(column, *keys, descending=[falling, *[False] * len(keys)], nulls_last=True)
    return ordered.head(query.limit or MOST_ROWS).collect()


def _keys(row: dict[str, object], facets: list[Facet]) -> list[str]:
    return [telling.value(row[f"key{at}"], facet) for at, facet in enumerate(facets)]


def _groups(query: Query, counter: Counter, lines: bool) -> Told:
    facets = _facets(query)
    if (groups := counter.groups(facets)).is_empty():
        raise NotUnderstoodError(f"none of the {_so_many(query.filter, counter)} names any {facets[-1].one}")
    shown = _ordered(groups, query, facets, "total")
    rows: list[tuple[Cell, ...]] = [
        (*_keys(row, facets), row["total"], *(row[end] and clock(row[end]) for end in ("time", "last")))
        for row in shown.iter_rows(named=True)
    ]
    size, of_kinds = len(facets), facets[0].one in ("template", "wording")
    if of_kinds:
        values = [f'{row[size]:,} × "{" / ".join(map(str, row[:size]))}"' for row in rows[:_SAID]]
    else:
        values = [f"{' / '.join(map(str, row[:size]))} ({row[size]:,})" for row in rows[: query.limit or _SAID]]
    noun = "combination" if facets[1:] else "kind" if of_kinds else facets[0].one
    different = counted(groups.height, noun) if facets[1:] or of_kinds or groups.height == 1 else ""
    different, so_many = different or f"{groups.height:,} {facets[0].many}", _so_many(query.filter, counter, lines)
    listing = telling.some(values, groups.height, "; " if of_kinds else ", ")
    if query.order:
        lead = {"most": "Most frequent", "least": "Least frequent"}.get(query.order, query.order.capitalize())
        said = [f"{lead}: {values[0]}, of {different} in {so_many}.", *[f"In order: {listing}."] * (len(rows) > 1)]
    elif facets[0].period or (query.measure != "distinct" and of_kinds):
        top = groups.sort("total", "key0", descending=[True, False]).row(0, named=True)
        most = f" The most, {top['total']:,}, in {' / '.join(_keys(top, facets))}." * bool(
            facets[0].period and rows[1:]
        )
        said = [f"{so_many}, in {different}: {listing}.{most}"]
    else:
        said = [f"{different}, in {so_many}: {listing}."]
    cited = counter.read(shown.head(_CITED))
    if groups.height == 1 and not facets[0].period and groups["total"][0] < counter.total:
        said.append(f"At {telling.when(cited[0])}: {telling.quote(cited[0])}.")
    if nameless := counter.total - int(groups["total"].sum()):
        said.append(f"{nameless:,} of them name no {facets[-1].one}.")
    said += telling.basis(query.filter, counter, [facet.one for facet in facets])
    columns = (*(f"{facet.one} (UTC)" if facet.period else facet.one for facet in facets), "count", "first", "last")
    return Told(said, cited, _table(columns, rows, groups.height))


def _share(query: Query, counter: Counter) -> Told:
    among = query.among or Filter(since=query.filter.since, until=query.filter.until)
    whole = Counter(counter.kinds, match(among, counter.kinds))
    if not whole.total:
        raise NotUnderstoodError(f"there are no {telling.subject(among)} to take a share of")

    def percent(part: int, of: int) -> float:
        return round(100 * part / of, 2 if 100 * part < of else 1)

    share = percent(counter.total, whole.total)
    said = [f"{share:g}%: {_so_many(query.filter, counter)}, of {_so_many(among, whole)}."]
    rows: list[tuple[Cell, ...]] = [(share, counter.total, whole.total)]
    records = [counter.first()] if counter.total else [whole.first()]
    if (facets := _facets(query)) and counter.total:
        keys = [f"key{at}" for at in range(len(facets))]
        groups = whole.by(facets).join(counter.by(facets).select(*keys, part="total"), on=keys, how="left")
        groups = groups.with_columns(pl.col("part").fill_null(0)).with_columns(share=pl.col("part") / pl.col("total"))
        shown = _ordered(groups, query, facets, "share").rows(named=True)
        rows = [(*_keys(row, facets), percent(row["part"], row["total"]), row["part"], row["total"]) for row in shown]
        values = (f"{' / '.join(map(str, row[:-3]))} ({row[-3]:g}%)" for row in rows[:_SAID])
        said.append(f"By {' and '.join(query.group)}: {telling.some(values, len(rows))}.")
    elif counter.total > 1 and records[0].time and (end := counter.last().time):
        facets, during = [], among.model_copy(update={"since": records[0].time, "until": end})
        if (then := Counter(counter.kinds, match(during, counter.kinds)).total) < whole.total:
            span = f"from the first at {clock(records[0].time)} to the last at {end:%H:%M:%S}"
            said.append(f"It is {percent(counter.total, max(then, counter.total)):g}% of the {then:,} {span}.")
    said += telling.basis(query.filter, counter) if counter.total else []
    columns = (*(facet.one for facet in facets if len(rows[0]) > 3), "percent", "count", "of")
    return Told(said, records, _table(columns, rows), [(among, whole)])


def _statistic(query: Query, counter: Counter) -> Told:
    facets, name, value = _facets(query), query.of or DURATION, pl.col("value")
    found = counter.numbers(number_named(name), facets)
    unit, percentile = found["unit"][0], query.percentile or 50

    def ranked(percent: float) -> pl.Expr:
        """By nearest rank, so that a percentile is always a value that was logged."""
        return value.sort().get((pl.len() * percent / 100).ceil().cast(pl.Int64) - 1)

    taken = ranked(percentile) if query.measure == "percentile" else getattr(value, query.measure)()
    label = f"p{percentile:g}" if query.measure == "percentile" else query.measure
    over = f"over {found.height:,} {telling.subject(query.filter, found.height)}"
    column = f"{label} {name}" + (f" ({unit})" if unit else "")
    overall = found.select(taken).item()
    rows: list[tuple[Cell, ...]] = [(round(overall, 6), found.height)]
    said, total = [f"{amount(overall, unit)}: the {label} {name}, {over}."], 1
    nearest = found.sort((value - overall).abs(), *ORDER).head(1)
    if facets:
        keys = [f"key{at}" for at in range(len(facets))]
        groups = found.group_by(keys).agg(taken, pl.len(), pl.min("time"), last=pl.max("time"))
        shown = _ordered(groups, query, facets, "value").rows(named=True)
        rows, total = [(*_keys(row, facets), round(row["value"], 6), row["len"]) for row in shown], groups.height
        values = (f"{' / '.join(_keys(row, facets))} ({amount(row['value'], unit)})" for row in shown[:_SAID])
        said = [f"{telling.some(values, total)}: the {label} {name} by {' and '.join(query.group)}, {over}."]
    records = counter.read(nearest)
    if query.measure in ("min", "max"):
        said.append(f"The {label} was at {telling.when(records[0])}: {telling.quote(records[0])}.")
    if found.height > 1:
        spread = found.select(least=value.min(), median=ranked(50), mean=value.mean(), greatest=value.max())
        said.append(f"In all: {', '.join(f'{key} {amount(spread[key][0], unit)}' for key in spread.columns)}.")
    return Told(said, records, _table((*(facet.one for facet in facets), column, "records"), rows, total))


def _lines(query: Query, counter: Counter, beside: LogRecord | None) -> Told:
    limit, backwards, kinds = query.limit or _LINES, query.order in ("latest", "most"), counter.kinds
    if query.of:
        found = counter.numbers(number_named(query.of))
        places = found.sort("value", *ORDER, descending=[query.order != "least", False, False, False]).head(limit)
        total = found.height
    else:
        places, total = _nearest(query, counter, beside, limit, backwards), counter.records
    if not (records := counter.read(places)):
        raise NotUnderstoodError(f"there is no other record {'before' if backwards else 'after'} that one")
    ledger, first, so_many = kinds.case.ledger, records[0], _so_many(query.filter, counter)
    ids = [ledger.cite(record).id for record in records[:_CITED_LINES]] + [None] * len(records[_CITED_LINES:])
    rows: list[tuple[Cell, ...]] = [
        (
            id,
            clock(one.time) if one.time else None,
            safe(one.service, 80),
            safe(one.headline, _LINE_LENGTH),
            one.file,
            one.line,
        )
        for id, one in zip(ids, records, strict=True)
    ]
    columns: tuple[str, ...] = ("evidence", "time", "service", "message", "path", "line")
    at = f"at {telling.when(first)}: {telling.quote(first, query.filter)}"
    if query.of:
        values = [amount(*pair) for pair in places.select("value", "unit").iter_rows()]
        rows, columns = [(one, *row) for one, row in zip(values, rows, strict=True)], (query.of, *columns)
        extreme = "least" if query.order == "least" else "greatest"
        said = [f"{values[0]}: the {extreme} {query.of} of {total:,} {telling.subject(query.filter, total)}, {at}."]
    elif beside:
        gap = (
            telling.apart(first.time, beside.time)
            if first.time and beside.time and first.time != beside.time
            else "Just"
        )
        said = [f"{gap} {'before' if backwards else 'after'} {ledger.cite(beside).id}, {at}."]
    else:
        said = [f"{so_many}. The {'only one' if total == 1 else 'last' if backwards else 'first'} is {at}."]
    if (query.filter.ids or query.filter.text) and not (beside or query.group or query.of) and records[1:]:
        way = counter.by([facet_named("service")]).sort(ORDER, nulls_last=True).select("key0", "total").rows()
        stops = " → ".join(f"{safe(service, 80)} ({count:,})" for service, count in way[:_SAID])
        said += [f"Through {stops}."] * (len(way) > 1)
        last = counter.last()
        said.append(f"The last is at {telling.when(last)}: {telling.quote(last)}.")
    return Told(said, records[:_CITED_LINES], _table(columns, rows, total))


def _nearest(query: Query, counter: Counter, beside: LogRecord | None, limit: int, backwards: bool) -> pl.DataFrame:
    """The places of the first or last records or, with a group, of the first or last of each kind."""
    parts, line = [], pl.col("line")

    def nearest(places: pl.DataFrame) -> pl.DataFrame:
        places = places.sort(ORDER, descending=backwards, nulls_last=True)
        return (places.unique("kind", keep="first", maintain_order=True) if query.group else places).head(limit)

    for records in counter.frames():
        places = records.select("time", "line", "file", "service", "level", "status", "shape")
        if beside:
            own = pl.col("file") == beside.file
            places = places.filter((own & (line < beside.line if backwards else line > beside.line)) | ~own)
            places = places if beside.time else places.filter(own)
        if query.group:
            edge = line.max() if backwards else line.min()
            places = counter.kinds.of(places.filter(line == edge.over("file", "shape", "status")), "kind")
        parts.append(nearest(places))
    return nearest(pl.concat(parts))
