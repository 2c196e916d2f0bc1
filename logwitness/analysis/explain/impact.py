"""How bad an incident is, and of what type. docs/report.md gives the scale."""

import re
from collections.abc import Sequence

from logwitness.analysis.detect.candidate import Candidate
from logwitness.domain.record import LogRecord
from logwitness.domain.report import FaultClass, IncidentType, Severity

# A whole process or service is gone, or cannot work at all.
_DOWN = (
    r"(?i)\bpanic\b|segmentation fault|segfault|core dumped|out of memory|oom-kill|cannot allocate memory|sigkill"
    r"|killed process|(?:on|by) signal (?:6|7|9|11)\b|\bsig(?:abrt|segv|bus|ill)\b|no live upstream|\bexiting\b"
    r"|(?:failed to|cannot|could not|unable to) (?:start|boot)|process exited|no space left|read-only file ?system"
    r"|corrupt|already in use|\b(?:is|are|went) (?:down|offline)\b|\bcrashed|\baborting|\bhalted|fatal (?:\w+ )?error"
)

# An answer that takes this long has kept somebody waiting.
_SLOW_SECONDS = 2.0

_TYPES: dict[FaultClass, IncidentType] = {
    "intrusion": "security_breach",
    "exhaustion": "resource_exhaustion",
    "config": "config_error",
    "overload": "degradation",
}


def is_slow(record: LogRecord) -> bool:
    """Whether a line, of any level, shows somebody kept waiting or told to slow down."""
    return (record.duration or 0) >= _SLOW_SECONDS or record.status == 429


def is_down(record: LogRecord) -> bool:
    """Whether a line says that a whole process or service is gone, and not only that one request failed."""
    return record.status is None and re.search(_DOWN, record.headline[:1500]) is not None


def severity_of(members: Sequence[Candidate], fault_class: FaultClass) -> Severity:
    """By the worst that the lines show."""
    records = [one.record for one in members if one.record]
    if fault_class == "intrusion":
        return "P1" if any(one.known and one.known.role == "cause" for one in members) else "P3"
    if any(map(is_down, records)):
        return "P1"
    failed = sum(one.count for one in members if one.is_severe)
    if any((record.status or 0) >= 500 for record in records) or failed >= 3:
        return "P2"
    return "P3" if failed or len(records) > 1 else "P4"


def type_of(fault_class: FaultClass, severity: Severity) -> IncidentType:
    """A crash or a lost supplier is an outage if something is down, and else a degradation."""
    return _TYPES.get(fault_class, "outage" if severity == "P1" else "degradation")
