"""Puts the product's reading of a line (its role, its catalogue entry, its incident) into the task's five classes."""

from logwitness.analysis.explain.impact import is_down, is_slow
from logwitness.analysis.roles.alarm import speaks_of_trouble
from logwitness.analysis.roles.keywords import keyword_class
from logwitness.analysis.roles.reading import Roles
from logwitness.domain.record import LogRecord
from logwitness.simulation.lines import LineClass
from logwitness.sources.catalogue import Message

# Programs warn of strain in the same tone as of nothing, so the model must be this sure to dismiss a warning.
_SURELY_ASIDE = 0.85
# A line that is not even a warning shows strain from this probability of trouble.
_HINT_OF_TROUBLE = 0.25


def class_of(record: LogRecord, roles: Roles, known: Message | None, in_incident: bool, in_attack: bool) -> LineClass:
    """The catalogue and the incident come before the model."""
    is_fault = known is not None and known.role in ("cause", "failure")
    fault_class = known.fault_class if known else keyword_class(record.headline)
    if in_attack or (fault_class == "intrusion" and (is_fault or known is None)):
        return "security"
    if known and known.role in ("harmless", "recovery") and not in_incident:
        return "normal"
    if record.status:
        return "error" if record.status >= 500 else "warning" if is_slow(record) else "normal"
    if is_down(record):
        return "critical"
    may_be_noise = not (in_incident or is_fault)
    if record.level in ("error", "critical"):
        if may_be_noise and roles.aside > roles.trouble:
            return "normal"
        # PostgreSQL's FATAL ends one session, and nginx names the one client whose request it lost.
        one_client = record.headline.startswith("FATAL:") or ", client: " in record.headline
        return "critical" if record.level == "critical" and not one_client else "error"
    if (
        speaks_of_trouble(record.headline)
        and not is_slow(record)
        and (record.level != "warning" or roles.trouble >= 0.5)
    ):
        return "error" if roles.trouble + roles.aside >= 0.75 else "normal"
    if record.level == "warning":
        return "normal" if may_be_noise and roles.aside >= _SURELY_ASIDE else "warning"
    return "warning" if is_slow(record) or is_fault or roles.trouble >= _HINT_OF_TROUBLE else "normal"
