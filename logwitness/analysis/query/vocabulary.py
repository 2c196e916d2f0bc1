"""The words and events of `vocabulary.toml`."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import tomli

from logwitness.analysis.text import forms
from logwitness.errors import InputError


class NotUnderstoodError(InputError):
    """The question says something that would be lost if it were answered. The message says what, to the asker."""


@dataclass(frozen=True)
class Term:
    """Something that a record must mention, in any of its spellings."""

    name: str
    asked: str
    logged: str
    trouble: bool = False
    verb: bool = False
    suspect: bool = False
    known: bool = True


@dataclass(frozen=True)
class Event:
    """Something that is logged in several lines. With `alone`, one entry of `logged` is used for all services."""

    one: str
    many: str
    signs: list[str]
    asked: list[str]
    logged: list[str]
    alone: bool = False


@dataclass(frozen=True)
class Vocabulary:
    """All that is known of words."""

    filler: frozenset[str]
    soft: frozenset[str]
    relative: frozenset[str]
    unsupported: frozenset[str]
    terms: dict[str, Term]
    events: dict[str, Event]


@cache
def vocabulary() -> Vocabulary:
    """Read once, on the first question that needs it."""
    written = tomli.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return Vocabulary(
        frozenset(written["filler"].split()),
        frozenset(written["soft"].split()),
        frozenset(written["relative"].split()),
        frozenset(written["unsupported"].split()),
        {term["name"]: Term(**{"logged": term["asked"], **term}) for term in written["term"]},
        {event["one"]: Event(**event) for event in written["event"]},
    )


def term_for(word: str) -> Term:
    """The known term that a word names, or else the word in all its forms."""
    terms = vocabulary().terms
    if known := terms.get(word) or next(
        (term for term in terms.values() if not term.suspect and re.fullmatch(term.asked, word.lower())), None
    ):
        return known
    parts = re.findall(r"[^\W_]+", word.lower()) or [re.escape(word)]
    logged = r"\W?".join(f"(?:{forms(part)})" if part.isalpha() else part for part in parts)
    return Term(word, word, logged, known=False)
