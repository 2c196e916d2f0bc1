"""Levels, HTTP statuses and durations, from the many ways that logs spell them."""

import polars as pl

LEVELS = ("debug", "info", "warning", "error", "critical")
LEVEL = pl.Enum(LEVELS)

SECONDS_IN = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1.0, "m": 60.0, "h": 3600.0}

# Single digits are syslog severities; tens are pino's and bunyan's levels.
_SPELLINGS = {
    "debug": "debug debug1 debug2 debug3 debug4 debug5 dbg debu trace "
    "trc vrb trace1 verbose fine finer finest d v 7 10 20",
    "info": "info inf information informational notice note log audit system normal config default i 5 6 30",
    "warning": "warning warn wrn w 4 40",
    "error": "error err erro eror severe failure e 3 50",
    "critical": "critical crit fatal fata ftl panic dpanic alert emerg emergency f 0 1 2 60",
}
_LEVEL_OF = {word: level for level, words in _SPELLINGS.items() for word in words.split()}


def level(word: pl.Expr) -> pl.Expr:
    """The level that a word stands for, or null."""
    return word.str.to_lowercase().replace_strict(_LEVEL_OF, default=None, return_dtype=LEVEL)


def levels(words: pl.Series, own: tuple[tuple[str, str], ...]) -> pl.Series:
    """The same for a header's words, which may be in brackets. A format's `own` spellings come first."""
    spellings = _LEVEL_OF | {spelling.lower(): meaning for spelling, meaning in own}
    meanings = {word: spellings.get(word.strip(" \t:[]<>()").lower()) for word in words.unique().drop_nulls()}
    known = {word: meaning for word, meaning in meanings.items() if meaning}
    return words.replace_strict(known or _LEVEL_OF, default=None, return_dtype=LEVEL)


def level_of_priority(priority: pl.Expr) -> pl.Expr:
    """The level in syslog's <PRI>, which is eight times the facility plus the severity."""
    return level((priority.cast(pl.Int32, strict=False) % 8).cast(pl.String))


def level_of_severity(number: pl.Expr) -> pl.Expr:
    """The level in OpenTelemetry's SeverityNumber, which has four steps to a level and trace below debug."""
    steps = dict(enumerate(("debug", *LEVELS)))
    return ((number.cast(pl.Int32, strict=False) - 1) // 4).replace_strict(steps, default=None, return_dtype=LEVEL)


def level_of_status(status: pl.Expr) -> pl.Expr:
    """An access log has no levels, but a 5xx is the server saying that it failed."""
    return pl.when(status >= 500).then(pl.lit("error", LEVEL)).when(status < 500).then(pl.lit("info", LEVEL))


def status(text: pl.Expr) -> pl.Expr:
    """An HTTP status, or null for anything else that a `status` field may hold."""
    number = text.cast(pl.Int16, strict=False)
    return pl.when(number.is_between(100, 599)).then(number)


def seconds(text: pl.Expr, unit: pl.Expr) -> pl.Expr:
    """A duration such as `0.25`, `250ms` or Go's `1m3.5s`. A bare number is in `unit` seconds."""
    parts = text.str.extract_groups(r"^(?:([0-9]+)h)?(?:([0-9]+)m)?([0-9.]+) ?(ns|us|µs|ms|s|m|h)$").struct
    hours, minutes, rest = (parts[index].cast(pl.Float64, strict=False) for index in range(3))
    scale = parts[3].replace_strict(SECONDS_IN, default=None, return_dtype=pl.Float64)
    spelled = hours.fill_null(0) * 3600 + minutes.fill_null(0) * 60 + rest * scale
    value = pl.coalesce(text.cast(pl.Float64, strict=False) * unit, spelled)
    return pl.when(value.is_finite() & (value >= 0)).then(value)
