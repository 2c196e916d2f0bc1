"""Make log text safe to show or send: secrets out, terminal controls neutralised.

Every change is a `<redacted>` or a `…` in the place of the original text (colour codes simply go), so the pieces
between those marks are still verbatim and a citation can be checked against its file.
"""

import re
from functools import cache

REDACTED = "<redacted>"
CUT = "…"

_SECRET_NAME = (
    r"(?:pass(?:w(?:or)?d|phrase)|[_-]pass|adminpass|[_-]pwd|secret(?:[_-]?key)?|token|(?:api|access|private|account|"
    r"signing|encryption|license)[_-]?key|credentials?|session[_-]?id|signature|[?&](?:sig|key)|(?<=;)pwd)"
)
# Words that follow "password:" or "token:" in ordinary prose, and values that are already hidden.
_PROSE = (
    r"(?!(?:yes|no|none|null|true|false|expired|invalid|missing|required|"
    r"failed|not|the|is|has|\*+)(?![\w.-])|<redacted)"
)
_QUOTE = r"""\\*["']"""
_IS = rf"(?:{_QUOTE})?\s*[:=]\s*(?:{_QUOTE})?"
_PAIRED_NAME = rf"(?:{_SECRET_NAME}|authorization|cookie|pwd)"
# In each pattern, group 1 is the secret.
_SECRETS = (
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----((?:(?!-----END).)+)",
    r"://[^\s/:@]*:([^\s/]+)@",
    r"(?i)\bauthorization\\*[\"']?\s*[:=]\s*\\*[\"'\[]*(?:(?:bearer|basic|token|digest|negotiate) +)?([^\s\"'\\]{8,})",
    r"(?i)\bbearer +((?=[\w.~+/-]*\d)[\w.~+/-]{8,}=*|[\w.~+/-]{20,}=*)",
    r"(?i)\b(?:set-)?cookie\\*[\"']?\s*[:=]\s*\\*[\"']?([\w.-]+=[^\"'\\]+)",
    rf"(?i){_SECRET_NAME}(?:{_QUOTE})?\s*(?:=>|[:=])\s*[ub]?\\*\"{_PROSE}((?:[^\"\\]|\\[^\"\\])+)",
    rf"(?i){_SECRET_NAME}(?:{_QUOTE})?\s*(?:=>|[:=])\s*[ub]?\\*'{_PROSE}([^']+)",
    rf"(?i){_SECRET_NAME}(?:{_QUOTE})?(?:\s*=\s*|: *){_PROSE}(?![ub]?{_QUOTE}|[>{{\[]|[a-z]+ [a-z])([^\s\"'&,;)}}\]]+)",
    rf"(?i){_SECRET_NAME}={_PROSE}(?![ub]?{_QUOTE}|[>{{\[])([^\s\"'&,;)}}\]]+)",
    # A name and its value as a pair: a header tuple or list, an XML element, or an entry with a name and a value.
    rf"(?i)[(\[]\s*[ub]?{_QUOTE}[\w-]{{0,60}}{_PAIRED_NAME}{_QUOTE}, ?[ub]?{_QUOTE}{_PROSE}([^\"'\\]+)",
    rf"(?i)<[\w:.-]{{0,60}}{_PAIRED_NAME}(?: [^<>]{{0,300}})?(?<!/)>\s*"
    rf"(?:<!\[CDATA\[)?{_PROSE}([^<\s][^<]*?)(?:\]\]>)?\s*</",
    rf"(?i)\b(?:name|key){_IS}[\w:.-]{{0,60}}{_PAIRED_NAME}(?:{_QUOTE})?[,;]?\s*(?:{_QUOTE})?value{_IS}{_PROSE}"
    r"((?<=[\"'])[^\"'\\]+|[^\s\"'\\,;}\]]+)",
    # Go prints a header's or a form's values as a list.
    rf"(?i){_PAIRED_NAME}(?:{_QUOTE})?: ?(?:\[\]string\{{|\[)(?:[ub]?{_QUOTE})?{_PROSE}([^\"'\\\]}}]+)",
    # A connection string with no scheme: Go's for MySQL, user:password@host:port, and Oracle's user/password@host.
    r"(?<![\w.:/@-])[\w.-]{1,64}:(?!//)([^\s\"']{1,200})@(?:(?:tcp[46]?|unix|udp)?\(|/\w|(?!sha\d+:)[\w.-]+(?::\d+|/\w))",
    r"(?i)(?:jdbc:oracle:\w+:|\bsqlplus +(?:-\w+ +)*)[\w.-]+/([^\s@]+)@",
    r"(?i)--[\w-]*(?:password|token|secret|api-key) +(?!-)([^\s\"']+)",
    r"(?i)\b(?:identified by|password) +'([^']+)'",
    r"\b(?:mysql|mariadb)(?:dump|admin)?\b[^|;]{0,200}? -p([^\s\"']+)",
    r"\bsshpass +-p *([^\s\"']+)",
    r"\bcurl\b[^|;]{0,200}? (?:-u|--user) +['\"]?[^\s:]+:([^\s\"']+)",
    r"\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|gAAAAA[\w=-]{40,}|(?:AKIA|ASIA)[A-Z0-9]{16}|gh[pousr]_\w{20,}|github_pat_\w{20,}"
    r"|glpat-[\w-]{16,}|xox[abprs]-[\w-]{10,}|sk-[\w-]{20,}|[sr]k_(?:live|test)_\w{10,}|AIza[\w-]{30,}|hf_\w{30,}"
    r"|hv[sb]\.[\w-]{20,})",
    r"hooks\.slack\.com/services/([\w/]+)",
    r"^\s*((?=\S*[A-Z])(?=\S*[a-z])[A-Za-z0-9+/]{60,76}={0,2})\s*$",
)
# One cheap test that lets most lines skip the patterns above, and most runs skip compiling them.
_HINT = (
    r"(?i:pass|pwd|secret|token|key|credential|session.?id|sig|authorization|bearer|cookie|identified|mysql|mariadb|curl)"
    r"|:\S{0,200}@|://\S*@|sqlplus|eyJ|gAAAAA|AKIA|ASIA|gh[pousr]_|github_pat|glpat|xox|sk-|[sr]k_|AIza|hf_|hv[sb]\.|slack"
    r"|^\s*\S{60,78}\s*$"
)
_COLOUR = r"\x1b\[[0-9;?]*[A-Za-z]"
# C0 and C1 controls but the tab, and the marks that reorder or break a line on screen.
_CONTROL = "[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]+"


