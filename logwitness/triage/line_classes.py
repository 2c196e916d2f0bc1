"""The class of one line, from the product's catalogue and wording rules, and from the incident that it is part of."""

from logwitness.analysis.explain.impact import is_down
from logwitness.domain.record import LogRecord
from logwitness.simulation.lines import LineClass
from logwitness.sources.catalogue import Message
from logwitness.triage.wording import suggests


def _is_strain(record: LogRecord) -> bool:
    return (record.duration or 0) >= 2 or record.status == 429 or suggests("strain", record.headline)


def class_of(record: LogRecord, known: Message | None, in_incident: bool, in_attack: bool) -> LineClass:
    """Outside any incident, what a client brought on itself is routine."""
    if in_attack or (known and known.fault_class == "intrusion" and known.role in ("cause", "failure")):
        return "security"
    if known is None and suggests("attack", record.headline):
        return "security"
    if known and known.role in ("harmless", "recovery") and not in_incident:
        return "normal"
    if record.status:
        return "error" if record.status >= 500 else "warning" if _is_strain(record) else "normal"
    text = record.headline
    if is_down(record):
        return "critical"
    failed = suggests("failed", text) or suggests("bug", text)
    if not in_incident and (suggests("aside", text) or suggests("recovery", text) or suggests("user_error", text)):
        return "normal"
    if _is_strain(record) and (record.level in ("info", "warning") and not (failed and record.level == "info")):
        return "warning"
    if record.level in ("error", "critical"):
        # PostgreSQL's FATAL ends one session, and nginx names the one client whose request it lost.
        one_client = text.startswith("FATAL:") or ", client: " in text
        return "critical" if record.level == "critical" and not one_client else "error"
    if failed and not suggests("retry", text):
        return "error"
    return "warning" if record.level == "warning" else "normal"
