"""A message's fault class by keywords alone: the weak labels of `convert`, and the baseline for the classifier."""

import re

from logwitness.domain.report import FaultClass

# The first class that matches the lower-case text wins, so the specific come before the general: an OutOfMemoryError
# is exhaustion, though it is an exception too. Each pattern is valid for both `re` and Polars.
KEYWORDS: dict[FaultClass, str] = {
    "intrusion": (
        r"failed password|invalid user|authentication failure|brute.?force|break-in|attack|intrusion|exploit|malware"
        r"|injection|port scan|not in sudoers|unauthori[sz]ed access|suspicious|failed login|\.\./\.\./|union select"
    ),
    "exhaustion": (
        r"out ?of ?memory|\boom|memoryerror|cannot allocate|no space left|enospc|(?:disk|table|pool) (?:is )?full"
        r"|too many (?:open files|connections|clients)|emfile|quota|exhausted|insufficient|out of (?:space|inodes)"
        r"|no (?:more|free) |limit reached|disk ?pressure|low on"
    ),
    "config": (
        r"permission denied|access denied|eacces|forbidden|not permitted|syntax error|no such file|does not exist"
        r"|(?:unknown|invalid|unrecogni[sz]ed|missing|bad) (?:config|option|directive|setting|value|key|column|param)"
        r"|misconfigur|is not set|no module named|incompatible|unsupported|mismatch|already in use"
        r"|authentication failed"
    ),
    "dependency": (
        r"connection (?:refused|reset|lost)|econnrefused|unreachable|unavailable|no route to host|bad gateway"
        r"|(?:could not|cannot|can't|unable to|failed to) (?:connect|resolve|reach)|name resolution|no such host"
        r"|(?:has|is|certificate|token) expired|not responding|is down|no live upstreams|gone away|lost connection"
    ),
    "overload": (
        r"timed out|\btimeout\b|too many requests|rate.?limit|throttl|overload|\bslow|high (?:latency|load|cpu)"
        r"|queue (?:is )?full|backlog|deadline exceeded|took too long|\blag\b|blocked for more than|saturat"
    ),
    "crash": (
        r"panic|segfault|segmentation fault|sigsegv|core.?dump|exception|traceback|fatal|corrupt|crash|assertion"
        r"|i/o error|hardware error|\bbug:|\werror:|deadlock|abort"
    ),
}


def keyword_class(text: str) -> FaultClass:
    """The class of the first rule that matches, or `normal`."""
    lowered = text.lower()
    return next((name for name, pattern in KEYWORDS.items() if re.search(pattern, lowered)), "normal")
