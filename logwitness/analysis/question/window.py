"""Reads the times that a user types for --since, --until and --timezone."""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from logwitness.errors import InputError

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_AGO = r"-?(\d{1,7}) ?(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)(?: ago)?"
_DAYS_BACK = {"today": 0, "yesterday": 1}


def read_zone(name: str | None) -> tzinfo:
    """A zone from its name in any letter case, or from an offset such as +02:00."""
    if name is None:
        return UTC
    if offset := re.fullmatch(r"(?i)(?:utc|gmt)?([+-])(0?\d|1[0-4]):?([0-5]\d)?", name):
        return datetime.strptime(f"{offset[1]}{offset[2]:0>2}{offset[3] or '00'}", "%z").tzinfo or UTC
    if known := next((zone for zone in available_timezones() if zone.lower() == name.lower()), None):
        return ZoneInfo(known)
    raise InputError(f"--timezone: {name!r} is not a zone; use a name such as Europe/Rome, or an offset such as +02:00")


def read_moment(text: str | None, flag: str, zone: tzinfo, day: date | None = None) -> datetime | None:
    """A moment in UTC. A bare time of day falls on `day`, or today; a bare date given to --until takes in that day."""
    if text is None:
        return None
    now, typed = datetime.now(zone), text.strip().lower()
    if ago := re.fullmatch(_AGO, typed):
        return (now - timedelta(seconds=min(int(ago[1]) * _UNITS[ago[2][0]], 10**10))).astimezone(UTC)
    word, _, rest = typed.partition(" ")
    if word in _DAYS_BACK:
        typed = f"{now.date() - timedelta(days=_DAYS_BACK[word])} {rest}".strip()
    typed = re.sub(r"^(\d{4})[/.](\d\d)[/.](\d\d)", r"\1-\2-\3", re.sub(r" ?(?:utc|gmt|z)$", "+00:00", typed))
    typed = re.sub(r"(^|[ t])(\d:\d\d)", r"\g<1>0\2", typed).upper()
    try:
        if is_time_of_day(typed):
            moment = datetime.combine(day or now.date(), time.fromisoformat(typed))
        elif flag == "--until" and len(typed) == len("2026-03-10"):
            moment = datetime.combine(date.fromisoformat(typed), time.max)
        else:
            moment = now if typed == "NOW" else datetime.fromisoformat(typed)
        return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)
    except (ValueError, OverflowError) as error:
        raise InputError(
            f'{flag}: {text!r} is not a time; write "2026-03-10 09:20", "09:20" or "2 hours ago"'
        ) from error


def is_time_of_day(text: str | None) -> bool:
    """Whether this is a time with no date, which then comes from the logs."""
    return text is not None and re.match(r"\s*\d?\d:\d\d", text) is not None
