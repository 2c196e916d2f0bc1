"""Resolves what words refer to: some records ("those", "the 502s"), or one moment ("that", "the first restart")."""

import re
from dataclasses import dataclass, replace
from datetime import datetime

from logwitness.analysis.phrases import listed
from logwitness.analysis.query.counting import Counter
from logwitness.analysis.query.matching import finds, match, matching_rows
from logwitness.analysis.query.vocabulary import NotUnderstoodError, term_for
from logwitness.analysis.question.conditions import Conditions, read_conditions
from logwitness.analysis.question.grounding import ground, is_vague
from logwitness.analysis.question.thread import Thread
from logwitness.analysis.question.times import take_window
from logwitness.analysis.question.window import read_zone
from logwitness.analysis.question.words import Words
from logwitness.analysis.redaction import safe
from logwitness.domain.query import Filter
from logwitness.domain.record import LogRecord

NOTHING, FAILURES = Filter(), Filter(about=("failed",))
_THAT = (
    r"(?:that|this|it|then|there|those|these|them)(?: (?:one|line|point|time|moment|error|message|entry|"
    r"event))?(?: happened| was logged)?"
)
_BEGAN = r"(?:(?:first )?(?:start(?:ed|ing|s)?|beg[aiu]n(?:ning)?|kicked in|set in)(?: of| to)?|onset(?: of)?)"
_ENDED = r"(?:stop(?:ped|s)?|end(?:ed|s)?(?: of)?|ceased|cleared(?: up)?|recover(?:ed|y)|went away|came back)"
_BROKE = (
    r"(?:it|things|everything|it all) (?:all )?(?:broke|went (?:wrong|bad|down|south)|fell over|blew up|died|"
    r"crashed|failed)"
)


@dataclass(frozen=True)
class Meant:
    """The records that some words mean, and how that was decided."""

    filter: Filter
    found: bool = True
    notes: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    """Words that may have mattered, and that the records do not have."""


def meant_by(said: Conditions, thread: Thread, *, exact: bool = False, literal: bool = False) -> Meant:
    """The filter for some conditions, on top of what they refer to. Unless `literal`, "failures" are the trouble."""
    own = said.filter()
    if own == FAILURES and said.refers in ("", "trouble") and thread.draft.findings and not literal:
        own, said = NOTHING, replace(said, refers="trouble")
    base, notes = _referred(said.refers, own, thread)
    if said.refers == "trouble" and all(map(is_vague, own.about)):
        own = own.model_copy(update={"about": ()})
    if own.without:
        own = own.model_copy(update={"without": tuple(ground(other, thread.kinds).filter for other in own.without)})
    grounded = ground(own, thread.kinds, own_lines=said.own_lines, exact=exact) if own != NOTHING else None
    whole = narrowed(base, grounded.filter if grounded else own)
    if base.requests and own == FAILURES:
        whole, grounded = narrowed(base, Filter(statuses=("5xx",))), None
    elif grounded and base != NOTHING and said.refers != "trouble" and not finds(whole, thread.kinds):
        together = ground(narrowed(base, own), thread.kinds, own_lines=said.own_lines, exact=True)
        whole, grounded = (together.filter, together) if together.found else (whole, grounded)
    left_out = grounded.left_out if grounded else ()
    if left_out:
        notes += (f"leaving out {listed([repr(word) for word in left_out])}",)
    if said.refers == "trouble" and grounded and not finds(whole, thread.kinds):
        whole, notes = grounded.filter, notes[1:]
        if said.affected or not (own.about or own.statuses or own.levels):
            whole = narrowed(whole, Filter(alarming=True, since=thread.began))
    if thread.ignored and not whole.ids:
        # Ignored lines are counted only if nothing else is asked for.
        hidden = matching_rows(whole, thread.kinds)["kind"].is_in(thread.ignored)
        if hidden.any() and (not hidden.all() or whole == Filter(levels=whole.levels, alarming=whole.alarming)):
            whole = narrowed(whole, Filter(without=(Filter(templates=thread.ignored),)))
            notes += ("without what is ignored",)
    return Meant(
        whole, grounded is None or grounded.found, notes, tuple(word for word in left_out if not is_vague(word))
    )


