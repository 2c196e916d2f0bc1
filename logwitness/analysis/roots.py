"""When the line that best fits the trouble is itself accounted for by an earlier, quieter one."""

from logwitness.analysis.rank.links import Ties, is_before, may_precede, seconds_between
from logwitness.analysis.signals import Signal
from logwitness.analysis.wording import content_words, suggests

JUST_BEFORE = 120.0
# Two messages with this many words in common are about the same thing.
SAME_SUBJECT = 3


def lies_behind(earlier: Signal, fault: Signal, ties: Ties) -> bool:
    """Whether `earlier` is the reason for `fault`."""
    if earlier.record is None or not may_precede(earlier, fault) or earlier.is_familiar:
        return False
    if _is_host_fault(earlier, fault, ties) or _is_first_hand(earlier, fault):
        return True
    if fault.part not in ("failure", "error") or not is_before(earlier, fault):
        return False
    if earlier.part == "cause" and ties.between(earlier, fault).strength >= 0.7:
        return True
    return _is_limit(earlier, fault, ties) or _is_warning_of(earlier, fault)


def _is_host_fault(earlier: Signal, fault: Signal, ties: Ties) -> bool:
    """What the fault's entry says lies behind it, such as a wrong clock, has just been logged by the host."""
    if earlier.part != "cause" or fault.known is None or earlier.known is fault.known:
        return False
    named = content_words(fault.known.explain) & earlier.words
    return ties.is_host(earlier.family) and _just_before(earlier, fault) and bool(named)


def _is_first_hand(earlier: Signal, fault: Signal) -> bool:
    """A client's report of a system's fault yields to that system's own line, or to the change that brought it on."""
    if fault.part != "cause" or earlier.family != fault.reports:
        return False
    meaning = content_words(earlier.known.explain) if earlier.known and earlier.part == "change" else frozenset()
    return earlier.part == "cause" or len(meaning & fault.words) >= 2


def _is_limit(earlier: Signal, fault: Signal, ties: Ties) -> bool:
    """A failure yields to the setting, or the warning about one, that speaks of the same thing in the same system."""
    own = earlier.family == fault.reports or (earlier.kind == "setting" and earlier.family == fault.family)
    return own and (_is_setting(earlier) or _gives_reason(earlier)) and ties.share_words(earlier, fault)


def _is_warning_of(earlier: Signal, fault: Signal) -> bool:
    """An unknown error yields to a new warning on the same subject, or to the reason given before each occurrence."""
    if earlier.part != "warning" or fault.known is not None or not _just_before(earlier, fault):
        return False
    if earlier.count < fault.count:
        return earlier.kind == "new" and len(earlier.words & fault.words) >= SAME_SUBJECT
    at_once = bool(earlier.ids & fault.ids) or (fault.count > 1 and (seconds_between(earlier, fault) or 0) <= 1)
    paired = earlier.count == fault.count and earlier.service == fault.service and at_once
    return paired and _gives_reason(earlier) and not suggests("reason", fault.headline)


def _is_setting(signal: Signal) -> bool:
    return signal.kind == "setting" or bool(signal.part == "change" and signal.known and signal.known.fault_class)


def _gives_reason(signal: Signal) -> bool:
    return signal.part == "warning" and suggests("reason", signal.headline) and not signal.is_aside


def _just_before(earlier: Signal, later: Signal) -> bool:
    delay = seconds_between(earlier, later)
    return delay is not None and 0 <= delay <= JUST_BEFORE
