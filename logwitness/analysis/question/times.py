"""Reads the time range out of a question."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from logwitness.errors import InputError

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = (
    rf"(?:\d{{4}}[-/]\d\d?[-/]\d\d?|(?:{_MONTH} {_DAY}|(?:the )?{_DAY} (?:of )?{_MONTH})(?![:\d])(?:,? \d{{4}})?"
    r"|today|yesterday)"
)
_CLOCK = r"(?:\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?|\d\d? ?[ap]m|noon|midnight)(?: ?(?:utc|gmt|z))?\b"
_MOMENT = rf"(?:{_DATE}(?:(?:T|,? | at ){_CLOCK})?|{_CLOCK})"
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
NUMBERS = {
    "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8, "nine": 9, "ten": 10,
    "fifteen": 15, "twenty": 20, "thirty": 30, "few": 5, "couple": 2,
}  # fmt: skip
_UNIT = r"(?:sec(?:ond)?|min(?:ute)?|hour|hr|day)s?"
LENGTH = rf"(?:(?:\d{{1,5}}|{'|'.join(NUMBERS)})(?: of)? ?{_UNIT}|\d{{1,5}}[smh]|(?:half(?: an)? )?{_UNIT})"
_STRETCH = (
    rf"\b(?:(?:in|over|during|within|for|from) )?(?:the )?(last|past|final|first) ({LENGTH})\b(?! (?:before|after))"
)
# "Around 14:10" takes in this much on each side.
_AROUND = timedelta(minutes=2)
_TICK = timedelta(microseconds=1)


@dataclass(frozen=True)
class Window:
    """From `since` up to, but not including, `before`; both in UTC."""

    since: datetime | None = None
    before: datetime | None = None
    notes: tuple[str, ...] = ()

    @property
    def until(self) -> datetime | None:
        """The last moment inside it."""
        return self.before and self.before - _TICK


def length_of(text: str) -> timedelta:
    """A length of time that matches `LENGTH`."""
    count, unit = re.fullmatch(r"(.*?)(?: of)? ?(s|m|h|d)(?:ec|econd|in|inute|our|r|ay)?s?", text.lower()).groups()  # type: ignore[union-attr]
    times = (
        int(count) if count.isdigit() else 0.5 if "half" in count else NUMBERS.get(count, 5 if text[-1] == "s" else 1)
    )
    return timedelta(seconds=times * _UNITS[unit])


def take_window(text: str, span: tuple[datetime, datetime] | None, zone: tzinfo) -> tuple[Window, str]:
    """The range, and the text without it. `span` is the time that the logs cover, which supplies a missing date.

    A time that cannot be placed raises `InputError`.
    """

    def take(pattern: str) -> re.Match[str] | None:
        nonlocal text
        if found := re.search(pattern, text, re.IGNORECASE):
            text = f"{text[: found.start()]} {text[found.end() :]}"
        return found

    relative = re.search(r"(?i)\b(?:today|yesterday)\b", text)
    stretch = take(_STRETCH)
    both = take(rf"\b(?:between|from) ({_MOMENT}) ?(?:and|to|until|till|-|–) ?({_MOMENT})")
    since = take(rf"\b(since|after|from) (?:about |around )?({_MOMENT})(?: on(?:wards?)?\b)?")
    before = take(rf"\b(?:and |but )?(?:before|until|till|up to|prior to) (?:about |around )?({_MOMENT})")
    near = take(rf"\b(?:at )?(?:around|about|near) ({_MOMENT})|\b(?:at )?({_CLOCK}) ?-?ish\b")
    at = take(rf"\b(?:at|(?:in|during) the(?: minute| hour)?) ({_MOMENT})(?: minute| hour)?")
    day = take(rf"(?:\bon )?(?<![\w/-])({_DATE})(?![\w-])")
    ranges = [found for found in (stretch, both, since or before, at, near) if found]
    if not ranges and not day:
        return Window(), text
    if span is None:
        raise InputError("these logs have no times, so they cannot tell what happened in a time range")
    if len(ranges) > 1 or (stretch and day):
        raise InputError("the question has more than one time range: ask about one at a time")
    note = ("today is taken as the logs' last day",) if relative else ()
    if stretch:
        length = length_of(stretch[2])
        if stretch[1].lower() == "first":
            return Window(before=span[0] + length), text
        return Window(since=span[1] - length, notes=("counted back from the end of the logs",)), text
    calendar = _Calendar(span, zone)
    try:
        if near:
            start, end = calendar.extent(near[1] or near[2], day and calendar.date_in(day[1]))
            return Window(start - _AROUND, end + _AROUND, note), text
        return calendar.window(both, since, before, at, day and calendar.date_in(day[1]), note), text
    except (ValueError, OverflowError) as error:
        raise InputError(f"the question names a date or time that does not exist ({error})") from error


@dataclass(frozen=True)
class _Calendar:
    span: tuple[datetime, datetime]
    zone: tzinfo

    def window(
        self,
        both: re.Match[str] | None,
        since: re.Match[str] | None,
        before: re.Match[str] | None,
        at: re.Match[str] | None,
        day: date | None,
        note: tuple[str, ...],
    ) -> Window:
        if at:
            return Window(*self.extent(at[1], day), note)
        start, end = (both[1], both[2]) if both else (since and since[2], before and before[1])
        if start and end:
            day = self.date_in(start) or day or self.date_in(end)
            first = self.extent(start, day, through=end)[0]
            low, high = self.extent(end, day or self.local(first).date())
            last = low if re.search(_CLOCK, end, re.IGNORECASE) else high
            if last <= first and self.date_in(end):
                raise InputError("the time range ends before it starts")
            return Window(first, last if last > first else last + timedelta(days=1), note)
        whole = self.extent("", day) if day else (None, None)
        if since and start:
            after_a_day = since[1].lower() == "after" and not re.search(_CLOCK, start, re.IGNORECASE)
            return Window(self.extent(start, day)[after_a_day], None if since[1].lower() == "since" else whole[1], note)
        return Window(whole[0], self.extent(end, day)[0] if end else whole[1], note)

    def extent(self, moment: str, day: date | None, through: str | None = None) -> tuple[datetime, datetime]:
        """The start and end of the day, hour, minute or second that is named."""
        day = self.date_in(moment) or day
        of_day, length = _clock_in(moment)
        zone = UTC if re.search(r"(?i)(?:utc|gmt|z)$", through or moment) else self.zone

        def on(one: date) -> datetime:
            return datetime.combine(one, of_day, zone).astimezone(UTC).replace(tzinfo=None)

        if re.fullmatch(r"[1-9]:\d\d(?::\d\d)?|1[01]:\d\d(?::\d\d)?", moment):
            # "2:20" is in the afternoon, if the logs begin after the morning's and cover that one.
            start, end = map(self.local, self.span)
            later = of_day.replace(hour=of_day.hour + 12)
            if start.date() == end.date() and of_day < start.time() and start.hour <= later.hour <= end.hour:
                of_day = later
        if day is None:
            reach = length
            if through:
                reach = (
                    datetime.combine(date.min, _clock_in(through)[0]) - datetime.combine(date.min, of_day)
                ) % timedelta(1)
            first, last = (self.local(edge).date() for edge in self.span)
            days = [first + timedelta(n) for n in range(min((last - first).days, 2) + 1)]
            inside = [one for one in days if on(one) <= self.span[1] and on(one) + reach > self.span[0]]
            if first != last and len(inside) != 1:
                raise InputError(
                    f"the logs run from {first} to {last}, so {moment} needs a date, as in {last} {moment}"
                )
            day = inside[0] if inside else first
        return on(day), on(day) + length

    def local(self, moment: datetime) -> datetime:
        return moment.replace(tzinfo=UTC).astimezone(self.zone)

    def date_in(self, moment: str) -> date | None:
        found = re.match(_DATE, moment, re.IGNORECASE)
        if not found:
            return None
        written, last = found[0].lower(), self.local(self.span[1]).date()
        numbers = [int(number) for number in re.findall(r"\d+", written)]
        if not numbers:
            return last - timedelta(days=written == "yesterday")
        month = next((number for number, name in enumerate(_MONTHS, 1) if name in written), None)
        if month is None:
            return date(*numbers)
        # With no year, it is the logs' own; across New Year, the months after the last are the year before.
        year = last.year - (self.span[0].year < last.year and month > last.month)
        return date(numbers[1] if len(numbers) > 1 else year, month, numbers[0])


def _clock_in(moment: str) -> tuple[time, timedelta]:
    found = re.search(rf"(?<![\d:]){_CLOCK}", moment, re.IGNORECASE)
    if not found:
        return time(), timedelta(days=1)
    written = found[0].lower()
    hour, minute, second = (*map(int, re.findall(r"\d+", written)), 0, 0, 0)[:3]
    if re.search(r"[ap]m", written) and hour <= 12:
        hour = hour % 12 + 12 * ("pm" in written)
    length = timedelta(seconds=60 ** (2 - written.count(":")))
    return time(12 if "noon" in written else hour, minute, second), length
