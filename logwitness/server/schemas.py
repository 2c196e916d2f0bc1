"""What the HTTP API takes and gives, beside the report itself."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidatorFunctionWrapHandler, WrapValidator

from logwitness.analysis.redaction import safe
from logwitness.app import LONGEST_QUESTION
from logwitness.domain.lesson import LessonKind
from logwitness.domain.query import MOST_ROWS, Filter
from logwitness.domain.report import Report, Verdict
from logwitness.domain.request import DEFAULT_QUESTION, Request
from logwitness.server.archive import Entry, Reply
from logwitness.server.jobs import Job, Status

Name = Annotated[str, Field(min_length=1, max_length=1000)]
Short = Annotated[str | None, Field(max_length=100)]
Query = Annotated[str, Field(min_length=1, max_length=LONGEST_QUESTION)]
Place = Annotated[
    Name | tuple[Name, Annotated[int, Field(ge=1, lt=2**31)]],
    Field(description="An evidence id, or the path and first line of a record.", examples=["E3"]),
]


def in_range(time: datetime) -> bool:
    """Whether a time is far enough from the ends of the calendar to calculate with."""
    return 1700 < time.year < 2250


def _with_usable_times(given: object, read: ValidatorFunctionWrapHandler) -> Filter:
    unusable = ValueError("since or until is not a time that logs can have")
    try:
        filter: Filter = read(given)
    except OverflowError:
        raise unusable from None
    if not all(in_range(time) for time in (filter.since, filter.until) if time):
        raise unusable
    if filter.since and filter.until and filter.since > filter.until:
        raise ValueError("the time to start from is later than the time to end at")
    return filter


class Question(BaseModel):
    """Each field means what the flag of the same name does. A name is a log set, or within a `--root` or `--store`."""

    model_config = ConfigDict(extra="forbid")

    query: Query = DEFAULT_QUESTION
    compare: tuple[Name, Name] | None = Field(None, examples=[["normal", "abnormal"]])
    current_logs: list[Name] = Field([], max_length=50)
    since: Short = None
    until: Short = None
    baseline_offset: Short = None
    timezone: Short = None
    encoding: Short = None

    @classmethod
    def of(cls, request: Request) -> Self:
        """The question that asks the same again."""
        values = {name: getattr(request, name) for name in cls.model_fields}
        values.update(query=safe(request.query), current_logs=[*request.current_logs])
        return cls.model_construct(**values)


class Diagnosis(BaseModel):
    """A question, and its report once there is one. A list leaves the reports out."""

    id: str
    asked: datetime
    question: str
    status: Status
    verdict: Verdict | None = None
    summary: str | None = None
    error: str | None = None
    webhook: str | None = None
    report: Report | None = None

    @classmethod
    def of(cls, job: Job, whole: bool = True) -> Self:
        status = job.status
        report = job.report if status == "done" else None
        return cls(
            id=job.id,
            asked=job.asked,
            question=safe(job.request.query),
            status=status,
            verdict=report.verdict if report else None,
            summary=report.summary if report else None,
            error=job.error,
            webhook=job.webhook,
            report=report if whole else None,
        )


class LogSets(BaseModel):
    log_sets: list[str]
    baselines: list[str]
    largest_upload: int = Field(description="In bytes.")
    keep_minutes: float = Field(description="How long after its last question an investigation keeps its logs.")


class Investigated(Entry):
    """`open_until` is None once the logs are closed. `source` reads them anew, unless they were uploaded."""

    open_until: datetime | None
    source: Question | None
    thread: tuple[Reply, ...]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class FollowUp(_Body):
    query: Query


class Feedback(_Body):
    kind: LessonKind
    place: Place
    note: str = Field("", max_length=1000)


class _Filtered(_Body):
    filter: Annotated[Filter, WrapValidator(_with_usable_times)] = Field(default_factory=Filter)


class Lines(_Filtered):
    """A negative `offset` counts from the end. With `around`, that record is in the middle of the page."""

    offset: int = Field(0, gt=-(2**31), lt=2**31)
    limit: int = Field(100, ge=1, le=MOST_ROWS)
    around: Place | None = None


class Periods(_Filtered):
    periods: int = Field(120, ge=2, le=MOST_ROWS)


class Alert(BaseModel):
    status: Literal["firing", "resolved"] = "firing"
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    starts_at: datetime | None = Field(None, alias="startsAt")
    ends_at: datetime | None = Field(None, alias="endsAt")


class Notification(BaseModel):
    """The part of Alertmanager's webhook payload that is read."""

    alerts: list[Alert]
