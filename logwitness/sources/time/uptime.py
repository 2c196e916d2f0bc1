"""When a machine booted, so that the seconds since boot in dmesg and console logs can become times of day."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

import polars as pl

from logwitness.sources.parse.parsing import Block, Source, parse
from logwitness.sources.parse.samples import first_bytes

# The kernel's ring buffer is at most a few MB. A system log is searched further, as it holds much else.
_OWN_BYTES = 4 << 20
_SYSTEM_LOG_BYTES = 32 << 20

_UPTIME = rb"\[ *(\d{1,9}\.\d{6})\]"
_EPOCH_IN_LINE = _UPTIME + rb" (?:audit: .*?audit\(|.*setting system clock to [^\n(]*\()(\d{10}(?:\.\d+)?)"
_CLOUD_INIT = rb"Cloud-init v\. [^\n]* at (\w{3}, \d\d \w{3} \d{4} [\d:]{8} [+-]\d{4})\.[^\n]* Up (\d+\.\d+) seconds"


def find_boot(source: Source, system_logs: Iterable[Source]) -> tuple[datetime, str] | None:
    """The time of boot in UTC and what showed it: a line that is in a system log too, or one that names a time."""
    data = first_bytes(source.file, _OWN_BYTES)
    lines = list(re.finditer(_UPTIME + rb" [^\r\n]{8,}", data))
    if not lines:
        return None
    # Uptime drifts from the wall clock, so the latest anchor is the best for the incident.
    for log in system_logs:
        text = first_bytes(log.file, _SYSTEM_LOG_BYTES)
        for line in (lines[-1], lines[len(lines) // 2], lines[0]):
            if (place := text.rfind(line[0])) >= 0:
                block = Block(log, 0, 1, text[text.rfind(b"\n", 0, place) + 1 : place] + line[0])
                for time in parse([block]).filter(pl.col("time").is_not_null())["time"]:
                    return time - timedelta(seconds=float(line[1])), f"a line that {log.file.stream} has too"
    try:
        for uptime, epoch in re.findall(_EPOCH_IN_LINE, data)[-1:]:
            return _boot(datetime.fromtimestamp(float(epoch), UTC), uptime), "a line that gives the time of day"
        for date, uptime in re.findall(_CLOUD_INIT, data)[-1:]:
            return _boot(parsedate_to_datetime(date.decode()), uptime), "a line that gives the time of day"
    except (ValueError, OverflowError):
        return None
    return None


def _boot(time: datetime, uptime: bytes) -> datetime:
    return time.replace(tzinfo=None) - (time.utcoffset() or timedelta()) - timedelta(seconds=float(uptime))
