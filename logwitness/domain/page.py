"""What an explorer shows: pages of the merged time line of all files, and its histogram."""

from logwitness.domain.evidence import Level, Model, Moment


class Line(Model):
    """One record, redacted. `more` holds the further lines of a stack trace, or their two ends."""

    path: str
    line: int
    end_line: int
    time: Moment | None
    service: str
    level: Level | None
    text: str
    # What it says, without the time and the other fields before that.
    message: str
    more: tuple[str, ...] = ()
    # For `Filter.templates`: it selects the records that are like this one.
    template: str
    # Its id, if an answer has cited it.
    evidence: str | None = None


class Page(Model):
    """The selected records from `offset` on, by time (those without one last), file and line."""

    lines: tuple[Line, ...]
    offset: int
    total: int
    # The offset of the record or time that the page was asked around.
    focus: int | None = None


class Histogram(Model):
    """The selected records in periods of `seconds` from `start`, which is None if none of them has a time."""

    start: Moment | None
    seconds: int
    lines: tuple[int, ...]
    alarming: tuple[int, ...]


class Choices(Model):
    """The values that a filter can take in these logs, each with its number of records, the most first."""

    services: dict[str, int]
    levels: dict[str, int]
    files: dict[str, int]
