"""Reads the values that are compared apart from a message's wording: HTTP status, duration and where a trace arose."""

import polars as pl

_B = r"(?-u:\b)"

_STATUS_CUE = (
    r"""(?:HTTP(?:/[0-9.]+)?"? +"""
    r"""|(?:[Ss]tatus|(?:[Ss]tatus|[Hh]ttp|[Rr]esponse)[ _.]?[Cc]ode|STATUS)["']? ?[:= ] ?["']?)"""
)
_STATUS = rf"{_STATUS_CUE}([1-5][0-9][0-9])(?:$|[^0-9A-Za-z.]|\.(?:$| ))"
_NOT_HTTP = r"(?i-u:exit|signal)"

_UNIT = r"(?:ns|[uµ]s|ms|msecs?|milliseconds?|s|secs?|seconds?|m|mins?|minutes?)"
_SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "msec": 1e-3, "millisecond": 1e-3}
_SECONDS |= {"m": 60.0, "min": 60.0, "minute": 60.0}
_SECONDS |= {f"{unit}s": scale for unit, scale in _SECONDS.items() if len(unit) > 2}
# "time" is also a clock time and "in" a place, so these count only with a fraction or a unit (see `duration`).
_DURATION_CUE = (
    r"(?P<cue>[Tt]ook|[Dd]uration|[Ee]lapsed|[Ll]atency|[Tt]ime|(?:[a-z]ed|done|OK|[0-9>]) in|\b(?:rt|dur))"
    r"""(?:_?(?P<suffix>[nu]s|[mM]s|s|seconds))?["']?(?: ?[:=] ?| )["']?"""
).replace(r"\b", _B)
_DURATION = (
    rf"{_DURATION_CUE}(?:(?P<minutes>[0-9]+)m(?:in )?)??(?P<number>[0-9]{{1,9}}(?:\.[0-9]+)?)"
    rf"(?: ?(?P<unit>{_UNIT}){_B}|$|[ ,;)\]}}\"']|\.(?:$| ))"
)
_NO_ANSWER_TIME = r"[Uu]ptime|[Ll]ifetime"
# Above this a bare number is a clock reading or is in some smaller unit.
_LONGEST_BARE_SECONDS = 86_400

_PYTHON_FRAME = r'", line [0-9]+, in [^ \n]+'
_OTHER_FRAME = r"[ \t\n]at |^at |\.go:"
_LAST_CAUSE = r"(?s)^.*Caused by: "
_AT_FRAME = r"(?m)^[ \t]*at (?:async |new )?([A-Za-z_$][A-Za-z0-9_$.<>/]*) ?\("
_GO_RUNTIME_FRAME = r"(?m)^(?:panic\(|runtime[./]).*$"
_GO_FRAME = r"(?m)^([A-Za-z0-9_./-]+\.[A-Za-z0-9_.()*]+)\(.*\)\n[ \t]+[^ \n]+\.go:"


def may_have_status(skeleton: pl.Expr) -> pl.Expr:
    """False where no message with this skeleton has a status, which spares most messages the search."""
    return skeleton.str.contains(r"(?:HTTP|[Ss]tatus|STATUS|[Cc]ode)[^A-Za-z]{1,9}\*>")


def may_have_duration(skeleton: pl.Expr) -> pl.Expr:
    """False where no message with this skeleton has a duration."""
    return skeleton.str.contains(rf"{_DURATION_CUE}(?:<\*>|0)")


def status(message: pl.Expr) -> pl.Expr:
    """The HTTP status that a message states, or null."""
    return pl.when(~message.str.contains(_NOT_HTTP)).then(message.str.extract(_STATUS)).cast(pl.Int16)


def durations(messages: pl.Series) -> pl.Series:
    """The seconds that each message says something took, or null."""
    unit = pl.coalesce("unit", pl.col("suffix").str.to_lowercase())
    number = pl.col("number").cast(pl.Float64)
    bare = pl.col("number").str.contains(".", literal=True) & (number < _LONGEST_BARE_SECONDS)
    seconds = number * unit.replace_strict(_SECONDS, default=1.0) + pl.col("minutes").cast(pl.Float64).fill_null(0) * 60
    known = unit.is_not_null() | (bare & ~pl.col("cue").str.ends_with(" in"))
    messages = messages.str.replace_all(_NO_ANSWER_TIME, "")
    return messages.str.extract_groups(_DURATION).struct.unnest().select(pl.when(known).then(seconds)).to_series()


def site(detail: pl.Expr) -> pl.Expr:
    """The function in which a Python, Java, Node or Go trace arose, or null."""
    python = detail.str.extract_all(_PYTHON_FRAME).list.last().str.split(" ").list.last()
    other = pl.when(detail.str.contains(_OTHER_FRAME)).then(detail)
    name = pl.coalesce(
        python,
        other.str.replace(_LAST_CAUSE, "").str.extract(_AT_FRAME),
        other.str.replace_all(_GO_RUNTIME_FRAME, "").str.extract(_GO_FRAME),
    )
    # Generated names (lambda$run$3, func2) change with every build.
    return name.str.replace_all("[0-9]+", "")
