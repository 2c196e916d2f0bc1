"""Finds the numbers in a template that have changed between two sides, from a sample of each side's messages."""

import re
from collections.abc import Sequence
from datetime import datetime
from statistics import median
from typing import NamedTuple

import polars as pl

from logwitness.analysis.scan.logset import LogSet

# So many of a kind's last messages stand for it, and no fewer than this.
SAMPLE, FEWEST = 50, 3
# A number that follows a word, as in `size=5` and "queue depth 40", and is no part of an address, time or id.
_NAMED = r"([A-Za-z][\w.]*(?:=|: | ))v?(\d+(?:\.\d+)*)(?![\w:/-]*\d|[.\d])"
_IDS = r"(?i)(?:id|pid|port|process|line|seq|job|order|user|session|thread|time|ts|offset|index|attempt)\W*$"

Key = tuple[str, str, str | None, int | None]


class Shift(NamedTuple):
    said: str
    factor: float | None


def samples(
    logs: LogSet, shapes: Sequence[str], since: datetime | None, until: datetime | None
) -> dict[Key, list[str]]:
    """The last messages for each service, shape, level and status. A saved baseline has none."""
    key = ("service", "shape", "level", "status")

    def last(records: pl.DataFrame) -> pl.DataFrame:
        rows = records.select(*key, "time", "line", "message").group_by(key, maintain_order=True).tail(SAMPLE)
        return rows.with_columns(pl.col("message") + "")

    parts = [last(records) for records in logs.stream(shapes=shapes, since=since, until=until)]
    if not parts:
        return {}
    messages = last(pl.concat(parts).sort("time", "line")).group_by(key).agg("message")
    return {row[:-1]: row[-1] for row in messages.iter_rows()}


def shifted(before: Sequence[str], after: Sequence[str], least_factor: float) -> Shift | None:
    """A number that was steady and is now another, or whose values lie apart and that many times higher or lower."""
    if min(len(before), len(after)) < FEWEST:
        return None
    earlier, later = _numbers(before), _numbers(after)
    for name, old in earlier.items():
        new = later.get(name, [])[-max(FEWEST, len(after) // 4) :]
        if min(len(old), len(new)) < FEWEST or set(old) & set(new) or re.search(_IDS, name):
            continue
        if len(set(old)) == len(set(new)) == 1 and old[0].count(".") != 3:
            return Shift(f"{name.strip()} {old[0]} → {new[0]}", None)
        if all(value.count(".") < 2 for value in (*old, *new)):
            (low, high), (lowest, highest) = ((min(map(float, one)), max(map(float, one))) for one in (old, new))
            was, now = (median(map(float, one)) for one in (old, new))
            if min(was, now) and (lowest > high or highest < low) and max(now / was, was / now) >= least_factor:
                return Shift(f"median {name.strip()} {was:g} → {now:g}", now / was)
    return None


def _numbers(messages: Sequence[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for message in messages:
        for name, value in dict(re.findall(_NAMED, (message or "")[:1000])).items():
            found.setdefault(name, []).append(value)
    return found
