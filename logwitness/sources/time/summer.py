"""The hour that comes twice when summer time ends: the line at which a file's clock goes back."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo

import polars as pl

from logwitness.sources.parse.blocks import blocks
from logwitness.sources.parse.parsing import Block, Source, read_records
from logwitness.sources.time.clocks import dated
from logwitness.sources.time.timeline import Span

# With no zone given, the nights looked at are those on which most of the world's clocks go back.
_USUAL_ZONES = ("Europe/Berlin", "America/New_York", "Australia/Sydney")
_NOON_TO_NOON = timedelta(days=1)
# Lines of different threads are out of order by less than this. With no zone to back it, a step must be plainer.
_LEAST_STEP = timedelta(minutes=1)
_PLAIN_STEP = timedelta(minutes=30)
_LONGEST_STEP = timedelta(minutes=61)
_LAST_HOUR = 3
# This much from each end of a block shows whether it reaches into such a night.
_END_BYTES = 8 << 10
# A file that seems to span more years than this has a misread stamp.
_MOST_YEARS = 10


def steps_back(source: Source, span: Span) -> Iterator[tuple[int, datetime]]:
    """The line and its stamp wherever the clock goes back. Only a file that spans such a night is read for it."""
    zone = source.clock.zone
    # A file that begins before the step and ends after it may end earlier than it begins.
    first, last = span.first - _LONGEST_STEP, span.last + _LONGEST_STEP
    years = range(max(first.year, last.year - _MOST_YEARS), last.year + 1)
    nights = {noon for name in ([zone] if zone else _USUAL_ZONES) for year in years for noon in _noons(name, year)}
    for noon in sorted(nights):
        if first <= noon + _NOON_TO_NOON and noon <= last:
            stamps = pl.concat(_stamps(block) for block in _blocks_in(source, noon, noon + _NOON_TO_NOON))
            yield from _step(stamps.filter(pl.col("stamp").is_between(noon, noon + _NOON_TO_NOON)), zone)


def _step(stamps: pl.DataFrame, zone: str | None) -> list[tuple[int, datetime]]:
    stamp = pl.col("stamp")
    fall = stamp.shift(1) - stamp
    if zone:
        twice = stamp.dt.replace_time_zone(zone, ambiguous="null", non_existent="null").is_null()
        steps = twice & twice.shift(1) & (fall > _LEAST_STEP)
    else:
        steps = (stamp.dt.hour() <= _LAST_HOUR) & fall.is_between(_PLAIN_STEP, _LONGEST_STEP)
    return stamps.with_columns(fall=fall).filter(steps).top_k(1, by="fall").select("line", "stamp").rows()


def _blocks_in(source: Source, start: datetime, end: datetime) -> Iterator[Block]:
    yield Block(source, 0, 1, b"")
    for block in blocks(source, []):
        if len(block.data) > 2 * _END_BYTES:
            ends = block.data[:_END_BYTES] + b"\n" + block.data[-_END_BYTES:].partition(b"\n")[2]
            stamps = _stamps(replace(block, data=ends))["stamp"]
            if not stamps.is_empty() and ((stamps < start).all() or (stamps > end).all()):
                continue
        yield block


def _stamps(block: Block) -> pl.DataFrame:
    """The `line` and `stamp` of each record whose stamp has no zone."""
    records = read_records([block])
    if records is None:
        return pl.DataFrame(schema={"line": pl.Int64, "stamp": pl.Datetime("us")})
    stamp = dated(pl.col("stamp"), pl.lit(block.source.clock.latest))
    return records.filter(pl.col("offset").is_null()).select(pl.col("line").cast(pl.Int64), stamp=stamp).drop_nulls()


@cache
def _noons(zone: str, year: int) -> tuple[datetime, ...]:
    """The noon before each night on which the zone's clocks go back."""
    noons = (datetime(year, 1, 1, 12) + day * _NOON_TO_NOON for day in range(365))
    offset = ZoneInfo(zone).utcoffset
    return tuple(
        noon for noon in noons if (offset(noon) or timedelta()) > (offset(noon + _NOON_TO_NOON) or timedelta())
    )
