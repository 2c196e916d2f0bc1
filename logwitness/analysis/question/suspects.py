"""Answers "why not X?" and "is X usual?": X's lines against the diagnosis, the onset and the healthy logs."""

from dataclasses import dataclass
from datetime import timedelta

import polars as pl

from logwitness.analysis.phrases import clock, counted, listed, times
from logwitness.analysis.query import telling
from logwitness.analysis.query.absence import nothing_found
from logwitness.analysis.query.counting import Counter
from logwitness.analysis.query.matching import finds, match, services_of
from logwitness.analysis.query.vocabulary import NotUnderstoodError, term_for
from logwitness.analysis.question.conditions import read_conditions
from logwitness.analysis.question.referring import meant_by, narrowed
from logwitness.analysis.question.scope import take_scope
from logwitness.analysis.question.thread import Thread
from logwitness.analysis.question.words import Words
from logwitness.analysis.redaction import safe
from logwitness.domain.evidence import Selector
from logwitness.domain.query import Filter, Query, Table
from logwitness.domain.record import LogRecord
from logwitness.domain.report import Answer

_MOST_KINDS = 4
# What was logged this long before the trouble, and more than once, was not what set it off.
_LONG_BEFORE = timedelta(minutes=5)
# A kind is usual unless its rate is this many times the healthy one.
_RISEN = 3
_LEADS = {
    "cause": "That is what the diagnosis blames",
    "rival": "It is not ruled out",
    "open": "The diagnosis does not blame it, but the logs do not rule it out",
    "symptom": "No, it is a symptom",
    "later": "No, it came too late",
    "usual": "No, it is ruled out",
}


@dataclass(frozen=True)
class _Standing:
    """Where one kind of message stands."""

    verdict: str
    reason: str
    record: LogRecord
    count: int
    healthy: int | None
    evidence: tuple[str, ...]


def why_not(subject: Words, thread: Thread) -> Answer:
    """The standing of each kind of message that the subject means, the most suspect first."""
    name = safe(subject.as_typed(subject.text), 80)
    filter, notes = _suspected(subject, thread)
    blamed, ledger = _blame(thread), thread.case.ledger
    if not (standings := _standings(filter, thread)):
        absent = nothing_found(filter, thread.kinds)
        if filter.services and not services_of(filter, thread.kinds):
            lead = f"It cannot be ruled out: no log of {listed(filter.services)} was read, and no line names it."
        elif filter.services:
            lead = f"No line points at {name}: it logged nothing alarming, and no failure names it."
        else:
            lead = f"No line points at {name}, though a fault that logs nothing would not show."
        cited = [ledger.cite(thread.cause).id] if thread.cause else []
        text = "\n".join([lead, *blamed, *absent.text.splitlines()[-1:]])
        return Answer(text=text, evidence=(*absent.evidence[-1:], *cited), reading=_reading(filter, notes))
    standings.sort(key=lambda one: list(_LEADS).index(one.verdict))
    said = [f"{telling.quote(one.record)} {one.reason}." for one in standings]
    said[0] = f"{_LEADS[standings[0].verdict]}: {said[0]}"
    if standings[0].verdict != "cause":
        said += blamed
    return _answer(said, standings, filter, notes, thread)


def is_usual(subject: Words, thread: Thread, *, asks_new: bool, whether: bool) -> Answer:
    """How often the healthy logs have it or, without any, the time before the trouble."""
    filter, notes = _suspected(subject, thread)
    if not (standings := _standings(filter, thread)):
        raise NotUnderstoodError(f"there are no {telling.subject(filter)}, though the logs may say it otherwise")
    usual = [one.verdict == "usual" for one in standings]
    lead = "Partly" if len(set(usual)) > 1 else "Yes" if usual[0] != asks_new else "No"
    here = sum(one.count for one in standings)
    if thread.case.baseline:
        counts = f"{sum(one.healthy or 0 for one in standings):,} in the healthy logs, and {here:,} here"
    else:
        counts = (
            "there are no healthy logs to go by, and the first is at "
            f"{min(telling.when(one.record) for one in standings)}"
        )
    said = [f"{lead}: {counts}." if whether else f"{counts[0].upper()}{counts[1:]}."]
    said += [f"{telling.quote(one.record)} {one.reason}." for one in standings]
    return _answer(said, standings, filter, notes, thread)


def _suspected(subject: Words, thread: Thread) -> tuple[Filter, tuple[str, ...]]:
    """The alarming lines that the subject means, if it has any. "The disk" alone is taken widely."""
    scope, kinds = take_scope(subject, thread), thread.kinds
    readings = [read_conditions(subject, kinds, suspicion=wide) for wide in (False, True)]
    if len(readings[1].about) == 1 and not (readings[1].ids or readings[1].text):
        readings.reverse()
    if readings[0].filter() == Filter() and not readings[0].refers:
        readings[0].refers = "that"
    meanings = [meant_by(said, thread) for said in readings]
    meant = next((one for one in meanings if one.found), meanings[0])
    filter = scope.of(meant.filter) if finds(scope.of(meant.filter), kinds) else meant.filter
    alarming = filter.model_copy(update={"alarming": not filter.templates})
    whole = filter == Filter(services=filter.services, or_named=filter.or_named)
    if thread.cause and (whole or filter.about) and finds(narrowed(thread.like(thread.cause), filter), kinds):
        return (narrowed(thread.like(thread.cause), filter) if whole else filter), meant.notes
    if finds(alarming, kinds):
        return alarming, meant.notes
    if whole or any(term_for(word).suspect for word in filter.about):
        return alarming.model_copy(update={"or_named": whole}), meant.notes
    if not meant.found and sum(not term_for(word).known for word in filter.about) > 2:
        raise NotUnderstoodError("no one line has all those words, and the logs may say it otherwise")
    return filter, meant.notes


