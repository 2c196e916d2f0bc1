"""Written incidents: a short script for each, which expands to its log files. docs/corpus.md has the notation."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from random import Random
from typing import cast, get_args
from uuid import UUID

from logwitness.corpus.incident import Incident, Label, Mark

_CLOCK = r"\d\d:\d\d:\d\d(?:\.\d+)?"
_ENTRY = re.compile(
    rf"(?P<side>[=<]?)(?:(?P<at>{_CLOCK})|-|x(?P<times>\d+)"
    rf"|(?P<first>\*|{_CLOCK})(?:-(?P<last>\*|{_CLOCK}))?(?P<pace>[/~])(?P<every>[\d.]+))"
    rf" (?P<mark>{'|'.join(get_args(Mark))})(?: (?P<text>.*))?",
    re.DOTALL,
)
_SLOT = re.compile(r'\{(t|seq|uuid|hex\d+|\d+-\d+|[^{}"|\n]*(?:\|[^{}"|\n]*)+)\}')
_HEALTHY_EARLIER = timedelta(days=1)
_MOST_REPEATS = 3000


@dataclass(frozen=True)
class _Span:
    start: datetime
    end: datetime

    @classmethod
    def parse(cls, text: str) -> "_Span":
        day, first, last = text.split()
        start = datetime.fromisoformat(f"{day}T{first}").replace(tzinfo=UTC)
        return cls(start, cls(start, start + timedelta(days=1)).at(last))

    def at(self, clock: str) -> datetime:
        moment = datetime.combine(self.start, time.fromisoformat(clock), UTC)
        moment += timedelta(days=moment < self.start)
        if moment > self.end + timedelta(seconds=1):
            raise ValueError(f"{clock} is outside the span")
        return moment


def read_written(path: Path) -> Iterator[Incident]:
    """The incidents of one file of scripts."""
    for script in _scripts(path):
        try:
            yield _incident(script)
        except (ValueError, KeyError) as error:
            raise ValueError(f"{path.name}: {script.split()[0]}: {error!s}") from error


def read_events(path: Path) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Each log of these incidents, with the event and text of each line. Only an entry's first line has an event."""
    for name, fields, blocks in map(_parts, _scripts(path)):
        for log, stamp, entries in blocks:
            lines = _lines(entries, _Span.parse(fields["span"]), stamp, False, Random(f"{name}/logs/{log}"))
            yield f"{name}/{log}", [("" if place else _event(entry), text) for entry, place, text in lines]


def _event(entry: re.Match[str]) -> str:
    """Entries that differ only in their numbers are one event."""
    return re.sub(r"(?:\{(?:t|seq|uuid|hex\d+|\d+-\d+)\}|\d)+", "0", (entry["text"] or "").partition("\n")[0])


def _scripts(path: Path) -> list[str]:
    return re.split(r"^=== ", path.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]


def _parts(script: str) -> tuple[str, dict[str, str], list[tuple[str, str, list[re.Match[str]]]]]:
    """A script's name, its fields, and the path, stamp and entries of each log."""
    head, *blocks = re.split(r"^--- (?=\S)", script, flags=re.MULTILINE)
    name, *rows = head.strip().splitlines()
    logs = []
    for block in blocks:
        heading, _, body = block.partition("\n")
        path, _, stamp = heading.partition(" | ")
        logs.append((path, stamp, [_entry(text) for text in re.split(r"\n(?!\|)", body) if text.strip()]))
    return name, dict(row.split(": ", 1) for row in rows), logs


def _incident(script: str) -> Incident:
    name, fields, logs = _parts(script)
    span = _Span.parse(fields.pop("span"))
    files: dict[str, bytes] = {}
    marks: dict[str, dict[Mark, list[int]]] = defaultdict(lambda: defaultdict(list))
    for path, stamp, entries in logs:
        for side in ("logs", "baseline"):
            lines = list(_lines(entries, span, stamp, side == "baseline", Random(f"{name}/{side}/{path}")))
            if lines:
                files[f"{side}/{path}"] = "".join(f"{text}\n" for _, _, text in lines).encode()
            for number, (entry, _, _) in enumerate(lines if side == "logs" else (), 1):
                marks[path][cast(Mark, entry["mark"])].append(number)
    lists = {key: fields.pop(key).split(", ") for key in ("programs", "missing") if key in fields}
    return Incident(Label.model_validate({"name": name, "kind": "written", "marks": marks, **fields, **lists}), files)


