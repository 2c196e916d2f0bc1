"""A `Candidate` is something in the incident that stands out: a line, a change in rate or value, or an absence."""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Literal

from logwitness.analysis.roles.alarm import is_alarming, is_severe
from logwitness.analysis.text import content_words, names_in
from logwitness.domain.evidence import Selector
from logwitness.domain.record import LogRecord
from logwitness.sources.catalogue import Message

# "uncompared" is for a source that no baseline covers, and "breach" for a success after many failures.
Kind = Literal["new", "surge", "uncompared", "slow", "value", "breach", "silence", "vanished", "unfinished"]
ABSENCES: tuple[Kind, ...] = ("silence", "vanished", "unfinished")

# A block of a few lines is one message. Of a longer one, such as a stack trace, most is not about this failure.
_SHORT_BLOCK = 6


@dataclass(frozen=True)
class Course:
    """How a kind of message runs through the logs, seen from the candidate's line."""

    # From that line on, and when and where the last of these is.
    count: int = 1
    last: datetime | None = None
    last_line: int = 0
    # Before that line.
    earlier: int = 0
    # The log-likelihood ratio of "it rose here" to "it ran at one rate all along".
    rise: float = 0.0
    # In the healthy logs, and what their rate predicts for these.
    healthy: int = 0
    expected: float = 0.0
    # The messages of the same template with other names in them: here, before that line, and in the healthy logs.
    siblings: int = 0
    earlier_siblings: int = 0
    healthy_siblings: int = 0


@dataclass(frozen=True, eq=False)
class Candidate:
    """One kind of message from the moment that it began, or one absence."""

    kind: Kind
    service: str
    family: str
    # The line at which it began. For an absence it is the nearest line, if there is one.
    record: LogRecord | None
    selector: Selector
    course: Course = Course()
    # When it began. None also where a file's few stamps say nothing of when its other lines were written.
    time: datetime | None = None
    known: Message | None = None
    # The known service that the line shows its program talking to.
    blames: str | None = None
    # What was measured, for every kind that one line alone does not show.
    measured: str = ""

    @property
    def count(self) -> int:
        return self.course.count

    @property
    def last(self) -> datetime | None:
        return self.time and (self.course.last or self.time)

    @property
    def is_absence(self) -> bool:
        return self.kind in ABSENCES

    @property
    def is_chronic(self) -> bool:
        """Whether, with no baseline to say so, it is seen to come all through the logs at one rate."""
        return self.kind == "uncompared" and self.time is not None and self.count > 2 and self.course.rise < 1

    @cached_property
    def is_alarming(self) -> bool:
        record = self.record
        return bool(record and not self.is_absence and is_alarming(record.level, record.status, self.text))

    @cached_property
    def is_severe(self) -> bool:
        record = self.record
        return bool(record and not self.is_absence and is_severe(record.level, record.status, record.headline))

    @property
    def headline(self) -> str:
        """What it says, in one line, as logged."""
        return self.record.headline if self.record and not self.is_absence else self.measured

    @cached_property
    def text(self) -> str:
        """The headline, with the lines under it if they are few."""
        if self.record is None or self.is_absence or self.record.end_line - self.record.line > _SHORT_BLOCK:
            return self.headline
        return self.record.text

    @cached_property
    def words(self) -> frozenset[str]:
        return content_words(self.text)

    @cached_property
    def names(self) -> frozenset[str]:
        """The particular things that it names. Its logger is not one: unrelated lines share that."""
        logger = self.record.logger if self.record else None
        return names_in(self.text) - names_in(logger or "")

    @cached_property
    def tokens(self) -> frozenset[str]:
        """Its words as written, whole and in parts, for finding the names of services."""
        text = self.text[:1500].lower()
        return frozenset(re.findall(r"[a-z][a-z0-9]+", text) + re.findall(r"[a-z][\w-]*\w", text))

    @property
    def ids(self) -> frozenset[str]:
        """The requests and resources of its line."""
        return self.record.ids if self.record else frozenset()
