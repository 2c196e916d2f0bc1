"""Fits the words of a question to the logs: the same word may be a service, a status, an id or plain text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from logwitness.analysis.query.kinds import Kinds
from logwitness.analysis.query.matching import finds, matching_rows, mentions, services_of
from logwitness.analysis.query.vocabulary import term_for, vocabulary
from logwitness.analysis.text import stem
from logwitness.domain.query import Filter

# The closest sets of words that are tried against the whole records. Each try may be a search of the logs.
_TRIES = 2
# A shorter stem is too often a piece of another word: "lock" is in "block".
_SHORTEST_PIECE = 5
# With a word left out, the rest must still point at about one message.
_MOST_TEMPLATES = 3
# How a request's outcome is said, where the line has only its status.
_OUTCOMES = {"finished": ("2xx", "3xx"), "failed": ("5xx",), "rejected": ("4xx", "5xx"), "denied": ("401", "403")}


@dataclass(frozen=True)
class Grounded:
    """The filter to run, whether it finds anything at any time, and the words that it leaves out."""

    filter: Filter
    found: bool
    left_out: tuple[str, ...] = ()


def ground(asked: Filter, kinds: Kinds, *, own_lines: bool = False, exact: bool = False) -> Grounded:
    """The most literal reading that finds records. If `exact`, only a vague word such as "page" may be left out."""
    times = {"since": asked.since, "until": asked.until, "slower_than": asked.slower_than, "without": asked.without}
    bare = asked.model_copy(update={"since": None, "until": None, "slower_than": None, "without": ()})
    if asked.slower_than is not None and not finds(Filter(requests=True), kinds):
        bare = bare.model_copy(update={"requests": False})
    readings = list(dict.fromkeys(_readings(bare, kinds, own_lines)))
    for reading in readings:
        if finds(reading, kinds):
            return Grounded(reading.model_copy(update=times), found=True)
    fits = [fit for reading in readings if reading.about for fit in _fits(reading, kinds, exact)]
    if best := min(fits, key=lambda fit: sum(map(_weight, fit.left_out)), default=None):
        return Grounded(best.filter.model_copy(update=times), True, best.left_out)
    firm = tuple(word for word in asked.about if not is_vague(word))
    return Grounded(asked.model_copy(update={"about": firm or asked.about}), found=False)


def is_vague(word: str) -> bool:
    """Whether it may only be the asker's name for what the lines are about."""
    return word in vocabulary().soft


def _weight(word: str) -> float:
    return 0.25 if is_vague(word) else 2 if term_for(word).trouble else 1


def _readings(asked: Filter, kinds: Kinds, own_lines: bool) -> Iterator[Filter]:
    """As it was parsed, and then with each part taken more loosely in turn."""
    worded = bool(asked.about or asked.text or asked.ids or asked.event)
    here = bool(services_of(asked, kinds))
    steps: list[dict[str, object]] = [{}]
    if asked.requests and (worded or not finds(Filter(requests=True), kinds)):
        steps.append({"requests": False, "about": asked.about if worded or asked.statuses else ("requests",)})
    if pieces := tuple(word for word in asked.ids if not re.fullmatch(r"[\d.: ]+|.{1,3}", word)):
        steps.append({"ids": tuple(word for word in asked.ids if word not in pieces), "text": (*asked.text, *pieces)})
    if asked.services and not own_lines and (worded or asked.levels or asked.statuses or not here):
        steps.append({"or_named": True})
    reading = asked
    for step in steps:
        yield (reading := reading.model_copy(update=step))
    if asked.levels == ("critical",):
        # To PostgreSQL, FATAL is only the end of a session, and its level here is error.
        yield reading.model_copy(update={"levels": (), "ids": (*reading.ids, "fatal")})
    if asked.levels and worded:
        yield reading.model_copy(update={"levels": (), "alarming": True})
        if asked.levels == ("warning",):
            # To "warn" is also only to say, and a line with no level may do that in any words.
            yield reading.model_copy(update={"levels": ()})
    if asked.services and not own_lines and (worded or asked.statuses or asked.requests):
        yield reading.model_copy(update={"services": (), "or_named": False, "about": (*asked.about, *asked.services)})
    if asked.statuses == ("5xx",) and asked.requests:
        # "Failed requests", where no status says so.
        yield reading.model_copy(update={"statuses": ("4xx",)})
        yield reading.model_copy(
            update={"statuses": (), "requests": False, "about": (*asked.about, "request", "failed")}
        )
    if len(asked.statuses) == 1 and asked.statuses[0].isdigit():
        # The reader knows no status in these lines; the number must then stand in ones that speak of HTTP or trouble.
        literal = reading.model_copy(update={"statuses": (), "ids": (*reading.ids, *asked.statuses)})
        if not matching_rows(Filter(services=asked.services), kinds)["status"].count():
            yield literal.model_copy(update={"requests": True})
        yield literal.model_copy(update={"requests": False, "text": (*literal.text, f"={asked.statuses[0]}")})
        yield literal.model_copy(update={"requests": False, "alarming": True})
    for word, statuses in _OUTCOMES.items():
        if word in asked.about:
            rest = reading.model_copy(update={"about": tuple(one for one in reading.about if one != word)})
            if word != "failed" or asked.requests:
                yield asked.model_copy(update={"about": rest.about, "statuses": statuses})
                yield rest.model_copy(update={"statuses": statuses})
            if (word == "rejected" and rest.about) or (word in ("rejected", "failed") and (rest.ids or rest.text)):
                yield rest.model_copy(update={"alarming": True})
    if "restarted" in asked.about and (asked.services or asked.about[1:] or asked.ids):
        yield reading.model_copy(
            update={"about": tuple("came up" if one == "restarted" else one for one in asked.about)}
        )
    if asked.event and not finds(Filter(event=asked.event), kinds):
        yield reading.model_copy(update={"event": None, "about": (*asked.about, *asked.event.lower().split())})


