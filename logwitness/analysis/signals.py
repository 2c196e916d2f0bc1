"""A `Signal` is something in the incident that stands out, with the part that it may play."""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Literal

from logwitness.analysis.wording import content_words, names_in, suggests
from logwitness.domain.evidence import Selector
from logwitness.domain.record import LogRecord
from logwitness.sources.catalogue import Catalogue, Message

# How it stands out. "uncompared" is for a source that no baseline covers.
Kind = Literal["new", "surge", "uncompared", "slow", "setting", "silence", "vanished", "unfinished"]
# "cause", "failure" and "symptom" are the catalogue's roles; the others come from level and wording alone.
Part = Literal["cause", "bug", "failure", "error", "warning", "absence", "change", "notice", "symptom"]

# The last frames of a trace say whom the program was talking to; earlier ones only say who called it.
INNERMOST_CHARACTERS = 700
_PEER = (
    r"(?i)\w://(?:[^\s/@]*@)?(?!localhost)([a-z][\w-]*)|\b(?:host|upstream|peer|target|backend|dependency|cluster)"
    r"\"?[=:] ?[\"']?([a-z][\w-]+)|\b(?:to|tcp|lookup|at|from|"
    r"calling) \"?(?!localhost)([a-z][\w-]+)(?:\.[\w.-]+)?:\d{2,5}\b"
)


@dataclass(frozen=True, eq=False)
class Signal:
    """One kind of message, or one absence, that sets the incident apart."""

    kind: Kind
    part: Part
    service: str
    family: str
    # Its first occurrence. For an absence it is the nearest line, if there is one.
    record: LogRecord | None
    selector: Selector
    count: int = 1
    last: datetime | None = None
    known: Message | None = None
    # The service whose failure it reports, if it is a symptom and that can be told.
    blames: str | None = None
    # What was measured, for every kind that one line alone does not show.
    measured: str = ""
    # The system whose well-known fault this is, where a client of it logged the line.
    reports: str | None = None
    # Whether its service said, just after it, that all was well again.
    passed: bool = False

    @property
    def is_familiar(self) -> bool:
        """Whether healthy logs have it too. An attack is always a surge of what an exposed server sees daily."""
        return self.kind == "surge" and not (self.known and self.known.fault_class == "intrusion")

    @property
    def is_aside(self) -> bool:
        """Whether it is a warning of the kind that programs give at every start: an unset option, a deprecation."""
        return self.part == "warning" and self.known is None and suggests("aside", self.headline)

    @property
    def time(self) -> datetime | None:
        """When it began."""
        return self.record.time if self.record else None

    @property
    def headline(self) -> str:
        """What it says, in one line, as logged."""
        return self.record.headline if self.record and self.part != "absence" else self.measured

    @cached_property
    def words(self) -> frozenset[str]:
        """Its words, for matching with a question or another signal."""
        return content_words(self._text)

    @cached_property
    def names(self) -> frozenset[str]:
        """The particular things that it names."""
        return names_in(self._text)

    @cached_property
    def tokens(self) -> frozenset[str]:
        """Its words as written, whole and in parts, for finding the names of services."""
        text = self._text[:1500].lower()
        return frozenset(
            re.findall(r"[a-z][a-z0-9]+", text)
            + re.findall(r"[a-z][\w.-]*\w", text)
            + re.findall(r"[a-z][\w-]*\w", text)
        )

    @property
    def peer(self) -> str | None:
        """The host or service that it failed to reach, as the line names it."""
        found = re.search(_PEER, self._text[:1500])
        return found and next(filter(None, found.groups()))

    @property
    def ids(self) -> frozenset[str]:
        """The requests and resources of its first occurrence."""
        return self.record.ids if self.record else frozenset()

    @property
    def _text(self) -> str:
        if self.record is None or self.part == "absence":
            return self.measured
        return self.record.text if self.record.end_line - self.record.line < 4 else self.record.headline


def part_of(record: LogRecord, known: Message | None, catalogue: Catalogue) -> tuple[Part, str | None]:
    """The part that a record may play, and whom it blames if it is a symptom."""
    text = record.headline
    if known and known.role == "cause":
        return "cause", None
    if known and known.role == "change":
        return "change", None
    troubled = suggests("trouble", text)
    severe = record.level in ("error", "critical") or (record.level is None and troubled)
    own_bug = suggests("bug", record.message) and not re.search(r"(?i)remote ?error|\(http \d", text)
    if own_bug and (severe or troubled or record.detail):
        return "bug", None
    if known and known.role == "symptom":
        blamed = known.points_to if known.points_to != catalogue.family(record.service) else None
        return "symptom", blamed or _other_party(record, catalogue, anywhere=True)
    if known and known.role == "failure":
        return "failure", None
    if (record.status and record.status >= 400 and not record.detail and not severe) or _is_request_line(record):
        return ("symptom" if (record.status or 0) >= 400 else "notice"), None
    alarming = severe or troubled or record.level == "warning"
    relayed = suggests("relay", text)
    if alarming and (other := _other_party(record, catalogue, anywhere=relayed)) and (relayed or record.detail):
        return "symptom", other
    if alarming and relayed and not suggests("reason", text):
        return "symptom", None
    if alarming:
        return ("error" if severe else "warning"), None
    return ("change" if suggests("change", text) else "notice"), None


def _is_request_line(record: LogRecord) -> bool:
    request = re.search(r"\b(?:GET|POST|PUT|PATCH|DELETE|HEAD)\b", record.message)
    return bool(
        record.status and request and not record.detail and not re.search(r"(?i)\berr(?:or)?[=:]", record.message)
    )


def _other_party(record: LogRecord, catalogue: Catalogue, anywhere: bool) -> str | None:
    """The service that the record shows its program talking to, by client library, port or name."""
    own = catalogue.family(record.service)
    headline, detail = record.headline[:2000].lower(), (record.detail or "").lower()
    python = "traceback (most recent" in detail or '  file "' in detail
    innermost = detail[-INNERMOST_CHARACTERS:] if python else detail[:INNERMOST_CHARACTERS]
    for text in (headline, innermost):
        found = [
            (text.rfind(clue), service.name)
            for service in catalogue.services.values()
            for clue in service.clues
            if clue in text and service.name != own
        ]
        if found:
            return max(found)[1]
    if anywhere:
        named = (catalogue.names.get(word) for word in re.findall(r"[a-z][a-z0-9]+", headline))
        return next((name for name in named if name and name in catalogue.upstream(own) and name != own), None)
    return None
