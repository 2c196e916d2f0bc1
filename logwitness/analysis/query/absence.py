"""The answer when no record matches. "None" is said only of logs that could have shown one."""

import polars as pl

from logwitness.analysis.phrases import clock, counted, listed
from logwitness.analysis.query import telling
from logwitness.analysis.query.counting import Counter
from logwitness.analysis.query.kinds import Kinds
from logwitness.analysis.query.matching import codes, match, services_of
from logwitness.analysis.query.vocabulary import term_for, vocabulary
from logwitness.analysis.redaction import safe
from logwitness.analysis.scan.selection import naive_utc
from logwitness.analysis.text import stem
from logwitness.domain.evidence import Selector
from logwitness.domain.query import Filter, Table
from logwitness.domain.report import Answer

NONE_FOUND = "There are no "


def nothing_found(filter: Filter, kinds: Kinds) -> Answer:
    """What was searched, and the nearest thing that is there."""
    ledger, services = kinds.case.ledger, services_of(filter, kinds)
    if filter.services and not services:
        tally = ledger.tally(Selector(services=filter.services))
        none = ledger.measure("absence", f"no record is from {listed(filter.services)}", [tally])
        here = listed(sorted(kinds.rows["service"].unique()), 8) if kinds.rows.height else "no service"
        text = f"The logs cannot tell: none of them is from {listed(filter.services)}. They are from {here}."
        return Answer(text=safe(text), evidence=(none.id,))
    scope = kinds.rows.filter(pl.col("service").is_in(services)) if services else kinds.rows
    start, end = scope.select(pl.min("first_time"), pl.max("last_time")).row(0)
    span = f", from {clock(start)} to {clock(end)}" if start else ""
    selectors = match(filter, kinds).selectors or [_plain_selector(filter, services)]
    tallies = [tally for selector in selectors if not (tally := ledger.tally(selector)).count]
    read = f"{counted(int(scope['count'].sum()), 'record')}{f' of {listed(services)}' if services else ''}"
    if tallies:
        evidence = [ledger.measure("absence", f"no {telling.subject(filter)}", tallies).id]
    else:
        evidence = [ledger.measure("count", f"{read} searched", [ledger.tally(Selector(services=tuple(services)))]).id]
    first, last = kinds.span or (None, None)
    early = first and filter.until and naive_utc(filter.until) < first
    if early or (last and filter.since and naive_utc(filter.since) > last):
        text = f"The logs cannot tell: they have no records {telling.window(filter)}. They run{span[1:]}."
        return Answer(text=text, evidence=tuple(evidence))
    lines = [f"{NONE_FOUND}{telling.subject(filter)} in these logs.", safe(f"Searched: {read}{span}.")]
    for wider in _wider(filter):
        if wider not in (filter, Filter()) and (near := Counter(kinds, match(wider, kinds))).total:
            record = near.last()
            those = f"{near.total:,} {telling.subject(wider, near.total)}"
            lines.insert(1, f"The last of {those} is at {telling.when(record)}: {telling.quote(record)}.")
            evidence.insert(0, ledger.cite(record).id)
            break
    table = Table(columns=("count",), rows=((0,),), total=1)
    return Answer(text="\n".join(lines), evidence=tuple(evidence), table=table)


def _wider(filter: Filter) -> list[Filter]:
    """ "Did the backup finish?" is best answered with the last that was heard of the backup."""
    things = tuple(word for word in filter.about if not (term_for(word).verb or term_for(word).trouble))
    changes: list[dict[str, object]] = [{"since": None, "until": None}, {"about": things}]
    changes += [{"levels": (), "alarming": True}] * bool(filter.levels)
    return [filter.model_copy(update=change) for change in changes]


def _plain_selector(filter: Filter, services: list[str]) -> Selector:
    """The nearest search by plain text, which `logwitness verify` can run again."""
    event = vocabulary().events.get(filter.event or "")
    return Selector(
        services=tuple(services),
        levels=filter.levels,
        statuses=tuple(codes(filter.statuses)),
        any_of=tuple(event.signs) if event else (),
        all_of=(*filter.text, *(stem(word.lower()).removesuffix("y") for word in filter.about)),
        words=filter.ids,
        since=filter.since,
        until=filter.until,
    )