def _standings(filter: Filter, thread: Thread) -> list[_Standing]:
    kinds, found = thread.kinds, Counter(thread.kinds, match(filter, thread.kinds))
    roles = {
        kinds.ids_of(lines[:1])[0]: finding.role
        for finding in reversed(thread.draft.findings)
        if (lines := thread.lines(finding.evidence))
    }
    ranked = kinds.of(found.table, "kind", "severe").group_by("kind").agg(pl.sum("total"), pl.col("severe").any())
    ranked = ranked.sort(pl.col("kind").is_in(list(roles)), "severe", "total", "kind", descending=True)
    return [_standing(kind, filter, roles.get(kind), thread) for kind in ranked["kind"].head(_MOST_KINDS)]


def _standing(kind: str, filter: Filter, role: str | None, thread: Thread) -> _Standing:
    case, ledger, onset = thread.case, thread.case.ledger, thread.began
    one = Counter(thread.kinds, match(filter.model_copy(update={"templates": (kind,)}), thread.kinds))
    record, rows = one.first(), one.match.rows
    tallies, healthy = [ledger.tally(selector) for selector in one.match.selectors], None
    logged = f"was logged {times(one.total)}" + (
        f", {'first ' * (one.total > 1)}at {clock(record.time)}" if record.time else ""
    )
    if case.baseline:
        statuses = tuple(rows["status"].drop_nulls().unique())
        tallies.append(
            ledger.tally(Selector(shapes=tuple(rows["shape"].unique().sort()), statuses=statuses), "baseline")
        )
        healthy = tallies[-1].count
    early = onset - record.time if onset and record.time else None
    ruled = _ruled_out(kind, thread)
    if role in ("cause", "rival"):
        verdict, reason = role, f"{logged}, and is the {'cause' if role == 'cause' else 'other possible cause'}"
    elif kind in thread.ignored:
        verdict, reason = "usual", f"{logged}, and you have called it noise"
    elif ruled or (healthy and one.total < _RISEN * healthy * _scale(thread)):
        verdict, reason = "usual", f"{logged}; {ruled or f'the healthy logs have it {times(healthy or 0)} too'}"
    elif role == "symptom" and thread.cause and thread.cause.time and record.time:
        side = "after" if record.time >= thread.cause.time else "before"
        verdict, reason = "symptom", f"{logged}, {telling.apart(record.time, thread.cause.time)} {side} the cause"
    elif early is None or onset is None or record.time is None:
        verdict, reason = "open", f"{logged}, and nothing ties it to a failure"
    elif early >= _LONG_BEFORE and one.total > 1 and not case.baseline:
        verdict = "usual"
        reason = f"{logged}, {telling.apart(record.time, onset)} before the trouble began, so it was there all along"
    elif early < timedelta():
        verdict, reason = "later", f"{logged}, {telling.apart(record.time, onset)} after the trouble had begun"
    elif not early:
        verdict, reason = "open", f"{logged}, and is where the trouble begins, but it shows no cause"
    else:
        verdict = "open"
        reason = f"{logged}, {telling.apart(record.time, onset)} before the trouble began, and nothing ties the two"
    if healthy == 0:
        reason += "; the healthy logs never have it"
    counts = ledger.measure(
        "count", f"{one.total:,} here" + ("" if healthy is None else f", {healthy:,} in the healthy logs"), tallies
    )
    return _Standing(verdict, reason, record, one.total, healthy, (ledger.cite(record).id, counts.id))


def _ruled_out(kind: str, thread: Thread) -> str | None:
    for ruled in thread.earlier.report.ruled_out if thread.earlier.report else ():
        if kind in thread.kinds.ids_of(thread.lines(ruled.evidence)):
            return ruled.reason
    return None


def _scale(thread: Thread) -> float:
    """How much more the incident's logs hold than the healthy ones."""
    assert thread.case.baseline is not None
    now, before = (sum(file.records for file in logs.files) for logs in (thread.case.incident, thread.case.baseline))
    return now / max(before, 1)


def _blame(thread: Thread) -> list[str]:
    if thread.cause:
        return [f"The diagnosis blames {telling.quote(thread.cause)}, at {telling.when(thread.cause)}."]
    leads = thread.lines(thread.draft.findings[0].evidence) if thread.draft.findings else []
    first = [f"Its first lead is {telling.quote(lead)}, at {telling.when(lead)}." for lead in leads[:1]]
    return ["The diagnosis blames nothing in these logs.", *first]


def _reading(filter: Filter, notes: tuple[str, ...]) -> str:
    return safe("; ".join((f"{telling.subject(filter)}, against the diagnosis and the healthy logs", *notes)), 2000)


def _answer(
    said: list[str], standings: list[_Standing], filter: Filter, notes: tuple[str, ...], thread: Thread
) -> Answer:
    kinds = match(filter, thread.kinds).rows["kind"].n_unique()
    if len(standings) == _MOST_KINDS < kinds:
        said.append(f"These are the first {_MOST_KINDS} of {counted(kinds, 'kind')}; name one to ask about it.")
    cited = [id for one in standings for id in one.evidence]
    cited += [thread.case.ledger.cite(thread.cause).id] if thread.cause else []
    rows = tuple(
        (one.verdict, safe(one.record.service, 80), safe(one.record.headline, 300), one.count, one.healthy)
        for one in standings
    )
    return Answer(
        text="\n".join(said),
        evidence=tuple(dict.fromkeys(cited)),
        reading=_reading(filter, notes),
        query=Query(filter=filter),
        table=Table(columns=("standing", "service", "message", "count", "healthy"), rows=rows, total=len(rows)),
    )