def _fits(reading: Filter, kinds: Kinds, exact: bool) -> Iterator[Grounded]:
    """The kinds that have the most of the words, with each other word looked for in the whole record or left out."""
    words = list(dict.fromkeys(reading.about))
    rows = matching_rows(reading.model_copy(update={"about": ()}), kinds)
    having = rows.select(mentions(term_for(word)).alias(word) for word in words).unique().rows()
    sets = [tuple(word for word, has in zip(words, row, strict=True) if has) for row in having]
    for kept in sorted(sets, key=lambda kept: (-sum(map(_weight, kept)), kept))[:_TRIES]:
        fit, left_out = reading.model_copy(update={"about": kept}), []
        for word in (word for word in words if word not in kept):
            if anywhere := next((one for one in _anywhere(fit, word) if finds(one, kinds)), None):
                fit = anywhere
            else:
                left_out.append(word)
        if _may_leave_out(left_out, fit, kinds, exact) and finds(fit, kinds):
            yield Grounded(fit, True, tuple(left_out))


def _anywhere(fit: Filter, word: str) -> Iterator[Filter]:
    """A word may stand in a line's header, in its stack trace, or inside a longer name."""
    if word == "failed":
        yield fit.model_copy(update={"about": (*fit.about, word)})
    elif not is_vague(word) and " " not in word:
        yield fit.model_copy(update={"ids": (*fit.ids, word)})
        if len(piece := stem(word.lower())) >= _SHORTEST_PIECE and not term_for(word).verb:
            yield fit.model_copy(update={"text": (*fit.text, piece)})


def _may_leave_out(left_out: list[str], fit: Filter, kinds: Kinds, exact: bool) -> bool:
    """A word that no line has may be the asker's own. One that other lines have was more likely meant to tell apart."""
    firm = [word for word in left_out if not is_vague(word)]
    kept = [*(word for word in fit.about if not is_vague(word)), *fit.ids, *fit.text, *filter(None, [fit.event])]
    if not firm:
        return bool(kept or fit.about or fit.statuses or fit.levels or fit.services or fit.requests or fit.templates)
    if set(firm) & vocabulary().relative:
        return False
    if exact or any(
        term_for(word).trouble or " " in word or word in (*kinds.case.catalogue.names, "finished") for word in firm
    ):
        return False
    elsewhere = [word for word in firm if not term_for(word).known and finds(Filter(about=(word,)), kinds)]
    if fit.statuses and not kept:
        # "How many uploads got a 413?" counts them by a noun of its own.
        return len(firm) == 1 and not elsewhere and firm[0].endswith(("s", "ed"))
    if not kept or len(firm) + len(elsewhere) > len([*kept, *fit.statuses[:1], *fit.services[:1]]):
        return False
    return bool(matching_rows(fit, kinds).select(pl.col("template").n_unique()).item() <= _MOST_TEMPLATES)
