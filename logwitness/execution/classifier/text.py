"""A log message as the model reads it: plain words, without the ids and numbers that differ from line to line.

Adapters are trained on this form, so a change to it needs a new manifest version.
"""

import re
from urllib.parse import unquote

_MAX_CHARACTERS = 1200
# The numbers that mean the same everywhere: none, exit codes and HTTP statuses.
_TELLING_NUMBERS = frozenset(map(str, (0, 137, 139, 200, 201, 204, 302, 304, 413, 429, 499, 507, *range(400, 405)))) | {
    str(status) for status in range(500, 505)
}
# A model cannot compare numbers, so durations and shares are put into words on either side of these.
_SLOW_SECONDS = 1.0
_HIGH_PERCENT = 85
_SECONDS = {"us": 1e-6, "ms": 1e-3, "mi": 1e-3}

_DURATION = r"(?<![\w.])(\d+(?:\.\d+)?) ?(us|ms|millis(?:econds)?|s|secs?|seconds?)\b"
_PERCENT = r"(?<![\w.])(\d+(?:\.\d+)?) ?%"
_REWRITES = (
    (r"Traceback \(most recent call last\)", "traceback"),
    (r"Mozilla/\d[^\"]*", " "),
    (r"\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b|\b(?:[0-9a-f]{2}:){5}[0-9a-f]{2}\b", " "),
    (r"\b\d{4}-\d\d-\d\dT?|(?<!\d)\d+(?:[.:]\d+)+Z?", " "),
    (r"(?<![\w.])(?:[a-z][a-z0-9_]*\.)+(?=[A-Z][a-z]|[A-Z]+[a-z])", " "),  # a class's package
    (r"(?<![\w.-])(?:[\w-]+\.)+(?:com|net|org|io|local|internal|svc|example|test|lan)\b(?![.\w])", " "),
    (r"(?:\.\./)+", " dot dot "),
    (r"(?<![\w/])(?:/[\w.@-]+)+(?=/[\w.@-]+/[\w.@-])", " "),  # all of a path but its last two parts
    (r"(?<=['\"])[A-Z]+(?:_[A-Z]+)+(?=['\"])", r"variable \g<0>"),
    (r"(?i)\bcan['’]t\b", "cannot"),
    (r"n['’]t\b", " not"),
)
_WORD_BREAK = r"\d+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"
_IDENTIFIER = r"^(?:0x)?[0-9a-fA-F]+$|\d[^\W\d]+\d"


def normalise(message: str) -> str:
    """The words of a message in lower case, such as `null pointer exception` for `java.lang.NullPointerException`."""
    if len(message) > _MAX_CHARACTERS:
        message = f"{message[: _MAX_CHARACTERS // 2]} {message[-_MAX_CHARACTERS // 2 :]}"
    text = re.sub(_PERCENT, _share, re.sub(_DURATION, _duration, unquote(message)))
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    words = [word.lower() for chunk in re.findall(r"[^\W_]+", text) for word in _words(chunk)]
    return " ".join(word for word, before in zip(words, ["", *words], strict=False) if word != before)


def _words(chunk: str) -> list[str]:
    if chunk in _TELLING_NUMBERS:
        return [chunk]
    if re.search(r"\d", chunk) and re.search(_IDENTIFIER, chunk):
        return []
    return [word for word in re.split(_WORD_BREAK, chunk) if word]


def _duration(match: re.Match[str]) -> str:
    return " seconds " if float(match[1]) * _SECONDS.get(match[2][:2], 1) >= _SLOW_SECONDS else " ms "


def _share(match: re.Match[str]) -> str:
    return " high percent " if float(match[1]) >= _HIGH_PERCENT else " percent "
