"""The one definition of an alarming line: one at which a person skimming the logs would stop."""

import re

from logwitness.domain.evidence import Level

_TROUBLE = re.compile(
    r"(?:\berr|error)s?\b(?![=:] ?(?:0|null|none|nil|<nil>|\"\"|false))"
    r"|\bfail(?:ed|ures?|ing|s)?\b(?![=:] ?(?:0|false))"
    r"|exception|\b(?:fatal|panic|traceback|cannot|can't|could ?not|couldn't|unable to|denied|refused|rejected"
    r"|timed out|unreachable|corrupt|killed|abort|exceeded|exhausted|out of memory|segfault|segmentation fault"
    r"|deadlock|not found|invalid|not ok|no such|no space)"
)
# A count that says there was no trouble. After a noun, as in "order 0 failed", the zero is a name.
_NO_TROUBLE = re.compile(
    r"(?:(?:^|[^\w\s] ?|\b(?:with|and|\w+ed) )0|\b(?:no|without|zero)) (?:\w+ )?(?:errors?|fail\w+|rejected|aborted)\b"
)
_LONGEST_READ = 1500


def speaks_of_trouble(text: str) -> bool:
    """Whether the words say that something went wrong, whatever the line's level."""
    lowered = text[:_LONGEST_READ].lower()
    return bool(_TROUBLE.search(lowered) and _TROUBLE.search(_NO_TROUBLE.sub("", lowered)))


def is_alarming(level: Level | None, status: int | None, text: str) -> bool:
    """By level, HTTP status or wording."""
    if level in ("warning", "error", "critical") or (status or 0) >= 400:
        return True
    return not status and speaks_of_trouble(text)


def is_severe(level: Level | None, status: int | None, text: str) -> bool:
    """Whether it reports a failure, and not only a warning or a client's mistake."""
    if level in ("error", "critical") or (status or 0) >= 500:
        return True
    return level is None and not status and speaks_of_trouble(text)
