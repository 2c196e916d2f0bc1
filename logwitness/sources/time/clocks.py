"""A file's clock: what turns its stamps, which may lack a year, a zone or a date, into UTC."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl

from logwitness.sources.time.stamps import NO_YEAR, TIME


@dataclass(frozen=True)
class Clock:
    """What to assume where a stamp does not say. It holds no running state, so blocks can be read in any order."""

    latest: datetime
    """A stamp without a year is in the twelve months up to this, which also carries a log over New Year."""
    offset: int = 0
    """Minutes east of UTC."""
    zone: str | None = None
    """A zone with summer time, such as Europe/Berlin, in place of `offset`."""
    boot: datetime | None = None
    """When uptime was zero, in UTC, if known."""
    newest_first: bool = False
    """The lines run back in time, as in many exports."""
    steps_back: tuple[tuple[int, datetime], ...] = ()
    """The line and the stamp at which each repeat of an hour of `zone` begins."""
    keeps_time: bool = True
    """The file's writer stamps its lines, so one without a stamp is from the time of the one before. Where stamps are
    strays, as in the output of a build, they say nothing about other lines."""


def utc(records: pl.DataFrame, clocks: Sequence[Clock]) -> pl.Series:
    """The time of each row (`block`, `line`, `stamp`, `offset`, `uptime`), given the clock of each block."""

    def each(values: Sequence[object], kind: pl.DataType | type[pl.DataType]) -> pl.Expr:
        if len(set(values)) == 1:
            return pl.lit(values[0], kind)
        return pl.lit(pl.Series(values, dtype=kind).gather(records["block"]))

    stamp = pl.col("stamp")
    earliest = records["stamp"].min()
    if isinstance(earliest, datetime) and earliest.year == NO_YEAR:
        records = records.with_columns(stamp=dated(stamp, each([clock.latest for clock in clocks], TIME)))
    offset = pl.col("offset").fill_null(each([clock.offset for clock in clocks], pl.Int16))
    time = stamp - (offset.cast(pl.Int64) * 60_000_000).cast(pl.Duration("us"))
    again = pl.lit(False)
    for step in {step for clock in clocks for step in clock.steps_back}:
        in_file = each([step in clock.steps_back for clock in clocks], pl.Boolean)
        again |= in_file & (pl.col("line") >= step[0]) & (stamp < step[1] + timedelta(days=1))
    for zone in {clock.zone for clock in clocks if clock.zone}:
        in_zone = each([clock.zone == zone for clock in clocks], pl.Boolean) & pl.col("offset").is_null()
        time = pl.when(in_zone).then(_from_zone(stamp, zone, again)).otherwise(time)
    if any(clock.boot for clock in clocks):
        since_boot = (pl.col("uptime") * 1e6).round().cast(pl.Int64, strict=False).cast(pl.Duration("us"))
        time = time.fill_null(each([clock.boot for clock in clocks], TIME) + since_boot)
    return records.select(time=time).to_series()


def carried_on(time: pl.Series, block: pl.Series, clocks: Sequence[Clock]) -> pl.Series:
    """A line without a stamp, such as a crash on stderr, was written after the last one of its block that has one."""
    rows = pl.DataFrame({"time": time, "block": block})
    keeps_time = pl.Series([clock.keeps_time for clock in clocks]).gather(block)
    timed_block = pl.when(pl.col("time").is_not_null()).then("block").forward_fill()
    carries = (timed_block == pl.col("block")) & pl.lit(keeps_time)
    return rows.select(pl.when(carries).then(pl.col("time").forward_fill()).otherwise("time")).to_series()


def dated(stamp: pl.Expr, latest: pl.Expr) -> pl.Expr:
    """Stamps without a year, moved into the twelve months up to `latest`."""

    def moved(years: pl.Expr) -> pl.Expr:
        return stamp.dt.offset_by(years.cast(pl.String) + "y")

    years = latest.dt.year() - NO_YEAR
    dated = pl.when(moved(years) <= latest).then(moved(years)).otherwise(moved(years - 1))
    return pl.when(stamp.dt.year() == NO_YEAR).then(dated).otherwise(stamp)


def _from_zone(stamp: pl.Expr, zone: str, again: pl.Expr) -> pl.Expr:
    """`again` tells the passes of an hour that comes twice. One that is skipped is read as if it had not been."""
    which = pl.when(again).then(pl.lit("latest")).otherwise(pl.lit("earliest"))

    def convert(local: pl.Expr) -> pl.Expr:
        zoned = local.dt.replace_time_zone(zone, ambiguous=which, non_existent="null")
        return zoned.dt.convert_time_zone("UTC").dt.replace_time_zone(None)

    hour = pl.duration(hours=1)
    return convert(stamp).fill_null(convert(stamp - hour) + hour)
