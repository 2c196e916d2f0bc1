"""Asks the parser what it makes of a line, and of the same line with other numbers, to learn which of them matter."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from logwitness.analysis.scan.shaping import shape_records
from logwitness.analysis.scan.skim.blanking import BLANK
from logwitness.sources.parse.headers import Dialect
from logwitness.sources.parse.parsing import read_apart
from logwitness.sources.parse.records import may_join
from logwitness.sources.parse.values import SECONDS_IN

# A status, a numeric level and the numbers in a host's name. A line with more is left to the parser.
MAX_PINS = 4
PIN_BYTES = 8
# A bare number with more whole digits may be a clock reading, which its value decides.
_DURATION_DIGITS = 4
_LONGEST_DURATION = 18

_NUMBER = re.compile(rb"(?:0\.)?\0+(?:\.(?:\0+|0))?")
_CLOCK = re.compile(rb"[0-9]:([0-9]{2}:[0-9]{2})(?:[.,]([0-9]+))?(?![:0-9])")
_EPOCH = re.compile(rb"([0-9]{10})(?:\.[0-9]{1,9})?|([0-9]{13}|[0-9]{16}|[0-9]{19})")
_ZONE = re.compile(rb"(?: ?[+-][0-9]{2}(?::?[0-9]{2})?)?")
# Makes every digit another. Threes are a valid status and priority, whatever the line had.
_ALTERED = bytes.maketrans(b"0123456789", b"3334333333")

# What the records of one kind have in common.
_KIND = ("level", "service", "lane", "status", "key", "understood", "headed", "multiline")


class Stamp(NamedTuple):
    """A time stamp of `width` bytes, with `MM:SS` at `minutes`. If that is -1, it is a count since 1970."""

    width: int
    minutes: int
    digits: int
    """Those of a clock's fraction, or those before a count's point."""


class Duration(NamedTuple):
    """A number of `width` bytes, `whole` of them before its point, that counts units of `seconds`."""

    width: int
    whole: int
    seconds: float


@dataclass(frozen=True)
class Stencil:
    """Where the values are in lines that are equal when blanked."""

    stamp_at: int
    stamp: Stamp
    duration_at: int = 0
    duration: Duration | None = None
    pins: tuple[tuple[int, int], ...] = ()
    """The place and width of each number that changes the kind of record, as a status does."""


@dataclass(frozen=True)
class Specimen:
    """A line, the same line blanked, and how many such lines have been seen."""

    text: bytes
    blanked: bytes
    count: int

    def altered(self, start: int, end: int) -> bytes:
        """The line with other digits in one of its numbers."""
        # A zero that was not blanked has to stay, or the line would have another stencil.
        start += 2 * self.blanked.startswith(b"0.", start)
        end -= 2 * self.blanked.endswith(b".0", start, end)
        return self.text[:start] + self.text[start:end].translate(_ALTERED) + self.text[end:]


class _Reading(NamedTuple):
    kind: int | None
    duration: float | None
    written: str | None


def find_stencils(specimens: Sequence[Specimen], dialect: Dialect) -> dict[int, Stencil | None]:
    """The stencil of each specimen, by its index; None if it can have none. Those too rare to repay it are left out."""
    probes: list[Sequence[bytes]] = list(zip([each.text for each in specimens], _all_altered(specimens), strict=True))
    found: dict[int, Stencil | None] = {}
    sensitive: dict[int, tuple[_Reading, Stencil, list[tuple[int, int]]]] = {}
    for index, (real, other) in enumerate(_readings(probes, dialect)):
        specimen, stencil = specimens[index], _with_stamp(specimens[index].text, real.written)
        if stencil is None or other[:2] == real[:2]:
            found[index] = stencil
            continue
        stamp = range(stencil.stamp_at, stencil.stamp_at + stencil.stamp.width)
        spans = [number.span() for number in _NUMBER.finditer(specimen.blanked) if number.start() not in stamp]
        if len(spans) <= specimen.count:
            sensitive[index] = real, stencil, spans
    probes = [[specimens[index].altered(*span) for span in spans] for index, (_, _, spans) in sensitive.items()]
    for (index, (real, stencil, spans)), readings in zip(sensitive.items(), _readings(probes, dialect), strict=True):
        found[index] = _with_values(specimens[index].text, stencil, real, spans, readings)
    return found


def find_kinds(texts: Sequence[bytes], dialect: Dialect) -> pl.DataFrame:
    """For each line: a hash that is `alike` for those whose records differ only in time and `duration`, one of its
    `lane`, and whether it is `plain`, so never joins another plain line."""
    records = _parsed([text for text in texts for _ in range(2)], [n // 2 for n in range(2 * len(texts))], dialect)
    plain = (pl.len().over("block") == 2) & pl.col("detail").is_null() & ~may_join()
    hashes = {"alike": pl.struct(_KIND).hash(), "lane": pl.col("lane").hash()}
    signed = {name: value.reinterpret(signed=True) for name, value in hashes.items()}
    kinds = records.select("block", "headed", "multiline", "duration", plain=plain, **signed).unique("block")
    every = pl.int_range(len(texts), dtype=pl.UInt32, eager=True).to_frame("block")
    kinds = every.join(kinds, on="block", how="left", maintain_order="left").drop("block")
    return kinds.with_columns(pl.col(pl.Boolean).fill_null(False), pl.col(*hashes).fill_null(0))


def _all_altered(specimens: Sequence[Specimen]) -> list[bytes]:
    """The lines with other digits wherever they are blanked."""
    text = b"\n".join(specimen.text for specimen in specimens)
    free = np.frombuffer(b"\n".join(specimen.blanked for specimen in specimens), np.uint8) == BLANK
    other = np.frombuffer(text.translate(_ALTERED), np.uint8)
    return np.where(free, other, np.frombuffer(text, np.uint8)).tobytes().split(b"\n")


def _parsed(texts: Sequence[bytes], blocks: Sequence[int], dialect: Dialect) -> pl.DataFrame:
    raw = pl.Series([text.decode(errors="replace") for text in texts], dtype=pl.String)
    return shape_records(read_apart(raw, pl.Series(blocks, dtype=pl.UInt32), dialect))


def _readings(probes: Sequence[Sequence[bytes]], dialect: Dialect) -> list[list[_Reading]]:
    texts = [text for some in probes for text in some]
    if not texts:
        return [[] for _ in probes]
    records = _parsed(texts, range(len(texts)), dialect)
    rows = records.select(
        "block", pl.struct(_KIND).hash(), "duration", pl.when(pl.col("stamp").is_not_null()).then("written")
    )
    by_text = {row[0]: _Reading(*row[1:]) for row in rows.iter_rows()}
    readings = (by_text.get(index, _Reading(None, None, None)) for index in range(len(texts)))
    return [[next(readings) for _ in some] for some in probes]


def _with_stamp(text: bytes, written: str | None) -> Stencil | None:
    stamp = (written or "").encode()
    at = text.find(stamp)
    # A wrapper's stamp opens the line. Elsewhere, nothing tells which of two equal ones was read.
    if not stamp or at < 0 or (at > 1 and text.count(stamp) > 1):
        return None
    if epoch := _EPOCH.fullmatch(stamp):
        return Stencil(at, Stamp(len(stamp), -1, len(epoch[1] or epoch[2])))
    if clock := _CLOCK.search(stamp):
        zone = _ZONE.match(text, at + len(stamp))
        assert zone is not None
        return Stencil(at, Stamp(zone.end() - at, clock.start(1), len(clock[2] or b"")))
    return None


def _with_values(
    text: bytes, stencil: Stencil, real: _Reading, spans: list[tuple[int, int]], readings: list[_Reading]
) -> Stencil | None:
    """The stencil with the numbers that matter, given the readings with each number altered in turn."""
    pins = [span for span, each in zip(spans, readings, strict=True) if each.kind != real.kind]
    timed = [span for span, each in zip(spans, readings, strict=True) if each.duration != real.duration]
    if not (pins or timed) or len(pins) > MAX_PINS or any(end - start > PIN_BYTES for start, end in pins):
        return None
    pinned = tuple((start, end - start) for start, end in pins)
    if not timed:
        return Stencil(stencil.stamp_at, stencil.stamp, pins=pinned)
    (start, end), number = timed[0], text[timed[0][0] : timed[0][1]]
    whole, point, _ = number.partition(b".")
    if len(timed) > 1 or len(number) > _LONGEST_DURATION or (point and len(whole) > _DURATION_DIGITS):
        return None
    if real.duration and number.replace(b".", b"").isdigit():
        for seconds in SECONDS_IN.values():
            if math.isclose(float(number) * seconds, real.duration):
                return Stencil(
                    stencil.stamp_at, stencil.stamp, start, Duration(end - start, len(whole), seconds), pinned
                )
    return None
