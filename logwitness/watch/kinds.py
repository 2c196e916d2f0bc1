"""Says of each shape what kind of message it is, and how alarming."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from logwitness.analysis.roles.alarm import is_alarming, is_severe
from logwitness.analysis.scan.tables import name_of
from logwitness.analysis.scan.templates import group
from logwitness.sources.catalogue import Catalogue, Message, has_phrase
from logwitness.watch.counting import Count

# `fatal` is a fault however often it has been seen, `grave` is one unless healthy logs have it,
# and `doubtful` and `probing` (an attempt to get in) are one only in numbers.
Gravity = Literal["routine", "doubtful", "probing", "grave", "fatal"]

_MOST_REMEMBERED = 20_000
_Shape = tuple[str, str | None, int | None, str, str]


@dataclass(frozen=True)
class Kind:
    """Shapes with one `name` are counted together: a status, a known message, or a template."""

    service: str
    name: str
    gravity: Gravity
    shape: str


class Kinds:
    """A bounded memory of the shapes met so far."""

    def __init__(self, catalogue: Catalogue, ignored: Sequence[str] = ()) -> None:
        self._catalogue, self._ignored = catalogue, ignored
        self._known: dict[_Shape, Kind] = {}
        self._healthy: dict[str, str] = {}

    def of_healthy(self, counts: Sequence[Count]) -> list[Kind]:
        """The kinds in a baseline. A later shape that differs from one of these only in a name is of its kind."""
        kinds = self.of(counts)
        self._healthy = {c.pattern: k.name for c, k in zip(counts, kinds, strict=True) if k.gravity != "routine"}
        return kinds

    def of(self, counts: Sequence[Count]) -> list[Kind]:
        """The kind of each count."""
        if len(self._known) > _MOST_REMEMBERED:
            self._known.clear()
        if new := [count for count in counts if count[:5] not in self._known]:
            self._learn(new)
        return [self._known[count[:5]] for count in counts]

    def _learn(self, counts: Sequence[Count]) -> None:
        entries = self._catalogue.recognise([c.example for c in counts], [c.service for c in counts])
        gravities = [self._gravity(count, entry) for count, entry in zip(counts, entries, strict=True)]
        unnamed = [
            count.pattern
            for count, entry, gravity in zip(counts, entries, gravities, strict=True)
            if gravity != "routine" and not entry and not count.status
        ]
        patterns = [*self._healthy, *unnamed] if unnamed else []
        templates = dict(zip(patterns, group(patterns) if patterns else (), strict=True))
        familiar = {templates[pattern]: name for pattern, name in self._healthy.items() if pattern in templates}
        for count, entry, gravity in zip(counts, entries, gravities, strict=True):
            if gravity == "routine":
                name = ""
            elif entry or count.status:
                name = entry.id if entry else f"status {count.status}"
            else:
                name = familiar.get(templates[count.pattern], templates[count.pattern])
            self._known[count[:5]] = Kind(count.service, name, gravity, name_of(count.pattern, count.site))

    def _gravity(self, count: Count, entry: Message | None) -> Gravity:
        role = entry.role if entry and not entry.after else None
        if any(has_phrase(count.example.lower(), phrase) for phrase in self._ignored):
            return "routine"
        if entry and entry.fault_class == "intrusion" and role in ("failure", "harmless"):
            return "probing"
        if role in ("harmless", "recovery"):
            return "routine"
        if role == "cause":
            return "fatal"
        if not count.status and (role == "failure" or is_severe(count.level, None, count.example)):
            return "grave"
        alarming = count.level != "debug" and is_alarming(count.level, count.status, count.example)
        return "doubtful" if alarming or (role == "symptom" and not count.status) else "routine"
