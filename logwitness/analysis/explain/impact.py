"""How bad an incident is, and of what type. docs/report.md gives the scale."""

import re
from collections.abc import Sequence

from logwitness.analysis.signals import Signal
from logwitness.analysis.wording import suggests
from logwitness.domain.record import LogRecord
from logwitness.domain.report import FaultClass, IncidentType, Severity

# An answer that takes this long has kept somebody waiting.
SLOW_SECONDS = 2.0
NEARLY_FULL = 0.85

_TYPES: dict[FaultClass, IncidentType] = {
    "intrusion": "security_breach",
    "exhaustion": "resource_exhaustion",
    "config": "config_error",
    "overload": "degradation",
}


def is_strain(record: LogRecord) -> bool:
    """Whether a line, of any level, shows something slow or nearly used up."""
    return (record.duration or 0) >= SLOW_SECONDS or record.status == 429 or _is_nearly_full(record.headline)


def _is_nearly_full(text: str) -> bool:
    shares = [
        int(used) / int(size) for used, size in re.findall(r"\b(\d{2,9}) ?(?:of|/) ?([1-9]\d{1,8})\b(?!/)", text[:500])
    ]
    good_news = re.search(r"(?i)succe|uptime|availab|complete|done|hit rate (?:is|of)", text)
    return not good_news and (suggests("strain", text) or any(NEARLY_FULL <= share <= 1 for share in shares))


def is_down(record: LogRecord) -> bool:
    """Whether a line says that a whole process or service is gone, and not only that one request failed."""
    return record.status is None and suggests("down", record.headline)


def severity_of(signals: Sequence[Signal], fault_class: FaultClass) -> Severity:
    """By the worst that the lines show."""
    records = [signal.record for signal in signals if signal.record]
    if fault_class == "intrusion":
        return "P1" if any(signal.part == "cause" for signal in signals) else "P3"
    if any(map(is_down, records)):
        return "P1"
    failed = sum(s.count for s in signals if s.record and s.record.level in ("error", "critical", None))
    if any((record.status or 0) >= 500 for record in records) or failed >= 3:
        return "P2"
    return "P3" if failed or len(records) > 1 else "P4"


def type_of(fault_class: FaultClass, severity: Severity) -> IncidentType:
    """A crash or a lost supplier is an outage if something is down, and else a degradation."""
    return _TYPES.get(fault_class, "outage" if severity == "P1" else "degradation")
