"""The course of the trouble: when it began, how long it lasted, whether it grows, and whether it has ended."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Literal

import polars as pl

from logwitness.analysis.phrases import clock, counted, listed
from logwitness.analysis.query import telling
from logwitness.analysis.query.counting import Counter
from logwitness.analysis.query.facets import facet_named
from logwitness.analysis.query.matching import finds, match, says
from logwitness.analysis.query.vocabulary import NotUnderstoodError, term_for
from logwitness.analysis.question.conditions import read_conditions
from logwitness.analysis.question.referring import NOTHING, meant_by, narrowed
from logwitness.analysis.question.scope import take_scope
from logwitness.analysis.question.thread import RECURRING, Thread
from logwitness.analysis.question.words import Words
from logwitness.analysis.redaction import safe
from logwitness.domain.query import Filter, Query, Table
from logwitness.domain.record import LogRecord
from logwitness.domain.report import Answer

Aspect = Literal["recovered", "ongoing", "end", "length", "start", "trend"]

# A recurring failure still goes on while the quiet since its last line is within this many of its usual gaps, and has
# stopped once it is beyond the second number: by chance, fewer than one gap in fifty is so long.
_GOING_ON, _STOPPED = 2, 4
# Times in many logs are whole seconds, and a burst has no usual gap to speak of.
_SHORTEST_GAP = timedelta(seconds=2)
_RECOVERY = (
    r"recover(?:ed|y (?:is )?(?:complete|done))|restored|resum(?:ed|ing)|re-?connected|re-?established|rejoined|"
    r"(?:is|link|back|came|now|marked) up|(?:back|now|is) (?:online|healthy|ready|available|to normal)|ready to accept|"
    r"ready for connections|resolved|cleared|unblocked|caught up|health ok|rolled back|succeeded after"
)
_CHANGED = 1.5
_ROUTINE = 10


def course(aspect: Aspect, subject: Words, thread: Thread) -> Answer:
    """`subject` says which records; if it names only a service or nothing, they are those of the trouble."""
    scope = take_scope(subject, thread)
    subject.take("broken|happening|going on")
    filter, notes = _failures(subject, thread, aspect)
    if scope.since and finds(later := scope.of(filter), thread.kinds):
        filter, notes = later, (*notes, *scope.notes)
    run = _Run(thread, filter)
    if not run.counter.total:
        raise NotUnderstoodError(f"there are no {telling.subject(filter)}, though the logs may say it otherwise")
    if not run.first.time:
        raise NotUnderstoodError("those lines have no times")
    said, records = {"start": run.start, "length": run.length, "trend": run.trend}.get(aspect, run.state)(aspect)
    ledger = thread.case.ledger
    tallies = [ledger.tally(selector) for selector in run.counter.match.selectors]
    cited = [*(ledger.cite(record).id for record in records), ledger.measure("count", run.so_many, tallies).id]
    kinds = run.counter.by([facet_named("service"), facet_named("template")]).sort("time")
    rows = tuple(
        (safe(service, 80), safe(template, 300), total, first and clock(first), last and clock(last))
        for service, template, total, first, last in kinds.select("key0", "key1", "total", "time", "last").rows()[:100]
    )
    query = Query(filter=filter, measure="span")
    return Answer(
        text="\n".join(said),
        evidence=tuple(dict.fromkeys(cited)),
        reading=safe("; ".join((telling.reading(query), *notes)), 2000),
        query=query,
        table=Table(columns=("service", "template", "count", "first", "last"), rows=rows, total=kinds.height),
    )


def _failures(subject: Words, thread: Thread, aspect: Aspect) -> tuple[Filter, tuple[str, ...]]:
    said = read_conditions(subject, thread.kinds)
    own = said.filter()
    if said.refers in ("it", "this") and (aspect != "start" or not thread.query or thread.query.measure == "lines"):
        said.refers = "trouble"
    if own == NOTHING or said.refers not in ("", "trouble"):
        said.refers = said.refers or "trouble"
        meant = meant_by(said, thread)
        return meant.filter, meant.notes
    meant = meant_by(said, thread)
    precise = (
        own.statuses or own.text or own.event or any(term_for(word).trouble for word in own.about if word != "failed")
    )
    if precise and meant.found:
        return meant.filter, meant.notes
    # Of "the errors" or "search", those lines are meant that belong to the incident, if any do.
    loosely = meant.filter.model_copy(update={"or_named": bool(meant.filter.services)})
    for part in (meant.filter, loosely) if thread.draft.findings and meant.found else ():
        if finds(within := narrowed(thread.trouble, part), thread.kinds):
            return within, meant.notes
    for ill in (Filter(about=("down",)), Filter(alarming=True)) if meant.found else ():
        if finds(narrowed(loosely if ill.about else meant.filter, ill), thread.kinds):
            return narrowed(loosely if ill.about else meant.filter, ill), meant.notes
    if aspect in ("length", "start") and meant.found and not own.services:
        return meant.filter, meant.notes
    if precise or own.ids or own.levels:
        raise NotUnderstoodError("no line has those words, though the logs may say it otherwise")
    return thread.trouble, (
        f'no failure names "{safe(subject.as_typed(subject.text), 80)}", so this is all of the incident',
    )


@dataclass(frozen=True)
class _Run:
    thread: Thread
    filter: Filter

    @cached_property
    def counter(self) -> Counter:
        return Counter(self.thread.kinds, match(self.filter, self.thread.kinds))

    @cached_property
    def first(self) -> LogRecord:
        return self.counter.first()

    @cached_property
    def last(self) -> LogRecord:
        return self.counter.last()

    @property
    def so_many(self) -> str:
        return f"{self.counter.total:,} {telling.subject(self.filter, self.counter.total)}"

    @property
    def times(self) -> tuple[datetime, datetime, datetime]:
        """The first failure, the last, and the end of the logs."""
        assert self.first.time and self.last.time and self.thread.kinds.span
        return self.first.time, self.last.time, self.thread.kinds.span[1]

    @cached_property
    def quiet(self) -> float | None:
        """The time since the last line, in usual gaps, of the kind that recurs most nearly to the end."""
        kinds = self.counter.by([facet_named("template")]).filter(pl.col("total") >= RECURRING)
        gap = ((pl.col("last") - pl.col("time")) / (pl.col("total") - 1)).clip(_SHORTEST_GAP)
        quiet: float | None = kinds.select(((self.times[2] - pl.col("last")) / gap).min()).item()
        return quiet

    @cached_property
    def sign(self) -> LogRecord | None:
        """A line that speaks of recovery, after the last failure or with it, and is no routine one."""
        first, last, _ = self.times
        rows = self.thread.kinds.rows.filter(says(_RECOVERY), ~pl.col("severe"), pl.col("last_time") >= first)
        rows = rows.filter((pl.col("first_time") >= first) | (pl.col("count") < RECURRING))
        kinds = tuple(sorted(set(rows["kind"]) - set(self.filter.templates)))
        since = max(first, last - max((last - first) / 10, _SHORTEST_GAP))
        signs = Filter(templates=kinds, since=since, ids=self.filter.ids if "down" in self.filter.about else ())
        found = Counter(self.thread.kinds, match(signs, self.thread.kinds))
        return found.first() if kinds and found.total else None

    @cached_property
    def since(self) -> Counter:
        """What the services that failed have logged since."""
        services = tuple(self.counter.table["service"].unique().sort())
        after = Filter(services=services, since=self.times[1] + timedelta(microseconds=1))
        return Counter(self.thread.kinds, match(after, self.thread.kinds))

    @cached_property
    def ended(self) -> bool | None:
        if self.quiet is not None and self.quiet <= _GOING_ON:
            return False
        if self.sign or (self.quiet is not None and self.quiet > _STOPPED and self._works_again):
            return True
        return None

    @property
    def _works_again(self) -> bool:
        """Whether the same services go on logging, and each routine line that the trouble stopped is back."""
        first, last, end = self.times
        routine = self.thread.kinds.rows.filter(~pl.col("alarming")).group_by("kind")
        kinds = routine.agg(pl.sum("count"), pl.min("first_time"), pl.max("last_time"))
        until = pl.col("last_time")
        gap = (until - pl.col("first_time")) / (pl.col("count") - 1)
        stopped = kinds.filter(
            pl.col("count") >= _ROUTINE,
            pl.col("first_time") < first,
            until.is_between(first - _STOPPED * gap, last),
            end - until > 2 * _STOPPED * gap,
        )
        return self.since.total >= RECURRING and stopped.is_empty()

    def state(self, aspect: Aspect) -> tuple[list[str], list[LogRecord]]:
        _, last, end = self.times
        latest = f"The last of {self.so_many} is at {clock(last)}: {telling.quote(self.last)}."
        rest = f"{telling.apart(last, end)} later, at {end:%H:%M:%S}"
        if self.ended:
            lead = {"recovered": "Yes, as far as the logs show: it", "ongoing": "No, it"}.get(aspect, "It")
            said = [
                f"{lead} ended at {clock(last)}, and the logs go on for {telling.apart(last, end)} with no more.",
                latest,
            ]
        elif self.ended is False:
            lead = {"recovered": "No: it", "ongoing": "Yes, it"}.get(aspect, "It")
            said = [f"{lead} still goes on when the logs end, at {clock(end)}.", latest]
        else:
            silent = listed([safe(name, 80) for name in self.counter.table["service"].unique().sort()])
            why = (
                "what follows does not show normal work" if self.since.total else f"nothing more is logged by {silent}"
            )
            said = [f"No line shows a recovery: the logs end {rest}, and {why}.", latest]
        if self.ended and self.sign:
            said.insert(1, f"At {telling.when(self.sign)}: {telling.quote(self.sign)}.")
        elif self.ended:
            said.append(f"The same services have logged {counted(self.since.total, 'other record')} since.")
        return said, [self.last, *filter(None, [self.sign if self.ended else None])]

    def length(self, aspect: Aspect) -> tuple[list[str], list[LogRecord]]:
        first, last, end = self.times
        span = f"from {clock(first)} to {last:{'' if last.date() == first.date() else '%Y-%m-%d '}%H:%M:%S}"
        said = [f"{telling.apart(first, last)}, {span}: {self.so_many}."]
        if self.ended is False:
            said = [f"At least {said[0]} It still goes on when the logs end, at {end:%H:%M:%S}."]
        elif self.sign and self.sign.time:
            until = f"{telling.apart(first, self.sign.time)} until {self.sign.time:%H:%M:%S}"
            if first == last:
                said = [f"{until}, from {clock(first)}: {telling.quote(self.sign)}."]
            else:
                said.append(f"It is {until}, when a line speaks of recovery: {telling.quote(self.sign)}.")
        elif first == last:
            said = [f"The logs cannot tell: there is one such moment, {clock(first)}, and no line shows its end."]
        return said + self._requests(), [self.first, self.last, *filter(None, [self.sign if self.ended else None])]

    def start(self, aspect: Aspect) -> tuple[list[str], list[LogRecord]]:
        said = [f"At {telling.when(self.first)}, the first of {self.so_many}: {telling.quote(self.first)}."]
        records = [self.first]
        findings = self.thread.draft.findings if self.filter.templates[1:] or self.filter.since else ()
        for role in ("cause", "symptom"):
            cited = [line for one in findings if one.role == role for line in self.thread.lines(one.evidence)[:1]]
            record = min(cited, key=lambda line: line.time or datetime.max, default=None)
            if record and record not in records:
                said.append(
                    f"The {role if role == 'cause' else 'first symptom'} is at {telling.when(record)}: "
                    f"{telling.quote(record)}."
                )
                records.append(record)
        return said + self._requests(), records

    def trend(self, aspect: Aspect) -> tuple[list[str], list[LogRecord]]:
        first, _, end = self.times
        middle = first + (end - first) / 2
        late = Counter(self.thread.kinds, match(narrowed(self.filter, Filter(since=middle)), self.thread.kinds)).total
        early = self.counter.total - late
        how = "Growing" if late >= _CHANGED * early else "Easing" if early >= _CHANGED * late else "Steady"
        said = f"{how}: of {self.so_many}, {early:,} came from {clock(first)} to {middle:%H:%M:%S}, and {late:,} since."
        return [said], [self.first, self.last]

    def _requests(self) -> list[str]:
        """What callers saw, if that is only a part of it."""
        failed = self.counter.table.filter(pl.col("status") >= 500)
        first, last, total = failed.select(pl.min("time"), pl.max("last"), pl.sum("total")).row(0)
        if not first or total == self.counter.total:
            return []
        return [
            f"Requests failed with a 5xx for {telling.apart(first, last)}, from {first:%H:%M:%S} to {last:%H:%M:%S}."
        ]
