"""Work out how to read each file of a log set: its format and its clock."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import available_timezones

from logwitness.errors import InputError
from logwitness.sources.catalogue import load_catalogue
from logwitness.sources.inputs.logfile import LogFile
from logwitness.sources.parse.definitions import Format, load_formats
from logwitness.sources.parse.headers import Dialect
from logwitness.sources.parse.parsing import Block, Source
from logwitness.sources.parse.samples import Sample, Sighting, sight, take_sample
from logwitness.sources.parse.tables import MARKED, find_table
from logwitness.sources.time.clocks import Clock
from logwitness.sources.time.stamps import UNTIL
from logwitness.sources.time.summer import steps_back
from logwitness.sources.time.timeline import Span, Stream, choose_offsets, latest_for, with_year, zone_name
from logwitness.sources.time.uptime import find_boot

_EPOCH = datetime(1970, 1, 1)
# File dates outside these years are the defaults and mistakes of archivers.
_FILE_DATES = (0.0, 7e9)
# A file with no dates is taken to end at most this long after the others, and so to begin at most 18 hours before.
_PAST_THE_OTHERS = timedelta(hours=6)


@dataclass(frozen=True)
class ReadOptions:
    """What a user can say about logs that they do not say themselves."""

    timezone: str | None = None
    """The zone of stamps that have none: a name such as Europe/Berlin, or an offset such as +02:00."""
    now: datetime | None = None
    """When the logs were collected, in UTC. It stands in for the files' dates in choosing a missing year."""
    definitions: tuple[str | Path, ...] = ()
    """TOML files with formats of the user's own."""
    encoding: str | None = None
    """The encoding of files that have no byte-order mark, if it is not UTF-8."""


def recognise(files: Sequence[LogFile], options: ReadOptions | None = None) -> list[Source]:
    """A Source for each file, in order. Give all the files of one log set at once: they date one another."""
    options = options or ReadOptions()
    formats = load_formats(options.definitions)
    given = _given_clock(options.timezone) if options.timezone else None
    samples = [take_sample(file) for file in files]
    sources = [_first_guess(file, sample, formats, options) for file, sample in zip(files, samples, strict=True)]
    seen = sight([Block(source, 0, 1, s.head + s.tail) for source, s in zip(sources, samples, strict=True)])
    _settle_day_order(sources, samples, seen)
    _date_times_of_day(sources, samples, seen)
    dated = sorted({sighting.last for sighting in seen if sighting.last and not sighting.yearless})
    sources = [_with_year(_in_format(source, s.format), s, dated) for source, s in zip(sources, seen, strict=True)]
    sources = _with_programs(sources, seen, options)
    sources = _with_zones(sources, seen, given)
    sources = [_with_repeated_hours(_with_order(source, s), s) for source, s in zip(sources, seen, strict=True)]
    system_logs = [source for source in sources if source.format.startswith(("syslog", "journal"))]
    return [_with_boot(source, s, system_logs) for source, s in zip(sources, seen, strict=True)]


def _first_guess(file: LogFile, sample: Sample, formats: tuple[Format, ...], options: ReadOptions) -> Source:
    modified = _EPOCH + timedelta(seconds=min(max(file.modified, _FILE_DATES[0]), _FILE_DATES[1]))
    collected = options.now.replace(tzinfo=None) if options.now else modified
    return Source(
        file,
        "text",
        (),
        Dialect(formats, table=MARKED if file.marked else find_table(sample.first_lines)),
        Clock(collected),
    )


def _in_format(source: Source, name: str) -> Source:
    """The file's own format moves up, for speed; but not past a user's, and not if it would take others' lines."""
    formats = sorted(source.dialect.formats, key=lambda f: (not f.own, f.name != name or f.general))
    multiline = any(format_.multiline for format_ in formats if format_.name == name)
    return replace(source, format=name, dialect=replace(source.dialect, formats=tuple(formats), multiline=multiline))


