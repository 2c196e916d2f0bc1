"""Reads an alert of Alertmanager's as a question: its start is the time, and its labels are the subject."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from logwitness.analysis.redaction import safe
from logwitness.server.schemas import Alert, Question
from logwitness.sources.inputs.stores.address import is_address

# The labels that name what is in trouble, the most telling first.
_SERVICE = (
    "service", "app", "app_kubernetes_io_name", "deployment", "statefulset", "daemonset", "job_name", "container", "job"
)  # fmt: skip
_HOST = ("host", "hostname", "node", "instance")
# These only measure others.
_COLLECTORS = r"(?:.*[-_])?(?:kube-state-metrics|kubelet|cadvisor|blackbox|pushgateway)|(?:prometheus-)?node"
# Logs are read from this long before the alert, as a rule waits before it fires and a cause comes earlier still.
BEFORE, AFTER = timedelta(hours=1), timedelta(minutes=30)
# A file in local time may seem this far behind. The time in the question then finds the place, in the file's own zone.
_ANY_ZONE = timedelta(hours=12)
_LONGEST_NAME, _LONGEST_SUMMARY = 80, 500


@dataclass(frozen=True)
class Reading:
    """`fingerprint` tells an alert from all others. Those with the same `topic` can share one diagnosis."""

    fingerprint: str
    firing: bool
    began: datetime | None
    ended: datetime | None
    name: str
    title: str
    topic: str
    question: Question


def read_alert(alert: Alert, logs: tuple[str, ...], baseline: str | None, zone_is_known: bool = False) -> Reading:
    """An alert may name its own logs and baseline, in a label or an annotation. They too must be under a root."""
    # JSON can hold half of a surrogate pair, which no file can.
    labels, notes = (
        {key: value.encode(errors="replace").decode() for key, value in given.items()}
        for given in (alert.labels, alert.annotations)
    )
    said = labels | notes
    logs = (said["logwitness_logs"],) if said.get("logwitness_logs") else logs
    baseline = said.get("logwitness_baseline") or baseline
    began, name = _moment(alert.starts_at), safe(labels.get("alertname") or "an alert", _LONGEST_NAME)
    subject, since = _subject(labels), f" since {began:%Y-%m-%d %H:%M} UTC" if began else ""
    summary = safe(" ".join((said.get("summary") or said.get("description") or "").split()), _LONGEST_SUMMARY)
    from_store = any(is_address(name) and not name.lower().startswith("ssh://") for name in logs)
    before = BEFORE if from_store or zone_is_known else BEFORE + _ANY_ZONE
    question = Question.model_construct(
        query=f"Why is {name} firing{subject}{since}? {summary}".strip(),
        compare=(baseline, logs[0]) if baseline and logs else None,
        current_logs=list(logs[1:] if baseline else logs),
        since=(began - before).isoformat(timespec="seconds") if began else None,
        until=(began + AFTER).isoformat(timespec="seconds") if began else None,
    )
    return Reading(
        fingerprint=_digest(sorted(alert.labels.items())),
        firing=alert.status == "firing",
        began=began,
        ended=_moment(alert.ends_at),
        name=name,
        title=f"{name}{subject}{since}",
        topic=_digest([name, subject, since, logs, baseline]),
        question=question,
    )


def as_of_now(question: Question) -> Question:
    """An alert that is diagnosed in good time reads its logs to their end, even where their clock is ahead."""
    is_late = question.until is None or datetime.fromisoformat(question.until) < datetime.now(UTC)
    return question if is_late else question.model_copy(update={"until": None})


def _subject(labels: Mapping[str, str]) -> str:
    """Such as " for redis on cache-1". An address is left out: it is the exporter's, and no log is named by it."""
    services = (re.sub(r"[-_]exporter$", "", labels.get(key, "")) for key in _SERVICE)
    service = next((name for name in services if name and not re.fullmatch(_COLLECTORS, name)), None)
    hosts = (re.fullmatch(r"([A-Za-z][\w.-]*)(?::\d+)?", labels.get(key, "")) for key in _HOST)
    host = next((found[1] for found in hosts if found and found[1] not in ("localhost", service)), None)
    return "".join(f" {word} {safe(name, _LONGEST_NAME)}" for word, name in (("for", service), ("on", host)) if name)


def _moment(time: datetime | None) -> datetime | None:
    """Alertmanager writes a time that it does not have as the year 1."""
    if time is None or not 1970 < time.year < 9000:
        return None
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]
