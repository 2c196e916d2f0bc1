"""Turns a message into its pattern: the same text with ids, numbers, addresses and times masked.

Masking has two passes. `skeleton` is one cheap regular expression that makes most messages of a kind equal, so that
the dearer rules in `pattern` run once a kind. Both are pure functions of the text: a pattern never depends on which
other lines were read, or in what order.
"""

import polars as pl

MASK = "<*>"
CUT = " …"

# Saved baselines hold digests of patterns, so any change to the output of this module needs a new version.
MASKS_VERSION = 1

# A long message is mostly payload. Its start says what happened and, in a chain of errors, its end says why.
_MESSAGE_HEAD, _MESSAGE_TAIL = 1400, 600
_PATTERN_HEAD, _PATTERN_TAIL = 280, 120

_B = r"(?-u:\b)"
_V = r"<\*>"
_HEX = "[0-9a-fA-F]"

# A word that starts like a number or a hex id, with the groups joined to it (UUIDs, addresses, clock times).
# A lone 0 is left for the second pass, which knows where it means success.
_NUMBER = (
    rf"{_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}}|"
    rf"{_B}(?:(?:[1-9]|0[0-9A-Za-z]|0[.:][0-9]|[a-f]+[0-9]{_HEX}*{_B})[0-9A-Za-z]*)"
    rf"(?:[.:-](?:[0-9][0-9A-Za-z]*|{_HEX}{{2,}}{_B}))*"
)
_EXIT_CODE = (
    r"(?i-u:exit(?:ed)?(?: with)?(?: exit)?[ _]?(?:code|status)|return ?code|\brc|\bexited with|\breturned)[:= (]+"
)
_DAY = "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)"
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_UNIT = "(?:[KMGT]i?B|kB|B|ms|µs|us|ns)"
_KUBERNETES_SUFFIX = "[bcdfghjklmnpqrstvwxz2456789]"
_KEPT_ZERO = "\x00"

_RULES = (
    (r"[\x00-\x20]{2,}|[\x00-\x1f]", " "),
    (rf"({_EXIT_CODE})0{_B}", rf"${{1}}{_KEPT_ZERO}"),
    (
        "|".join(
            (
                rf"{_B}(?:{_DAY},? )?(?:{_V}[ /-])?{_MONTH}[ /-]{_V}(?: [A-Z]{{3,4}} {_V})?",
                r"[A-Za-z0-9._+-]+@[A-Za-z0-9-]+(?:\.[a-z]{2,})*\.(?:com|org|net|edu|gov|io|[a-z]{2})(?-u:\b)",
                # What is left of a MAC or IPv6 address, and the made-up names of interfaces and temporary files.
                rf"{_B}(?:[0-9a-f]{{2,4}}::?)+{_V}|{_V}::[0-9a-f]{{1,4}}{_B}",
                rf"{_B}(?:tap|qv[ob]|qbr|veth|cali)[0-9a-f]{{7,}}(?:-[0-9a-f]{{2}}{_B})?|{_B}tmp[A-Za-z0-9_]{{6,8}}{_B}",
                # Random tokens: digits inside a word twice or a long run of them.
                rf"{_B}[A-Za-z]+(?:[0-9]+[A-Za-z]+[0-9]|[0-9]{{4}})[0-9A-Za-z]*",
                rf"{_B}[a-f]{{8,}}{_B}",
                rf"{_B}0{_B}",
            )
        ),
        MASK,
    ),
    (rf"-(?:{_KUBERNETES_SUFFIX}{{8,10}}|{_V})-{_KUBERNETES_SUFFIX}{{5}}{_B}", f"-{MASK}"),
    (r"_[0-9][0-9A-Za-z]*", f"_{MASK}"),
    (r"([?&][A-Za-z0-9_.%-]+=)[^&\s\"']+", rf"${{1}}{MASK}"),
    (rf"([ =:(\[_])-{_V}", rf"${{1}}{MASK}"),
    (rf"{_V}(?:(?:[-_.:/+%#]*|, ?| ){_V}| {_UNIT}{_B})+", MASK),
    (_KEPT_ZERO, "0"),
)


def skeleton(message: pl.Expr) -> pl.Expr:
    """The message with its numbers and hex ids masked."""
    return _shorten(message, _MESSAGE_HEAD, _MESSAGE_TAIL).str.replace_all(_NUMBER, MASK)


def pattern(skeleton: pl.Expr) -> pl.Expr:
    """The finished pattern of a skeleton."""
    for rule, replacement in _RULES:
        skeleton = skeleton.str.replace_all(rule, replacement)
    return skeleton.str.strip_chars()


def shorten(pattern: pl.Expr) -> pl.Expr:
    """A pattern cut to a length that can be kept for every shape."""
    return _shorten(pattern, _PATTERN_HEAD, _PATTERN_TAIL)


def mask(messages: pl.Series) -> pl.Series:
    """The pattern of each message."""
    text = pl.col("text")
    frame = messages.cast(pl.String).to_frame("text")
    return frame.select(skeleton(text)).select(pattern(text)).select(shorten(text)).to_series()


def _shorten(text: pl.Expr, head: int, tail: int) -> pl.Expr:
    long = pl.when(text.str.len_bytes() > head + tail).then(text)
    long = pl.when(long.str.len_chars() > head + tail).then(long)
    return pl.coalesce(long.str.head(head) + f"{CUT} " + long.str.tail(tail), text)