def _with_programs(sources: list[Source], seen: list[Sighting], options: ReadOptions) -> list[Source]:
    """Where a file's name is not that of a known service, as with current.log or stdin, its lines may show one."""
    shown = {
        source.file.stream: sighting.program
        for source, sighting in zip(sources, seen, strict=True)
        if sighting.program and not source.file.service.startswith(sighting.program)
    }
    if not shown:
        return sources
    catalogue = load_catalogue(map(Path, options.definitions))
    return [
        replace(source, file=replace(source.file, service=shown[source.file.stream]))
        if source.file.stream in shown and catalogue.family(source.file.service) not in catalogue.services
        else source
        for source in sources
    ]


def _noted(source: Source, assumption: str, clock: Clock | None = None) -> Source:
    return replace(source, assumptions=(*source.assumptions, assumption), clock=clock or source.clock)


def _settle_day_order(sources: list[Source], samples: list[Sample], seen: list[Sighting]) -> None:
    """Decide, in place, whether each file's dates such as 03/04/2025 have the day or the month first."""
    general = {format_.name for source in sources[:1] for format_ in source.dialect.formats if format_.general}
    open_formats = {"CSV", "logfmt", *general}
    dates = {i: found for i, s in enumerate(seen) if s.format in open_formats and (found := samples[i].two_way_dates)}
    others = {(s.last.day, s.last.month) for i, s in enumerate(seen) if s.last and i not in dates}
    for index, found in dates.items():
        source = sources[index]
        day_first = any(first > 12 for first, _, _ in found)
        if not day_first and any(first != second for first, second, _ in found) and all(d[1] <= 12 for d in found):
            day_first = any(date[:2] in others for date in found)
            backed = day_first or any((second, first) in others for first, second, _ in found)
            first, second, year = found[0]
            source = _noted(
                source,
                f"dates such as {first:02}/{second:02}/{year} are ambiguous: read with the "
                f"{'day' if day_first else 'month'} first{', as the other files suggest' if backed else ''}",
            )
        sources[index] = replace(source, dialect=replace(source.dialect, day_first=day_first))
        if day_first:
            seen[index] = sight([Block(sources[index], 0, 1, samples[index].head + samples[index].tail)])[0]


def _date_times_of_day(sources: list[Source], samples: list[Sample], seen: list[Sighting]) -> None:
    """Put, in place, the files whose stamps have no date on the day on which the others end."""
    dated = sorted(s.last for s in seen if s.last and not s.yearless)
    ends = dated or [
        with_year(s.last, latest_for(s.last, source.clock.latest, ())[0])
        for source, s in zip(sources, seen, strict=True)
        if s.last
    ]
    for index, (source, sample) in enumerate(zip(sources, samples, strict=True)):
        if ends and seen[index].last is None and sample.has_times_of_day:
            layout = (UNTIL + (max(ends) + _PAST_THE_OTHERS).isoformat(),)
            formats = tuple(replace(f, time_format=f.time_format or layout) for f in source.dialect.formats)
            source = replace(source, dialect=replace(source.dialect, formats=formats))
            seen[index] = sight([Block(source, 0, 1, sample.head + sample.tail)])[0]
            if last := seen[index].last:
                sources[index] = _noted(
                    source, f"times have no date: the last is read as on {last:%Y-%m-%d}, going by the other files"
                )


def _with_year(source: Source, seen: Sighting, dated: list[datetime]) -> Source:
    if seen.last is None or not seen.yearless:
        # A stray line without a year, among lines that have one, is from about the same time.
        known = seen.last or (dated[-1] if dated else source.clock.latest)
        return replace(source, clock=Clock(known + timedelta(days=31)))
    latest, origin = latest_for(seen.last, source.clock.latest, dated)
    year = with_year(seen.last, latest).year
    return _noted(source, f"times have no year: the last is read as in {year}, going by {origin}", Clock(latest))


