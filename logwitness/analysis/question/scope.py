"""Reads the time that a question is about: by the clock, or by an event, as in "just before that"."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from logwitness.analysis.query import telling
from logwitness.analysis.query.vocabulary import NotUnderstoodError
from logwitness.analysis.question.referring import Anchor, anchor_meant
from logwitness.analysis.question.thread import Thread
from logwitness.analysis.question.times import LENGTH, length_of, take_window
from logwitness.analysis.question.window import read_zone
from logwitness.analysis.question.words import Words
from logwitness.domain.query import Filter
from logwitness.domain.record import LogRecord

_AROUND = timedelta(minutes=2)
_JUST = r"(?:(?:just|right|shortly|immediately|directly|straight|soon) )?"
_BEFORE = (
    r"before(?:hand)?|prior(?: to)?|ahead of|(?:leading|led|lead|in the run[ -]up) (?:up )?to|"
    r"preced(?:e[ds]?|ing)|until|up to|earlier(?: than)?"
)
_AFTER = r"after(?:wards?)?|since|following|followed|once|later(?: than| on)?|next"
_AT = (
    r"(?:at|around|near|about) (?:about |around )?(?:the (?:same )?(?:time|moment|point)(?: of| as| when|"
    r" that)?|(?=that (?:time|point|moment)|then|E\d))|around|(?:on )?either side of|(?<=\w )when"
)
# An event's name runs to the end of the question, or to where its grouping begins.
_NAME = r"(?: (?P<name>[^,]*?))?(?=,|$| (?:per|by|for each) \w+$)"


@dataclass(frozen=True)
class Scope:
    """`anchor` is the record that the time was given by, and `side` the side of it that is asked about."""

    since: datetime | None = None
    until: datetime | None = None
    anchor: LogRecord | None = None
    side: str = ""
    notes: tuple[str, ...] = ()

    def of(self, filter: Filter) -> Filter:
        """The filter, within this time instead of its own."""
        if not (self.since or self.until):
            return filter
        since, until = (time and time.replace(tzinfo=UTC) for time in (self.since, self.until))
        return filter.model_copy(
            update={"since": since or (filter.since if filter.templates else None), "until": until}
        )


def take_scope(words: Words, thread: Thread) -> Scope:
    """Take the time out of the words. One that cannot be placed raises `InputError`."""
    window, words.text = take_window(words.text, thread.kinds.span, read_zone(thread.case.coverage.timezone))
    words.text = " ".join(words.text.split())
    if window.since or window.before:
        words.take("just|right|shortly|immediately")
        return Scope(window.since, window.until, side="" if window.since else "before", notes=window.notes)

    def anchor(name: str | None) -> Anchor:
        return anchor_meant(words.part(name or ""), thread)

    def told(*anchors: LogRecord) -> tuple[str, ...]:
        ledger = thread.case.ledger
        return tuple(f"{ledger.cite(one).id} is {telling.quote(one)} at {telling.when(one)}" for one in anchors)

    if words.take(
        r"(?:in|during|over|within) (?:that|this|the same) (?:window|period|time(?: ?frame| range)?|span|range)"
    ):
        asked = thread.query.filter if thread.query else Filter()
        if asked.since or asked.until:
            since, until = (time and time.replace(tzinfo=None) for time in (asked.since, asked.until))
            return Scope(since, until)
        words.text += " during those ones"
    if both := words.take(r"between (?P<first>.+?) and" + _NAME):
        first, last = anchor(both["first"]), anchor(both["name"])
        return Scope(min(first.time, last.time), max(first.time, last.time), notes=told(first.record, last.record))
    if during := words.take(r"(?:during|while|throughout)" + _NAME):
        whole = anchor("the trouble" if (during["name"] or "it") in ("it", "that", "this") else during["name"])
        return Scope(whole.time, whole.last.time, notes=told(whole.record, whole.last))
    stretch = rf"(?:(?:in|during|within|over|for) )?(?:the )?(?:first |last )?(?P<length>{LENGTH}) "
    if near := words.take(rf"(?:{stretch})?{_JUST}(?:(?P<before>{_BEFORE})|(?P<after>{_AFTER})|{_AT}){_NAME}"):
        found = anchor(near["name"])
        side = "before" if near["before"] else "after" if near["after"] else "around"
        return beside(found.record, side, length_of(near["length"]) if near["length"] else None, told(found.record))
    if words.take(r"(?<=\w )then$|at that (?:time|point|moment)|meanwhile"):
        return beside(thread.that(), "around", None, told(thread.that()))
    return Scope()


def beside(record: LogRecord, side: str, length: timedelta | None = None, notes: tuple[str, ...] = ()) -> Scope:
    """The time "before", "after" or "around" a record."""
    if (time := record.time) is None:
        if length:
            raise NotUnderstoodError("that line has no time")
        return Scope(None, None, record, side, notes)
    length = length or (_AROUND if side == "around" else None)
    since = time if side == "after" else time - length if length else None
    until = time if side == "before" else time + length if length else None
    return Scope(since, until, record, side, notes)


def opens_with_time(words: Words) -> Words:
    """ "After the restart, how many failed?" with its time at the end, where it is looked for."""
    lead = re.match(
        rf"(?i)({_JUST}(?:{_BEFORE}|{_AFTER}|during|between|around|at|in the|ignoring|excluding|apart from|"
        r"other than|of)\b[^,]*), (.+)",
        words.text,
    )
    return words.part(f"{lead[2]} {lead[1]}") if lead else words
