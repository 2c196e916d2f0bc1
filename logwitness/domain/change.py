"""The comparison as a table: each template that is new, gone, or changed in rate or value."""

from typing import Literal

from logwitness.domain.evidence import Level, Model, Moment
from logwitness.domain.query import Filter

ChangeKind = Literal["new", "more", "value", "fewer", "gone"]
ChangeOrder = Literal["importance", "time", "count", "factor", "service"]


class Change(Model):
    """One template on both sides. All its text is redacted."""

    change: ChangeKind
    service: str
    level: Level | None
    status: int | None
    template: str
    before: int
    after: int
    # What the earlier rate predicts, by duration or by workload: whichever is nearer to `after`.
    expected: float
    # How many times its rate has risen, or for `value` its value. None for what is new.
    factor: float | None
    # For `value`, which one and how, as in "mean duration 40 ms → 2.1 s".
    value: str = ""
    # Its counts over each side's time, in equal periods.
    before_periods: tuple[int, ...]
    after_periods: tuple[int, ...]
    # Its first record: on the later side, unless it is gone.
    example: str
    time: Moment | None
    path: str
    line: int
    # Selects its records in the explorer.
    filter: Filter


class Changes(Model):
    """`before` and `after` say what the sides are, and `notes` what could not be compared."""

    before: str
    after: str
    rows: tuple[Change, ...]
    unchanged: int
    notes: tuple[str, ...] = ()