def narrowed(base: Filter, own: Filter) -> Filter:
    """The base with more words, and with the services, levels, statuses and times that the other gives instead."""
    given = {name: value for name, value in vars(own).items() if value not in (None, (), False)}
    for name in ("about", "ids", "text", "without"):
        given[name] = tuple(dict.fromkeys((*getattr(base, name), *getattr(own, name))))
    return base.model_copy(update=given)


def _referred(refers: str, own: Filter, thread: Thread) -> tuple[Filter, tuple[str, ...]]:
    if re.fullmatch(r"E\d+", refers):
        return thread.like(thread.line(refers)), (f"the lines like {refers}",)
    if not refers or (refers in ("it", "they", "their") and (own.about or own.statuses or own.event)):
        # In "did it restart?" the pronoun is a program, and not some lines.
        asked = thread.query.filter if refers and thread.query else NOTHING
        return Filter(services=asked.services, or_named=bool(asked.services), ids=asked.ids), ()
    if refers in ("those", "these") and (own.statuses or own.about or own.text) and not thread.query:
        return NOTHING, ()
    if refers != "trouble" and (query := thread.query) and not (query.measure == "lines" and query.group):
        return query.filter, (f'"{refers}" is what the last answer counted',)
    if refers in ("that", "this", "such", "the same") or (refers != "trouble" and thread.answer):
        record = thread.that()
        return thread.like(record), (f'"{refers}" is the lines like {thread.case.ledger.cite(record).id}',)
    return thread.trouble, (
        "the incident is the alarming lines that the diagnosis cites, and those that began with them",
    )


@dataclass(frozen=True)
class Anchor:
    """A record that a question names, and the last of those like it."""

    record: LogRecord
    last: LogRecord

    @property
    def time(self) -> datetime:
        if self.record.time is None:
            raise NotUnderstoodError(f"{safe(self.record.file)}:{self.record.line} has no time")
        return self.record.time


def anchor_meant(words: Words, thread: Thread, since: datetime | None = None) -> Anchor:
    """The first of the records that the words name, unless they say "last" or "stopped"; if it can be, `since` then."""
    if words.is_(f"(?:{_THAT})?"):
        return Anchor(thread.that(), thread.that())
    if cited := words.is_(r"(?:line |evidence )?(E\d+)"):
        return Anchor(thread.line(cited[1]), thread.line(cited[1]))
    if words.is_(r"(?:the )?(?:root )?cause(?: line)?") and thread.cause:
        return Anchor(thread.cause, thread.cause)
    typed, words = words.as_typed(words.text), words.part(words.text)
    window, words.text = take_window(
        re.sub(r"^(?=\d\d?:\d\d)", "at ", words.text), thread.kinds.span, read_zone(thread.case.coverage.timezone)
    )
    within = Filter(since=window.since, until=window.until)
    for rest, last in _ends(words):
        said = Conditions(refers="trouble") if rest.is_(_BROKE) else read_conditions(rest, thread.kinds)
        if said.filter() == NOTHING and said.refers in ("", "it"):
            if not (said.refers or rest.text != words.text or rest.find("things|everything")):
                continue
            said.refers = "trouble"
        meant = meant_by(said, thread)
        if not meant.found and all(term_for(word).trouble or is_vague(word) for word in said.about) and said.about:
            # "The crash" and "it went down" are the incident, whatever the logs call it.
            meant = Meant(thread.trouble) if rest.text == words.text and thread.draft.findings else meant
        for filter in (narrowed(meant.filter, Filter(since=since) if within == NOTHING else within), meant.filter):
            if (counter := Counter(thread.kinds, match(filter, thread.kinds))).total:
                return Anchor(counter.last() if last else counter.first(), counter.last())
    raise NotUnderstoodError(f'no line was found for "{safe(typed, 80)}"; name it by its words, its time or its id')


def _ends(words: Words) -> list[tuple[Words, bool]]:
    """Each way to read the words, and whether it means the last record. "The backup started" may be what is logged."""
    words = words.part(words.text)
    if end := words.take("(?:very )?(?:first|earliest|initial|(last|latest|final|most recent))"):
        words.take(_BEGAN)
        return [(words, bool(end[1]))]
    rest = words.part(words.text)
    if not (verb := rest.take(f"{_BEGAN}|({_ENDED})")):
        return [(words, False)]
    many = rest.find(r"\w+s|\w+ing|it|they|things|trouble|incident|outage|problem") or not re.search(
        r"\w{4}", rest.text
    )
    return [(rest, bool(verb[1]))] if many else [(words, False), (rest, bool(verb[1]))]
