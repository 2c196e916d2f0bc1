"""The webhook that is given each finished diagnosis, whole."""

import httpx

from logwitness.errors import InputError
from logwitness.server.jobs import Job
from logwitness.server.schemas import Diagnosis
from logwitness.views import parts

_SECONDS = 10.0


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
