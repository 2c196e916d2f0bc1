"""One logged event, built only for candidates and citations."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import datetime
from functools import cached_property
from typing import Any, Self

from logwitness.domain.evidence import Level

# Dashed UUIDs name requests and resources. The 32-digit form is left out: it names users and projects,
# which unrelated requests share.
_ID = (
    r"(?:req-)?[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\binstance-[0-9a-f]{8}\b|\bblk_-?\d+"
    r"|(?i:\b(?:req(?:uest)?|trace|correlation|job|task|order|container)(?:[_.-]?id)?\"?[=:] ?\"?)([\w-]*\d[\w-]{3,})"
)
_ADDRESS = r"(?<![\d.])(?!127\.|0\.0\.0\.0)\d{1,3}(?:\.\d{1,3}){3}(?!\.?\d)"


def ids_in(text: str) -> frozenset[str]:
    """The ids of requests and resources in a text."""
    return frozenset(match[1] or match[0] for match in re.finditer(_ID, text))


@dataclass(frozen=True)
class LogRecord:
    """A line, or a whole stack trace. Its text is as logged: not redacted, and not safe to show."""

    file: str
    line: int
    end_line: int
    time: datetime | None
    level: Level | None
    service: str
    message: str
    raw: str
    heading: str | None = None
    detail: str | None = None
    host: str | None = None
    logger: str | None = None
    status: int | None = None
    duration: float | None = None

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> Self:
        """Build one from a row of the reader's frame."""
        return cls(**{field.name: row.get(field.name) for field in fields(cls)})  # type: ignore[arg-type]

    @cached_property
    def headline(self) -> str:
        """The message, and for a stack trace what the program was doing as well."""
        if not self.heading or self.heading in self.message:
            # As a terminal shows it: a carriage return writes over what came before.
            return self.message.rpartition("\r")[2] or self.message
        return self.heading if self.message in self.heading else f"{self.heading.rstrip(': ')}: {self.message}"

    @cached_property
    def text(self) -> str:
        """All that the record says."""
        return f"{self.headline}\n{self.detail}" if self.detail else self.headline

    @cached_property
    def ids(self) -> frozenset[str]:
        """The requests and resources that it names."""
        return ids_in(f"{self.raw[:4000]} {self.message[:4000]}")

    @cached_property
    def addresses(self) -> frozenset[str]:
        """The IPv4 addresses in its message, whoever wrote them there."""
        return frozenset(re.findall(_ADDRESS, self.message[:4000]))
