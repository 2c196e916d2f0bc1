"""Short incidents and stray lines of the simulated shop, each line with its true class, for triage excerpts."""

from dataclasses import dataclass
from functools import cache
from typing import Literal

from logwitness.domain.report import IncidentType, Severity
from logwitness.simulation.script import read_tables

# "tuned" was at hand while the logwitness agent was written, and "held-out" was not.
Families = Literal["all", "tuned", "held-out"]


@dataclass(frozen=True)
class Story:
    """Each line is "CLASS LEVEL SERVICE text", with `||` between wordings. `keywords` are what a remedy would name."""

    name: str
    incident_type: IncidentType
    severity: Severity
    keywords: tuple[str, ...]
    lines: tuple[str, ...]
    exfiltration: bool = False

    @property
    def services(self) -> set[str]:
        return {line.split(" ", 3)[2] for line in self.lines}


@cache
def load_stories(families: Families) -> tuple[Story, ...]:
    """The incidents."""
    return tuple(Story(**table) for file in _files(families) for table in read_tables(file, "story"))


@cache
def load_strays(families: Families) -> tuple[str, ...]:
    """Lines that belong to no incident."""
    return tuple(line for file in _files(families) for table in read_tables(file, "strays") for line in table["lines"])


@cache
def remedy_words() -> frozenset[str]:
    """The keywords of every story."""
    return frozenset(word for story in load_stories("all") for word in story.keywords)


def _files(families: Families) -> list[str]:
    return [f"triage-{name}" for name in ("tuned", "held-out") if families in ("all", name)]
