"""The answer when no record matches. "None" is said only of logs that could have shown one."""

from dataclasses import replace

import polars as pl

from logwitness.analysis.case import Case
from logwitness.analysis.phrases import clock, counted, listed
from logwitness.analysis.question import telling
from logwitness.analysis.question.asking import Asked
from logwitness.analysis.question.conditions import Conditions, NotUnderstoodError
from logwitness.analysis.question.counting import Counter
from logwitness.analysis.question.matching import codes, match, own_services
from logwitness.analysis.question.times import Window
from logwitness.analysis.redaction import safe
from logwitness.analysis.text import stem
from logwitness.domain.evidence import Selector
from logwitness.domain.report import Answer


def nothing_found(asked: Asked, case: Case) -> Answer:
    """Raises `NotUnderstoodError` where the logs may well say it in other words."""
    wanted, window = asked.wanted, asked.window
    _require_plain_words(asked, case)
    services = [own for name in wanted.services for own in own_services(name, case)]
    scope = case.incident.shapes.filter(pl.col("service").is_in(services)) if services else case.incident.shapes
    start, end = scope.select(pl.min("first_time"), pl.max("last_time")).row(0)
    if absent := [name for name in wanted.services if not own_services(name, case)]:
        known = case.catalogue.services.get(case.catalogue.family(absent[0]))
        collect = f" To collect them: {known.collect}" if known and known.collect else ""
        return Answer(text=safe(f"The logs cannot tell: none of them is from {listed(absent)}.{collect}"))
    span = f", from {clock(start)} to {clock(end)}" if start else ""
    if start and ((window.since and window.since > end) or (window.before and window.before <= start)):
        return Answer(text=f"The logs cannot tell: they have no records{window}. They run{span[1:]}.")
    read = f"{counted(int(scope['count'].sum()), 'record')}{f' of {listed(services)}' if services else ''}"
    lines = [f"There are no {telling.subject(asked, 0)} in these logs.", safe(f"Searched: {read}{span}.")]
    evidence = []
    tally = case.ledger.tally(_plain_selector(wanted, window, services))
    if not tally.count:
        evidence.append(case.ledger.measure("absence", f"no {telling.subject(asked, 0)}", [tally]).id)
    # "Did the backup finish?" is best answered with the last that was heard of the backup.
    thing = replace(wanted, terms=[term for term in wanted.terms if not (term.verb or term.trouble)])
    if thing and thing != wanted and (near := Counter(case.incident, match(thing, window, case))).total:
        last = near.last()
        those = f"{near.total:,} {telling.subject(replace(asked, wanted=thing), near.total)}"
        lines.insert(1, f'The last of {those} is at {telling.when(last)}: "{safe(last.headline, 200)}".')
        evidence.insert(0, case.ledger.cite(last).id)
    return Answer(text="\n".join(lines), evidence=tuple(evidence))


def _require_plain_words(asked: Asked, case: Case) -> None:
    """One noun that is in no line, such as "deadlock", is absent. Anything more was not understood."""
    unknown = [term for term in asked.wanted.terms if not term.known]
    unseen = [term for term in unknown if match(Conditions(terms=[term]), Window(), case).rows.is_empty()]
    plain = not unknown or (len(unknown) == 1 and not asked.listed and not unknown[0].name.endswith(("ed", "ing")))
    if plain and not (unseen and asked.question.form == "which") and not (unknown and asked.wanted.event):
        return
    # With a time range, or a name, the words are understood if they match without it.
    loose = replace(asked.wanted, words=[], services=[], own_lines=False)
    if match(loose, Window(), case).rows.is_empty():
        raise NotUnderstoodError("the logs may say this in other words")


def _plain_selector(wanted: Conditions, window: Window, services: list[str]) -> Selector:
    """The nearest search by plain text, which `logwitness verify` can run again."""
    return Selector(
        services=tuple(services),
        levels=tuple(wanted.levels),
        statuses=tuple(codes(wanted.statuses)),
        any_of=tuple(wanted.event.signs) if wanted.event else (),
        all_of=(*wanted.phrases, *(stem(term.name.lower()).removesuffix("y") for term in wanted.terms)),
        words=tuple(wanted.words),
        since=window.since,
        until=window.until,
    )
