"""What the logs show. Only code makes evidence; findings refer to it by id."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict

Level = Literal["debug", "info", "warning", "error", "critical"]
Side = Literal["incident", "baseline"]
FaultClass = Literal["normal", "overload", "crash", "intrusion", "config", "dependency", "exhaustion"]

# The time line is UTC throughout. Frames hold it without a zone; a report always spells the zone out.
Moment = Annotated[
    datetime, AfterValidator(lambda time: time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC))
]


class Model(BaseModel):
    """An immutable part of a report. Schemas are built on first use, which keeps start-up short."""

    model_config = ConfigDict(frozen=True, defer_build=True)


class Selector(Model):
    """Which records to count. An empty field selects everything; the others must all hold."""

    shapes: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    services: tuple[str, ...] = ()
    levels: tuple[Level, ...] = ()
    statuses: tuple[int, ...] = ()
    any_of: tuple[str, ...] = ()
    all_of: tuple[str, ...] = ()
    # Like `all_of`, but each must stand as a whole token: 192.0.2.1 is not in 192.0.2.10.
    words: tuple[str, ...] = ()
    # None of these may stand as a whole token.
    none_of: tuple[str, ...] = ()
    slower_than: float | None = None
    since: Moment | None = None
    until: Moment | None = None


class Tally(Model):
    """A count together with the selection that gave it, so that it can be taken again."""

    side: Side
    selector: Selector
    count: int


class ContextLine(Model):
    """A line near a cited one."""

    line: int
    text: str


class Origin(Model):
    """Where a fetched line is kept: the query that finds it, its record's id there and, if it has one, its URL."""

    store: str
    id: str
    link: str | None = None


class Series(Model):
    """What a PromQL query gave for one set of labels: a value, or None, every `seconds` from `start`."""

    query: str
    labels: dict[str, str]
    start: Moment
    seconds: int
    values: tuple[float | None, ...]
    link: str


class Evidence(Model):
    """A quoted line, a count, a change in rate or value, or an absence."""

    id: str
    kind: Literal["line", "count", "rate", "value", "absence"]
    summary: str
    service: str | None = None
    time: Moment | None = None
    level: Level | None = None
    path: str | None = None
    line: int | None = None
    end_line: int | None = None
    text: str | None = None
    context: tuple[ContextLine, ...] = ()
    tallies: tuple[Tally, ...] = ()
    origin: Origin | None = None
    series: Series | None = None
