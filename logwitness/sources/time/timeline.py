"""Put the files of one log set on one time line: choose the year and zone that their stamps leave out, and say so."""

import calendar
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from logwitness.sources.time.stamps import NO_YEAR

# A stamp in local time can be this far ahead of its file's modification time, which is in UTC.
_AHEAD_OF_FILE = timedelta(days=2)
# Files collected together end within about a month of one another, even the rotated ones.
_TOGETHER = timedelta(days=35)

_ZONES = (*range(-12 * 60, 15 * 60, 60), -210, -150, 210, 270, 330, 345, 390, 570, 630)
# Two spans are plainly the same stretch of time when they share this much of their union...
_SAME_STRETCH = 0.7
# ...or, for long ones that overlap in any zone, when both ends agree to within this.
_SAME_END = timedelta(minutes=5)
# A shorter span is a burst, which fits anywhere by chance. It is also the slack allowed around every span.
_SHORTEST_SPAN = timedelta(minutes=2)
# Comparing each stream with the largest few keeps a bundle of thousands quick.
_MOST_REFERENCES = 30


@dataclass(frozen=True)
class Span:
    """The first and last stamps of a file or stream."""

    first: datetime
    last: datetime

    def shifted(self, offset: int) -> "Span":
        """In UTC, if it is written this many minutes east of it."""
        return Span(self.first - timedelta(minutes=offset), self.last - timedelta(minutes=offset))

    def likeness(self, other: "Span") -> float:
        """The share of their union that both cover."""
        shared = min(self.last, other.last) - max(self.first, other.first) + _SHORTEST_SPAN
        return max(0.0, shared / (max(self.last, other.last) - min(self.first, other.first) + _SHORTEST_SPAN))

    def same_ends(self, other: "Span") -> bool:
        long = self.last - self.first > 4 * _SAME_END
        return long and abs(self.first - other.first) <= _SAME_END and abs(self.last - other.last) <= _SAME_END


@dataclass(frozen=True)
class Stream:
    """A file and its rotated predecessors, which share a zone."""

    name: str
    format: str
    size: int
    span: Span
    """As written, but with years filled in."""
    offset: int | None
    """Minutes east of UTC, if its lines show it."""


def latest_for(last: datetime, modified: datetime, dated: Sequence[datetime]) -> tuple[datetime, str]:
    """The `latest` of the clock of a file whose last stamp has no year, and where that came from."""
    near = [other for other in dated if other - with_year(last, other + _TOGETHER) <= _TOGETHER]
    by_file = modified + _AHEAD_OF_FILE
    if near or (dated and by_file - with_year(last, by_file) > 2 * _AHEAD_OF_FILE):
        return max(near or dated) + (_TOGETHER if near else timedelta(days=183)), "the other files"
    return by_file, "the file's date"


def with_year(stamp: datetime, latest: datetime) -> datetime:
    """A stamp without a year, moved into the twelve months up to `latest`."""
    if stamp.year != NO_YEAR:
        return stamp

    def moved(year: int) -> datetime:
        return stamp.replace(year=year, day=min(stamp.day, calendar.monthrange(year, stamp.month)[1]))

    return moved(latest.year) if moved(latest.year) <= latest else moved(latest.year - 1)


def choose_offsets(streams: Sequence[Stream]) -> dict[str, tuple[int, str]]:
    """For each stream that shows no zone: the offset to assume, and the sentence that says so."""
    zoned = sorted((stream for stream in streams if stream.offset is not None), key=lambda stream: -stream.size)
    shown = Counter(stream.offset for stream in zoned if stream.offset is not None)
    likely = [*sorted(shown, key=lambda offset: (-shown[offset], abs(offset), offset)), 0]
    placed = [(stream.name, stream.span.shifted(stream.offset or 0)) for stream in zoned[:_MOST_REFERENCES]]
    formats = Counter(stream.format for stream in streams)
    chosen: dict[str, tuple[int, str]] = {}
    by_format: dict[str, int] = {}
    # The commonest format goes first, so that the odd one out is the one that moves.
    for stream in sorted(streams, key=lambda stream: (-formats[stream.format], -stream.size, stream.name)):
        if stream.offset is None:
            offsets = list(dict.fromkeys([by_format.get(stream.format, likely[0]), *likely]))
            offset, reference = _fit(stream.span, offsets, placed)
            if reference:
                reason = f"which lines them up with {reference}"
            else:
                reason = "as in the other files" if shown[offset] or offset else ""
            chosen[stream.name] = offset, f"times have no zone: read as {zone_name(offset)}, {reason}".rstrip(", ")
            by_format.setdefault(stream.format, offset)
            if len(placed) < 2 * _MOST_REFERENCES:
                placed.append((stream.name, stream.span.shifted(offset)))
    return chosen


def zone_name(offset: int) -> str:
    return f"UTC{'-' if offset < 0 else '+'}{abs(offset) // 60:02}:{abs(offset) % 60:02}" if offset else "UTC"


def _fit(span: Span, likely: list[int], placed: list[tuple[str, Span]]) -> tuple[int, str | None]:
    """The first likely offset, unless another plainly fits better; then also the stream that it lines up with."""

    def best(offset: int) -> tuple[float, str]:
        moved = span.shifted(offset)
        return max((moved.likeness(other), name) for name, other in placed)

    def agreeing(offset: int) -> str | None:
        moved = span.shifted(offset)
        return next((name for name, other in placed if moved.same_ends(other)), None)

    if not placed or agreeing(likely[0]):
        return likely[0], None
    usual = best(likely[0])[0]
    for offset in likely[1:]:
        likeness, name = best(offset)
        if (usual == 0 < likeness) or likeness >= _SAME_STRETCH > usual:
            return offset, name
    if span.last - span.first >= _SHORTEST_SPAN:
        for offset in _ZONES:
            if reference := agreeing(offset):
                return offset, reference
        if usual == 0:
            offset = max(_ZONES, key=lambda offset: (best(offset)[0], -abs(offset)))
            if best(offset)[0] >= _SAME_STRETCH:
                return offset, best(offset)[1]
    return likely[0], None
