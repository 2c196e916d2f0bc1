"""A look at the first and last lines of each file. All the files are looked at in one parse."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from logwitness.sources.inputs.logfile import READ_ERRORS, LogFile, open_bytes
from logwitness.sources.inputs.names import PROJECTS
from logwitness.sources.parse.parsing import Block, read_records
from logwitness.sources.time.stamps import NO_YEAR

# Lines from each end. Enough to see past a banner or a closing stack trace, and the same however many files there are.
_LINES = 24
_BYTES = 6 << 10
# A compressed file shows its end only when all of it is expanded, which is done for small ones.
_EXPANDED_BYTES = 4 << 20

# A file that does not open with a stamp keeps time if this share of its records has one, or there are too few to tell.
_STAMPED_SHARE = 0.2
_FEW_RECORDS = 10
# Stamps in no order fall as often as they rise.
_FALLS_TO_A_RISE = 4

_TIME_OF_DAY = re.compile(r"\[?(\d\d:\d\d:\d\d)\b")
_TWO_WAY_DATE = re.compile(r"(?<![\d/.-])(\d\d?)[/-](\d\d?)[/-](\d{4}|\d\d)\"?[,;\t ]+\"?\d\d?:\d\d")


@dataclass(frozen=True)
class Sample:
    """Whole lines from the start of a file, and from its end if that is not among them."""

    head: bytes
    tail: bytes

    @property
    def first_lines(self) -> list[str]:
        return [line.rstrip("\r") for line in self.head.decode("utf-8-sig", errors="replace").split("\n")]

    @property
    def has_times_of_day(self) -> bool:
        """Whether its lines open with a time and no date. One that counts up from zero is the age of a job."""
        lines = [line for line in self.first_lines if line[:1].strip()]
        clocks = [found[1] for line in lines if (found := _TIME_OF_DAY.match(line))]
        return 2 * len(clocks) > len(lines) and not clocks[0].startswith("00:00:0")

    @property
    def two_way_dates(self) -> list[tuple[int, int, int]]:
        """The dates, such as 03/04/2025, that could have the day or the month first."""
        text = (self.head + self.tail).decode(errors="replace")
        return [(int(first), int(second), int(year)) for first, second, year in _TWO_WAY_DATE.findall(text)]


@dataclass(frozen=True)
class Sighting:
    """What a sample shows."""

    format: str = "text"
    first: datetime | None = None
    last: datetime | None = None
    yearless: bool = False
    zoneless: bool = False
    offset: int | None = None
    """The zone that its lines give, if most do, or that stamps inside its messages imply."""
    uptime: bool = False
    program: str | None = None
    """The program that wrote the lines which name no service, if their format or their loggers show it."""
    keeps_time: bool = True
    """Its stamps, if it has any, are more than strays."""
    newest_first: bool = False


def first_bytes(file: LogFile, count: int) -> bytes:
    """Up to about `count` bytes, or as many as can be read. Damage is reported when the file is read in full."""
    pieces: list[bytes] = []
    with suppress(*READ_ERRORS), open_bytes(file) as stream:
        while count > 0 and (piece := stream.read1(min(count, 1 << 16))):
            pieces.append(piece)
            count -= len(piece)
    return b"".join(pieces)


def take_sample(file: LogFile) -> Sample:
    if not file.size:
        return Sample(b"", b"")
    start = first_bytes(file, _EXPANDED_BYTES if file.compression else 2 * _BYTES)
    end, whole = start[-_BYTES:], bool(file.compression) or len(start) >= file.size
    if not whole:
        with suppress(*READ_ERRORS), open_bytes(file) as stream:
            stream.seek(file.size - _BYTES)
            end = stream.read(_BYTES)
    lines = start[: 2 * _BYTES].split(b"\n", 2 * _LINES)
    if whole and len(start) <= 2 * _BYTES and len(lines) <= 2 * _LINES:
        return Sample(start, b"")
    head = lines[: max(1, min(_LINES, len(lines) - 1))]
    return Sample(b"\n".join(head) + b"\n", b"\n".join(end.split(b"\n")[1:][-_LINES:]))


def sight(blocks: Sequence[Block]) -> list[Sighting]:
    """What each block, which holds one file's sample, shows."""
    sightings = [Sighting()] * len(blocks)
    records = read_records(blocks)
    if records is None:
        return sightings
    stamp = pl.col("stamp")
    timed = stamp.is_not_null() | pl.col("uptime").is_not_null()
    yearless = (stamp.dt.year() == NO_YEAR).mean() > 0.5
    zoneless = pl.col("offset").filter(stamp.is_not_null()).is_null().mean() > 0.5
    # A file that mixes formats is judged by its usual kind of stamp.
    usual = stamp.filter(((stamp.dt.year() == NO_YEAR) == yearless) & (pl.col("offset").is_null() == zoneless))
    # One step back is a clock that was set, or two files that were joined.
    newest_first = (usual < usual.shift(1)).sum() > 1 + _FALLS_TO_A_RISE * (usual > usual.shift(1)).sum()
    unnamed = pl.col("service").is_null() & pl.col("understood")
    # Every OpenStack service also logs through oslo's loggers, and Nova through Neutron's client.
    project = pl.col("logger").str.extract(f"^({PROJECTS})[.]").filter(unnamed).drop_nulls()
    program = pl.col("program").filter(unnamed)
    summary = records.group_by("block").agg(
        format=pl.col("format").drop_nulls().mode().min().fill_null("text"),
        first=pl.when(newest_first).then(usual.last()).otherwise(usual.first()),
        last=pl.when(newest_first).then(usual.first()).otherwise(usual.last()),
        newest_first=newest_first,
        yearless=yearless.fill_null(False),
        zoneless=zoneless.fill_null(False),
        offset=pl.when(zoneless).then(_usual("implied")).otherwise(_usual("offset")),
        uptime=(pl.col("uptime").is_not_null() & stamp.is_null()).any(),
        program=pl.coalesce(_majority(program), _majority(project)),
        keeps_time=timed.first() | (timed.mean() >= _STAMPED_SHARE) | (pl.len() < _FEW_RECORDS),
    )
    for row in summary.iter_rows(named=True):
        block = row.pop("block")
        sightings[block] = Sighting(**row)
    return sightings


def _majority(values: pl.Expr) -> pl.Expr:
    commonest = values.drop_nulls().mode().min()
    return pl.when(values.eq_missing(commonest).mean() > 0.5).then(commonest)


def _usual(name: str) -> pl.Expr:
    return pl.col(name).drop_nulls().mode().min()
