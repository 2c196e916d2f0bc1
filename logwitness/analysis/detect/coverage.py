"""Which services and which time the logs cover. Silence outside them shows nothing."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from logwitness.analysis.case import Case
from logwitness.analysis.detect.events import source_of
from logwitness.analysis.evidence.selection import records_at
from logwitness.analysis.question.subject import Subject
from logwitness.analysis.question.window import read_zone
from logwitness.analysis.scan.logset import FileSummary

_DAY = timedelta(days=1)
# People give the time roughly, and often that at which they noticed.
ROUGHLY = timedelta(minutes=30)
# Trouble that has gone on "since" some time is still there in logs that begin up to this much later.
_LONGEST_SINCE = timedelta(hours=12)
_MOST_ZONES_READ = 20


@dataclass(frozen=True)
class Extent:
    """The logs at hand."""

    files: dict[str, FileSummary]
    services: frozenset[str]
    # Those services as the catalogue names them, with what they stand in for.
    present: frozenset[str]
    # The services that the healthy logs have and the incident's lack, the busiest first.
    withheld: tuple[str, ...]
    start: datetime | None
    end: datetime | None
    # The times that the question names, each on the day and in the zone that put it nearest to the logs.
    asked: tuple[datetime, ...]
    misses_asked_time: bool

    def withheld_from(self, subject: Subject) -> list[str]:
        """The missing services that bear on the question."""
        return [name for name in self.withheld if not subject.focused or name in subject.families]

    def lacks(self, family: str | None) -> bool:
        """Whether a named service has no logs at hand."""
        return family is not None and family not in self.present


def is_timed(file: FileSummary) -> bool:
    """A build log may hold a stray stamp or two, which say nothing of when its other lines were written."""
    return file.first_time is not None and 2 * file.not_understood <= file.lines


def find_extent(case: Case) -> Extent:
    """What the incident's logs cover, held against the baseline and the question."""
    files, catalogue = case.incident.files, case.catalogue
    services = frozenset(case.incident.shapes["service"].unique())
    families = {catalogue.family(name) for name in (*services, *(file.service for file in files))}
    present = frozenset(role for family in families for role in catalogue.roles(family))
    times = [time for file in files if is_timed(file) for time in (file.first_time, file.last_time) if time]
    start, end = min(times, default=None), max(times, default=None)
    asked, missed = _asked(case, start, end) if start and end and case.subject.times else ((), False)
    return Extent({f.path: f for f in files}, services, present, _withheld(case, present), start, end, asked, missed)


def _withheld(case: Case, present: frozenset[str]) -> tuple[str, ...]:
    if case.baseline is None or len({file.stream for file in case.baseline.files}) == 1:
        return ()
    streams = {file.stream for file in case.incident.files}
    sources = {source_of(case, name) for name in present | case.followed}
    records: dict[str, int] = {}
    for file in case.baseline.files:
        if file.records and file.stream not in streams and source_of(case, file.service) not in sources:
            name = case.catalogue.family(file.service)
            records[name] = records.get(name, 0) + file.records
    return tuple(sorted(records, key=lambda name: (-records[name], name)))


def _asked(case: Case, start: datetime, end: datetime) -> tuple[tuple[datetime, ...], bool]:
    def distance(moment: datetime) -> timedelta:
        return max(start - moment, moment - end, timedelta())

    midnight, offsets = end.replace(hour=0, minute=0, second=0, microsecond=0), _offsets(case, end)
    asked = [
        min(
            (midnight - days * _DAY + time - offset for days in (0, 1, -1) for offset in offsets for time in readings),
            key=distance,
        )
        for readings in case.subject.times
    ]
    ongoing = case.subject.is_ongoing and any((start - moment) % _DAY <= _LONGEST_SINCE for moment in asked)
    return tuple(asked), not ongoing and min(map(distance, asked)) > ROUGHLY


def _offsets(case: Case, end: datetime) -> list[timedelta]:
    """People say the time as their own clock or their logs show it, so each of those zones is tried."""
    offsets = [end.replace(tzinfo=UTC).astimezone(read_zone(case.coverage.timezone)).utcoffset() or timedelta()]
    firsts = case.incident.shapes.drop_nulls("first_time").unique("file", maintain_order=True).head(_MOST_ZONES_READ)
    for record in records_at(case.incident, firsts.select("file", "first_line").rows()):
        if record.time and (shown := re.search(rf"(\d\d):(\d\d):{record.time:%S}", record.raw)):
            ahead = timedelta(hours=int(shown[1]) - record.time.hour, minutes=int(shown[2]) - record.time.minute)
            offsets.append(ahead % _DAY)
    return list(dict.fromkeys([*offsets, timedelta()]))
