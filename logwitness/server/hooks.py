"""Webhooks: an Alertmanager notification in, and a finished diagnosis out."""

from datetime import UTC

import httpx

from logwitness.analysis.redaction import safe
from logwitness.errors import InputError
from logwitness.server.jobs import Job
from logwitness.server.schemas import Alert, Diagnosis, Question
from logwitness.views import parts

_SECONDS = 10.0
_LONGEST_SUMMARY = 500


def question_for(alert: Alert, logs: tuple[str, ...], baseline: str | None) -> Question:
    """An alert may name its own logs and baseline, in a label or an annotation. They too must be under a root."""
    said = alert.labels | alert.annotations
    logs = (said["logwitness_logs"],) if said.get("logwitness_logs") else logs
    baseline = said.get("logwitness_baseline") or baseline
    if not logs:
        raise InputError(
            "the alert names no logs: give it a logwitness_logs label, or start the server with --alert-logs"
        )
    about = ": ".join(filter(None, (said.get("alertname"), said.get("summary") or said.get("description"))))
    began = alert.starts_at
    since = f" at {began.astimezone(UTC):%H:%M} UTC" if began and 1970 < began.year < 9000 else ""
    return Question.model_construct(
        query=f"An alert fired{since}. {safe(about, _LONGEST_SUMMARY).rstrip('.')}. Why?",
        compare=(baseline, logs[0]) if baseline else None,
        current_logs=list(logs[1:] if baseline else logs),
    )


def check_url(url: str) -> None:
    """Fail at the start, and not at the first incident. The URL is a secret, so it is never shown."""
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL as error:
        raise InputError("LOGWITNESS_WEBHOOK_URL is not a URL") from error
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise InputError("LOGWITNESS_WEBHOOK_URL must begin with http:// or https://")


def post(url: str, job: Job) -> None:
    """Send it once, following no redirect, and note on the job how that went."""
    text = f"{parts.title(job.report)}. {job.report.summary}" if job.report else f"The diagnosis failed: {job.error}"
    # Chat services read `text` as markup, in which a log line could ping a channel or hide a link.
    text = (
        text.replace("&", "&amp;")
        .replace("<", "&lt;")
        .replace(">", "&gt;")
        .replace("@", "@\u200b")
        .replace("](", "] (")
    )
    try:
        response = httpx.post(url, json={"text": text, **Diagnosis.of(job).model_dump(mode="json")}, timeout=_SECONDS)
        job.webhook = "sent" if response.is_success else f"not sent: HTTP {response.status_code}"
    except httpx.HTTPError as error:
        job.webhook = f"not sent: {type(error).__name__}"
