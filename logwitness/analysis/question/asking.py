"""Reads a whole question against one set of logs: its time range, what to list or group by, and its conditions."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from logwitness.analysis.case import Case
from logwitness.analysis.question.conditions import Conditions, NotUnderstoodError, read_conditions
from logwitness.analysis.question.facets import Facet, known_facet, named_facet
from logwitness.analysis.question.forms import Question
from logwitness.analysis.question.times import Window, take_window
from logwitness.analysis.question.vocabulary import vocabulary
from logwitness.analysis.question.window import read_zone

_GROUPED = r"(?i)\b(?:(?:broken down|grouped|split) )?(by|per|(?:(?:for|in|on|from) )?(?:each|every)) "
_LEADING = r"(?i)^(?:(?:the|all|are|were|is|was|of|our|my|distinct|different|unique|separate) )*"
_KINDS = r"(?i)(?:(?:kinds?|types?|sorts?) of |(?:errors?|warnings?|exceptions?|messages?|lines|failures)\b)"
# "Which failed cron jobs" names its noun by the third word.
_WORDS_TO_NOUN = 3


@dataclass(frozen=True)
class Asked:
    """All that a question asks for."""

    question: Question
    wanted: Conditions
    window: Window
    listed: Facet | None = None
    """What "which" asks for, or what "how many" counts the different values of."""
    groups: tuple[Facet, ...] = ()
    lines: bool = False
    """Whether it asks about the lines themselves, and not about what they tell of."""


def understand(question: Question, case: Case) -> Asked:
    """Raises `NotUnderstoodError`, or `InputError` for a time that cannot be placed."""
    shapes = case.incident.shapes
    start, end = shapes.select(start=shapes["first_time"].min(), end=shapes["last_time"].max()).row(0)
    window, text = take_window(question.text, start and (start, end), read_zone(case.coverage.timezone))
    names = {*case.catalogue.names, *(service.lower() for service in shapes["service"].unique())}
    groups, text = _take_groups(" ".join(text.split()), names)
    listed, text = _take_listed(question, re.sub(_LEADING, "", text.strip()))
    files = {PurePosixPath(file.path).name for file in case.incident.files}
    wanted = read_conditions(text, question.quoted, names, files, http=shapes["status"].count() > 0)
    lines = re.match(r"(?i)(?:log )?(?:lines|records|entries|messages)\b", text) is not None
    if not (wanted or listed or lines):
        raise NotUnderstoodError("nothing is named")
    if listed and listed.one in ("service", "host") and not wanted.levels and _asks_for_the_culprit(question, wanted):
        raise NotUnderstoodError("this asks for a diagnosis")
    return Asked(question, wanted, window, listed, groups, lines)


def _asks_for_the_culprit(question: Question, wanted: Conditions) -> bool:
    """ "Which service failed?" is "what went wrong?" in other words; "which services failed?" asks for a list."""
    one = not re.search(r"(?i)\b(?:services|units|daemons|components|programs|hosts|machines)\b", question.text)
    vague = all(term.name in ("failed", "crashed", "down", "stopped") for term in wanted.terms)
    return one and vague and not question.most and not replace(wanted, terms=[])


def _take_groups(text: str, services: set[str]) -> tuple[tuple[Facet, ...], str]:
    groups: list[Facet] = []
    for lead in reversed(list(re.finditer(_GROUPED, text))):
        rest, found = text[lead.end() :], []
        while named := known_facet(rest):
            found.append(named[0])
            rest = rest[named[1] :]
            if not (more := re.match(r",? and |, ", rest)) or not known_facet(rest[more.end() :]):
                break
            rest = rest[more.end() :]
        following = "".join(rest.lower().split()[:1])
        # "By user alice" and "killed by systemd" name one thing.
        if lead[1].lower() == "by" and found and following and following not in vocabulary().filler:
            continue
        if not found:
            passive = re.search(r"(?i)ed $", text[: lead.start()]) or following in services or rest.split()[1:]
            if (lead[1].lower() == "by" and passive) or not (facet := named_facet(following)):
                continue
            found, rest = [facet], rest.strip()[len(following) :]
        groups[:0] = found
        text = f"{text[: lead.start()].rstrip(', ')} {rest}"
    return tuple({facet.one: facet for facet in groups}.values()), text


def _take_listed(question: Question, text: str) -> tuple[Facet | None, str]:
    if question.form == "count":
        named = known_facet(text)
        if not named or not text[: named[1]].lower().endswith(("s", "people")) or named[0].one == "request":
            return None, text
        if named[0].in_order:
            raise NotUnderstoodError("this asks for a duration")
        return named[0], text[named[1] :]
    if question.form != "which":
        return None, text
    starts = [word.start() for word in re.finditer(r"\S+", text)][:_WORDS_TO_NOUN]
    if kinds := re.match(_KINDS, text):
        return None, text[kinds.end() :] if kinds[0].endswith("of ") else text
    for start in starts:
        if named := known_facet(text[start:]):
            # A request is also what it asks for: those that failed, or that got a status.
            return named[0], text if named[0].one == "request" else text[:start] + text[start + named[1] :]
        noun = text[start:].split()[0].lower()
        if re.match(_KINDS, noun):
            return None, text
        if noun in vocabulary().filler:
            break
        if noun.endswith("s") and (facet := named_facet(noun)):
            return facet, text
    if starts and (facet := named_facet(text.split()[0])) and facet.one not in vocabulary().filler:
        return facet, text
    raise NotUnderstoodError("nothing to list is named")
