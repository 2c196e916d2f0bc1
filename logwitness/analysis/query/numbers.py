"""Reads a number from each record: its duration, or one that the line names, such as `lag=12` or "40 connections"."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from logwitness.analysis.query.facets import named_facet
from logwitness.analysis.redaction import safe
from logwitness.analysis.text import stem
from logwitness.errors import InputError

DURATION = "duration"

_SECONDS = {
    "ns": 1e-9,
    "us": 1e-6,
    "µs": 1e-6,
    "ms": 1e-3,
    "millis": 1e-3,
    "s": 1.0,
    "sec": 1.0,
    "secs": 1.0,
    "seconds": 1.0,
}
_BYTES = {f"{size}{end}": 1024.0**power for power, size in enumerate("kmgt", 1) for end in ("b", "ib", "i")}
_NUMBER = r"(?P<number>[0-9]+(?:\.[0-9]+)?)"
_UNIT = rf"(?: ?(?P<unit>%|(?:{'|'.join(sorted(_SECONDS | _BYTES, key=len, reverse=True))})(?-u:\b)))"
_ALONE = r"(?:^|[^0-9a-z.:/_-])"
# The request time that many access logs end with.
_AT_THE_END = r'" (?:rt=)?(?P<number>[0-9]+\.[0-9]{3})(?P<unit>)(?: \S+)?$'


@dataclass(frozen=True)
class Number:
    """Where a line has it, best first."""

    name: str
    patterns: Sequence[str]

    def values(self, records: pl.DataFrame, way: int) -> pl.DataFrame:
        """Each record's `value` by one of the patterns, in seconds or bytes if it has a unit, and that `unit`."""
        if not (pattern := self.patterns[way]):
            return records.select(value="duration", unit=pl.lit("s"))
        found = records["raw" if pattern == _AT_THE_END else "message"].str.extract_groups(pattern).struct.unnest()
        unit = pl.col("unit").str.to_lowercase()
        scale = unit.replace_strict(_SECONDS | _BYTES, default=1.0)
        base = dict.fromkeys(_SECONDS, "s") | dict.fromkeys(_BYTES, "B") | {"%": "%"}
        plain = "s" if self.name == DURATION else ""
        return found.select(
            value=pl.col("number").cast(pl.Float64) * scale, unit=unit.replace_strict(base, default=plain)
        )


def number_named(name: str) -> Number:
    """The number that a query names."""
    if name == DURATION:
        timed = rf"(?i){_ALONE}{_NUMBER} ?(?P<unit>{'|'.join(_SECONDS)})(?:$|[^a-z=])"
        keyed = rf"""(?i)(?:^|[ _.]|duration|time)(?P<unit>ms|millis)["']?[=:] ?{_NUMBER}"""
        return Number(name, ("", keyed, timed, _AT_THE_END))
    if named_facet(name) is None:
        raise InputError(f"{safe(name, 40)!r} is not the name of a number")
    word = pl.escape_regex(stem(name.lower()).removesuffix("y") if name.isalpha() else name) + "[a-z_]*"
    after = rf"""(?i){word}["']?(?:[=:]| is| of| at| was| now| to)? ?["'(]?{_NUMBER}{_UNIT}?(?:$|[^0-9.:-]|\.$|\. )"""
    before = rf"(?i){_ALONE}{_NUMBER}{_UNIT}? (?:[a-z]+ )?{word}"
    near = rf"(?i){word}[^0-9]{{1,40}}?[ =(]{_NUMBER}{_UNIT}"
    sizes = (r'HTTP/[0-9.]+" [0-9]{3} (?P<number>[0-9]+)(?P<unit>)',) if name in ("size", "bytes") else ()
    return Number(name, (after, before, near, *sizes))


def amount(value: float, unit: str) -> str:
    """A number as a person would write it, with all the digits that a log is likely to have given."""
    if unit == "s":
        value, unit = (value * 1000, "ms") if value < 1 else (value, "s")
    elif unit == "B":
        power = min(4, max(0, (int(value).bit_length() - 1) // 10))
        value, unit = value / 1024**power, ("B", "KB", "MB", "GB", "TB")[power]
    return f"{value:,.3f}".rstrip("0").rstrip(".") + (unit if unit in ("", "%") else f" {unit}")