def _with_zones(sources: list[Source], seen: list[Sighting], given: tuple[int, str | None] | None) -> list[Source]:
    members: dict[str, list[int]] = defaultdict(list)
    for index, sighting in enumerate(seen):
        if sighting.last:
            members[sources[index].file.stream].append(index)
    streams = [_stream(name, [(sources[i], seen[i]) for i in indexes]) for name, indexes in members.items()]
    shown = {stream.name: stream.offset for stream in streams}
    chosen = {} if given else choose_offsets(streams)
    placed = []
    for source, sighting in zip(sources, seen, strict=True):
        name = source.file.stream
        if given:
            clock = replace(source.clock, offset=given[0], zone=given[1])
            note = f"times have no zone: read as {given[1] or zone_name(given[0])}, as given"
        elif name in chosen:
            clock, note = replace(source.clock, offset=chosen[name][0]), chosen[name][1]
        else:
            clock = replace(source.clock, offset=shown.get(name) or 0)
            note = f"times have no zone: read as {zone_name(clock.offset)}, as other stamps in this log show"
        placed.append(_noted(source, note, clock) if sighting.zoneless else replace(source, clock=clock))
    return placed


def _stream(name: str, files: list[tuple[Source, Sighting]]) -> Stream:
    stamps = [with_year(end, source.clock.latest) for source, s in files for end in (s.first, s.last) if end]
    offset = next((sighting.offset for _, sighting in files if sighting.offset is not None), None)
    size = sum(source.file.size for source, _ in files)
    return Stream(name, files[0][0].format, size, Span(min(stamps), max(stamps)), offset)


def _with_order(source: Source, seen: Sighting) -> Source:
    clock = replace(source.clock, keeps_time=seen.keeps_time, newest_first=seen.newest_first)
    return _noted(source, "the newest line comes first", clock) if seen.newest_first else replace(source, clock=clock)


def _with_repeated_hours(source: Source, seen: Sighting) -> Source:
    if seen.newest_first or not (seen.zoneless and seen.first and seen.last):
        return source
    span = Span(*(with_year(end, source.clock.latest) for end in (seen.first, seen.last)))
    for line, stamp in steps_back(source, span):
        said = f"the clock goes back at line {line}, to {stamp:%Y-%m-%d %H:%M}, as summer time ends"
        if source.clock.zone:
            clock = replace(source.clock, steps_back=(*source.clock.steps_back, (line, stamp)))
            source = _noted(source, f"{said}: from there, that hour is read as its second pass", clock)
        else:
            source = _noted(source, f"{said}: that hour is out of order; give the zone's name as --timezone")
    return source


def _with_boot(source: Source, seen: Sighting, system_logs: list[Source]) -> Source:
    if not seen.uptime:
        return source
    if boot := find_boot(source, system_logs):
        note = f"times are seconds since boot: boot is taken as {boot[0]:%Y-%m-%d %H:%M:%S} UTC, from {boot[1]}"
        return _noted(source, note, replace(source.clock, boot=boot[0]))
    return _noted(source, "times are seconds since boot, and no line shows when that was; use dmesg -T")


def _given_clock(timezone: str) -> tuple[int, str | None]:
    """A fixed offset in minutes, or the name of a zone."""
    text = timezone.strip()
    if text.upper() in ("UTC", "GMT", "Z"):
        return 0, None
    if fixed := re.fullmatch(r"(?i:UTC|GMT)? ?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", text):
        return int(fixed[1] + "1") * (int(fixed[2]) * 60 + int(fixed[3] or 0)), None
    names = {name.lower(): name for name in available_timezones() - {"localtime", "Factory"}}
    if name := names.get(text.lower().replace(" ", "_")):
        return 0, name
    raise InputError(f"unknown time zone {timezone!r}: give a name such as Europe/Berlin, or an offset such as +02:00")
