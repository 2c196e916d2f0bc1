"""A baseline that nobody has to collect: the incident's own logs, at an earlier time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from logwitness.analysis.fetching import Fetcher, NoRecordsError, is_query, pinned, window_of
from logwitness.analysis.phrases import clock
from logwitness.analysis.redaction import safe
from logwitness.analysis.scan.logset import LogSet, ScanOptions, scan_found
from logwitness.errors import InputError, LogwitnessError
from logwitness.sources.inputs.files import Discovery, LogFile

# Whole days keep the time of day, and with it the traffic and the nightly jobs. The time just before the incident is
# never chosen: if the trouble began before --since, it would be ruled out as usual.
CHOSEN = (timedelta(days=1), timedelta(days=7))
_UNITS = {"w": 604_800, "d": 86_400, "h": 3600, "m": 60, "s": 1}
_OFFSET = r"-?(\d{1,7}) ?(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)(?: ago)?"
_LONGEST = timedelta(days=3660)


@dataclass(frozen=True)
class Earlier:
    """Healthy logs, and what it takes to read them again. The caller closes `logs`."""

    logs: LogSet
    specs: tuple[str, ...]
    options: ScanOptions


def read_offset(text: str | None) -> timedelta | None:
    """The value of --baseline-offset. It is zero for `none`, and None where it is left to be chosen."""
    typed = "auto" if text is None else text.strip().lower()
    if typed in ("auto", "none"):
        return timedelta() if typed == "none" else None
    if not (given := re.fullmatch(_OFFSET, typed)):
        raise InputError(f"--baseline-offset: {text!r} is not a length of time; write 90m, 1d, 1w or none")
    return timedelta(seconds=min(int(given[1]) * _UNITS[given[2][0]], _LONGEST.total_seconds()))


def earlier_logs(
    specs: Sequence[str],
    files: Sequence[LogFile],
    incident: LogSet,
    options: ScanOptions,
    offset: timedelta | None,
    fetcher: Fetcher,
) -> Earlier | None:
    """The incident's `specs` at `offset` or, for stores, at a chosen one. Its `files` are not fetched again."""
    # Lines with no time would be on both sides, and so be ruled out.
    untimed = {file.path for file in incident.files if file.records and file.first_time is None}
    files = [file for file in files if not file.provenance and file.path not in untimed]
    if offset is None:
        files = [file for file in files if options.since and file.path.startswith("ssh://")]
    elif files and not options.since:
        raise InputError("--baseline-offset needs --since for files, to say which part of them is the incident")
    queries = [spec for spec in specs if is_query(spec)]
    specs = [s for s in specs if is_query(s) or (files and (offset is not None or s.startswith("ssh://")))]
    if offset is None and not specs:
        return None
    windows = [window_of(query, options) for query in queries]
    if files and options.since:
        ends = [file.last_time.replace(tzinfo=UTC) for file in incident.files if file.last_time]
        windows.append((options.since, options.until or max(ends, default=options.since)))
    if not windows:
        raise InputError("--baseline-offset needs logs that have times")
    since, until = min(window[0] for window in windows), max(window[1] for window in windows)

    def read(back: timedelta) -> Earlier:
        shifted = tuple(pinned(spec, options, back) for spec in specs)
        healthy = replace(options, since=since - back, until=until - back, keep_records=False)
        try:
            found = fetcher.find([spec for spec in shifted if is_query(spec)], healthy)
        except NoRecordsError:
            found = Discovery()
        found.files += files
        logs = scan_found(found, healthy, fetcher.progress, "Reading the earlier logs")
        if not any(file.first_time for file in logs.files):
            logs.close()
            raise NoRecordsError(f"--baseline-offset: nothing was logged {_between(healthy)}; give another, or none")
        return Earlier(logs, shifted, healthy)

    if offset is not None:
        if offset < until - since:
            raise InputError(f"--baseline-offset is less than the time from {clock(since)} to {clock(until)}")
        return read(offset)
    days = timedelta(days=-((since - until) // CHOSEN[0]))
    tried = list(dict.fromkeys(max(back, days) for back in CHOSEN))
    for back in tried:
        try:
            earlier = read(back)
        except NoRecordsError:
            continue
        except LogwitnessError as error:
            fetcher.notes.append(safe(f"There is no baseline, as the earlier logs could not be read: {error}"))
            return None
        fetcher.notes.append(
            f"The baseline is the same logs {_days(back)} earlier, {_between(earlier.options)}. "
            "If they were not healthy then, give --baseline-offset."
        )
        return earlier
    empty = " or ".join(map(_days, tried))
    fetcher.notes.append(f"There is no baseline, as nothing was logged {empty} earlier; --baseline-offset sets a time.")
    return None


def _days(back: timedelta) -> str:
    return "a day" if back.days == 1 else f"{back.days} days"


def _between(options: ScanOptions) -> str:
    since, until = (clock(moment or datetime.min) for moment in (options.since, options.until))
    return f"from {since.removesuffix(' UTC')} to {until}"
