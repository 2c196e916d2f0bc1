"""The words and events of `vocabulary.toml`."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import tomli


@dataclass(frozen=True)
class Term:
    """Something that a record must mention, in any of its spellings."""

    name: str
    asked: str
    logged: str
    trouble: bool = False
    verb: bool = False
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
    unsupported: frozenset[str]
    terms: dict[str, Term]
    events: tuple[Event, ...]


@cache
def vocabulary() -> Vocabulary:
    """Read once, on the first question that needs it."""
    written = tomli.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return Vocabulary(
        frozenset(written["filler"].split()),
        frozenset(written["unsupported"].split()),
        {term["name"]: Term(**{"logged": term["asked"], **term}) for term in written["term"]},
        tuple(Event(**event) for event in written["event"]),
    )