def _entry(text: str) -> re.Match[str]:
    if entry := _ENTRY.fullmatch(re.sub(r"\n\| ?", "\n", text)):
        return entry
    raise ValueError(f"cannot read the line {text[:70]!r}")


def _lines(
    entries: list[re.Match[str]], span: _Span, stamp: str, healthy: bool, random: Random
) -> Iterator[tuple[re.Match[str], int, str]]:
    """One side of one file, in the order of time: each line with its entry and its place in that."""
    events: list[tuple[datetime, int, re.Match[str]]] = []
    previous = span.start
    for entry in entries:
        moments = list(_moments(entry, span, previous, healthy, random))
        previous = moments[-1] if moments and not entry["pace"] else previous
        always = entry["side"] == "=" or (entry["first"] == "*" and not entry["side"])
        if always or healthy == (entry["side"] == "<"):
            events += [(moment, turn, entry) for turn, moment in enumerate(moments)]
    for moment, turn, entry in sorted(events, key=lambda event: event[0]):
        when = _stamped(stamp, moment - _HEALTHY_EARLIER * healthy, moment - span.start)
        for place, line in enumerate(_filled(entry["text"] or "", when, turn, random).split("\n")):
            yield entry, place, line


def _moments(
    entry: re.Match[str], span: _Span, previous: datetime, healthy: bool, random: Random
) -> Iterator[datetime]:
    if entry["at"]:
        moment = span.at(entry["at"])
        if "." not in entry["at"]:
            same_second = previous.replace(microsecond=0) == moment
            moment = (previous if same_second else moment) + timedelta(microseconds=random.randrange(1, 60_000))
        yield moment
    elif not entry["pace"]:
        for _ in range(int(entry["times"] or 1)):
            yield (previous := previous + timedelta(microseconds=random.randrange(1, 9_000)))
    else:
        every, routine = timedelta(seconds=float(entry["every"])), entry["first"] == "*"
        moment = span.start + every * random.random() if routine else span.at(entry["first"])
        last = span.end if entry["last"] in (None, "*") or (routine and healthy) else span.at(entry["last"])
        if (last - moment) / every > _MOST_REPEATS:
            raise ValueError(f"more than {_MOST_REPEATS} repeats of {entry['text'][:50]!r}")
        while moment <= last:
            yield moment + timedelta(microseconds=random.randrange(60_000, 120_000))
            moment += every * (random.uniform(0.2, 1.8) if entry["pace"] == "~" else 1)


def _stamped(stamp: str, moment: datetime, elapsed: timedelta) -> str:
    ours = {
        "%3f": f"{moment.microsecond // 1000:03}",
        "%s": str(int(moment.timestamp())),
        "%e": f"{moment.day:2}",
        "%up": f"{elapsed.total_seconds():12.6f}",
    }
    return moment.strftime(re.sub("|".join(ours), lambda code: ours[code[0]], stamp))


def _filled(text: str, when: str, turn: int, random: Random) -> str:
    def fill(match: re.Match[str]) -> str:
        slot = match[1]
        if "|" in slot:
            return random.choice(slot.split("|"))
        if slot.startswith("hex"):
            return "".join(random.choices("0123456789abcdef", k=int(slot[3:])))
        if "-" in slot:
            low, high = slot.split("-")
            return str(random.randint(*sorted((int(low), int(high))))).zfill(len(low))
        return {"t": when, "seq": str(turn + 1), "uuid": str(UUID(int=random.getrandbits(128), version=4))}[slot]

    return _SLOT.sub(fill, text)