@cache
def _patterns() -> tuple[re.Pattern[str], ...]:
    return tuple(re.compile(pattern, re.MULTILINE) for pattern in _SECRETS)


def _hide(match: re.Match[str]) -> str:
    return match.string[match.start() : match.start(1)] + REDACTED + match.string[match.end(1) : match.end()]


def redact(text: str) -> str:
    """Replace tokens, passwords, keys and URL credentials."""
    if re.search(_HINT, text, re.MULTILINE):
        for pattern in _patterns():
            text = pattern.sub(_hide, text)
    return text


def without_colour(text: str) -> str:
    """Drop ANSI colour and cursor codes."""
    return re.sub(_COLOUR, "", text)


def safe(text: str, limit: int = 1000) -> str:
    """One redacted line of at most `limit` characters, with no control characters."""
    # Cut with room to spare first: a secret that straddles the limit must still be recognised as one.
    shown = re.sub(_CONTROL, CUT, redact(without_colour(text[: limit + 2000]).rstrip("\r\n")))
    if len(shown) <= limit and len(text) <= limit + 2000:
        return shown
    end = limit - 1
    split_mark = shown.find(REDACTED, max(0, end - len(REDACTED) + 1), end + len(REDACTED) - 1)
    return shown[: split_mark if 0 <= split_mark < end else end] + CUT


def stands_in(quote: str, line: str) -> bool:
    """Whether `quote` is this whole line, but for what was redacted or cut."""
    line = without_colour(line).strip()
    first, *rest = re.split(f"{REDACTED}|{CUT}", quote.strip())
    if not rest:
        return first == line
    at = len(first) if line.startswith(first) else -1
    for piece in rest[:-1]:
        at = -1 if at < 0 or (found := line.find(piece, at)) < 0 else found + len(piece)
    return at >= 0 and line[at:].endswith(rest[-1]) and any(piece.strip() for piece in (first, *rest))
