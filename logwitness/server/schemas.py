"""What the HTTP API takes and gives, beside the report itself."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from logwitness.analysis.redaction import safe
from logwitness.app import LONGEST_QUESTION
from logwitness.domain.report import Report, Verdict
from logwitness.domain.request import DEFAULT_QUESTION
from logwitness.server.jobs import Job, Status

Name = Annotated[str, Field(min_length=1, max_length=1000)]
Short = Annotated[str | None, Field(max_length=100)]
Query = Annotated[str, Field(min_length=1, max_length=LONGEST_QUESTION)]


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


class Alert(BaseModel):
    status: Literal["firing", "resolved"] = "firing"
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    starts_at: datetime | None = Field(None, alias="startsAt")


class Notification(BaseModel):
    """The part of Alertmanager's webhook payload that is read."""

    alerts: list[Alert]
