"""A question as a typed query over the records. The parser, a model's tool and the explorer all fill the same types."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from logwitness.domain.evidence import Level, Model, Moment

Measure = Literal[
    "count", "distinct", "share", "rate", "first", "last", "span", "lines", "min", "max", "mean", "sum", "percentile"
]
Order = Literal["most", "least", "earliest", "latest"]
Cell = str | int | float | None

Status = Annotated[str, Field(pattern=r"^[1-5](\d\d|xx)$")]
Text = Annotated[str, Field(min_length=1, max_length=1000, pattern=r"\S")]

MOST_ROWS = 1000


class Filter(Model):
    """Which records. An empty field selects everything; the others must all hold."""

    model_config = ConfigDict(extra="forbid")

    since: Moment | None = None
    until: Moment | None = None
    # Of each of these five, any one will do. A service may be a family (`nova`), and a file its name alone.
    services: tuple[Text, ...] = ()
    levels: tuple[Level, ...] = ()
    statuses: tuple[Status, ...] = ()
    files: tuple[Text, ...] = ()
    templates: tuple[Text, ...] = ()
    # All of these must be in the record, in any letter case: `ids` as whole tokens, `text` anywhere, and `about` as
    # words in any of their forms ("timeout" finds "timed out").
    ids: tuple[Text, ...] = ()
    text: tuple[Text, ...] = ()
    about: tuple[Text, ...] = ()
    # Something that is logged in several lines and counts once, such as a "failed login".
    event: Text | None = None
    # Only HTTP requests; only what took longer than so many seconds; only warnings and failures, however worded.
    requests: bool = False
    slower_than: float | None = None
    alarming: bool = False
    # Whether a record that another service wrote counts too, if it names one of `services`.
    or_named: bool = False
    without: tuple["Filter", ...] = ()


class Query(Model):
    """Filter, group, measure, order and limit."""

    model_config = ConfigDict(extra="forbid")

    filter: Filter = Filter.model_construct()
    # Fields: service, level, status, template, user, address, path, hour and so on, or any key that lines have.
    group: tuple[Text, ...] = ()
    measure: Measure = "count"
    # The field that `distinct` counts, or the number that `min` to `percentile` take and `lines` are ordered by.
    of: Text | None = None
    percentile: Annotated[float, Field(gt=0, lt=100)] | None = None
    # What a `share` is a share of.
    among: Filter | None = None
    order: Order | None = None
    limit: Annotated[int, Field(ge=1, le=MOST_ROWS)] | None = None


class Table(Model):
    """Rows, redacted. `total` is how many there are before any limit."""

    columns: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...]
    total: int
