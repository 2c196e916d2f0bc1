"""What is known about systems: their services, well-known messages and expected events, loaded from TOML."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args

import tomli

from logwitness.domain.report import FaultClass
from logwitness.errors import InputError

Role = Literal["cause", "failure", "symptom", "harmless", "change", "recovery"]
Layer = Literal["host", "network", "storage", "database", "queue", "platform", "compute", "api", "proxy", "app"]


def has_phrase(text: str, phrase: str) -> bool:
    """Whether lower-case `text` holds the pieces of `phrase` in order, where `*` stands for anything."""
    at = 0
    for piece in phrase.split("*"):
        at = text.find(piece, at)
        if at < 0:
            return False
        at += len(piece)
    return True


@dataclass(frozen=True)
class Service:
    """A program, what it relies on, and how to collect its logs."""

    name: str
    aliases: tuple[str, ...] = ()
    layer: Layer = "app"
    depends_on: tuple[str, ...] = ()
    provides: tuple[str, ...] = ()
    clues: tuple[str, ...] = ()
    collect: str | None = None
    group: str = ""


@dataclass(frozen=True)
class Message:
    """A well-known message and what it means."""

    id: str
    match: tuple[str, ...]
    role: Role
    explain: str
    unless: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    fault_class: FaultClass | None = None
    points_to: str | None = None
    needs: str | None = None
    next: str | None = None
    after: tuple[str, ...] = ()
    system: str | None = None
    group: str = ""


@dataclass(frozen=True)
class Expectation:
    """Once `start` is logged, one of `finish` should follow within some seconds."""

    name: str
    service: str
    start: tuple[str, ...]
    finish: tuple[str, ...]
    within: float = 300
    explain: str = ""
    group: str = ""


@dataclass
class Catalogue:
    """All known systems. A later definition of a service replaces an earlier one."""

    services: dict[str, Service] = field(default_factory=dict)
    messages: list[Message] = field(default_factory=list)
    expectations: list[Expectation] = field(default_factory=list)

    @cached_property
    def names(self) -> dict[str, str]:
        """Every name and alias, with the service that it stands for."""
        aliases = {alias: service.name for service in self.services.values() for alias in service.aliases}
        return aliases | {name: name for name in self.services}

    @cached_property
    def _by_keyword(self) -> dict[str, list[tuple[str, Message]]]:
        index: dict[str, list[tuple[str, Message]]] = {}
        for message in self.messages:
            for phrase in message.match:
                index.setdefault(max(phrase.split("*"), key=len), []).append((phrase, message))
        return index

    def family(self, service: str) -> str:
        """The known service that a log's name belongs to (`nova` for `nova-compute`), or else the name itself."""
        name = service.lower().removesuffix(".service")
        for end in range(len(name), 0, -1):
            if (end == len(name) or not name[end].isalpha()) and name[:end] in self.names:
                return self.names[name[:end]]
        return service

    def recognise(self, texts: Sequence[str], services: Sequence[str]) -> list[Message | None]:
        """The entry that knows each text best: the one that matches with the most literal text."""
        import polars as pl

        lowered = [text.lower() for text in texts]
        hits = pl.Series(lowered, dtype=pl.String).str.extract_many(list(self._by_keyword), overlapping=True)
        return [self._best(*found) for found in zip(lowered, services, hits.to_list(), strict=True)]

    def _best(self, text: str, service: str, keywords: list[str]) -> Message | None:
        matches = [
            (len(phrase) - phrase.count("*"), message)
            for keyword in dict.fromkeys(keywords)
            for phrase, message in self._by_keyword[keyword]
            if has_phrase(text, phrase)
            and (not message.only or self.family(service) in message.only)
            and not any(has_phrase(text, other) for other in message.unless)
        ]
        if not matches:
            return None
        best = max(matches, key=lambda match: match[0])[1]
        # A long symptom often carries a short reason: "probe failed: ... too many open files".
        reasons = [match for match in matches if match[1].role == "cause"] if best.role == "symptom" else []
        return max(reasons, key=lambda match: match[0])[1] if reasons else best

    def roles(self, family: str) -> set[str]:
        """A service's name, and the names of what it stands in for: CoreDNS is `dns` too."""
        known = self.services.get(family)
        return {family, *(known.provides if known else ())}

    def upstream(self, service: str) -> set[str]:
        """Everything that a service relies on, directly or not."""
        found: set[str] = set()
        waiting = [self.family(service)]
        while waiting:
            if known := self.services.get(waiting.pop()):
                waiting += set(known.depends_on) - found
                found.update(known.depends_on)
        return found

    def layer(self, service: str) -> Layer:
        """Where a service sits, from the host up to applications."""
        known = self.services.get(self.family(service))
        return known.layer if known else "app"


def load_catalogue(definitions: Iterable[Path] = ()) -> Catalogue:
    """The built-in systems, with a user's own files on top."""
    catalogue = _built_in()
    for path in definitions:
        own = _read(path)
        catalogue = Catalogue(
            catalogue.services | own.services,
            own.messages + catalogue.messages,
            own.expectations + catalogue.expectations,
        )
    return catalogue


@cache
def _built_in() -> Catalogue:
    parts = [_read(path) for path in sorted(Path(__file__).parent.glob("*/*.toml"))]
    return Catalogue(
        {name: service for part in parts for name, service in part.services.items()},
        [message for part in parts for message in part.messages],
        [expectation for part in parts for expectation in part.expectations],
    )


def _read(path: Path) -> Catalogue:
    try:
        document = tomli.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {error}") from error
    if unknown := set(document) - {"system", "service", "message", "sequence", "format"}:
        raise InputError(f"{path}: unknown key {min(unknown)!r}; use system, service, message, sequence or format")
    group = path.parent.name if path.parent.parent == Path(__file__).parent else ""
    system = str(document.get("system", "")).lower() or None
    try:
        return Catalogue(
            {entry.name: entry for entry in _entries(Service, document.get("service", []), group)},
            [replace(entry, system=system) for entry in _entries(Message, document.get("message", []), group)],
            _entries(Expectation, document.get("sequence", []), group),
        )
    except (TypeError, ValueError) as error:
        raise InputError(f"{path}: {str(error).replace('.__init__()', ' table')}") from error


_Entry = TypeVar("_Entry", Service, Message, Expectation)
_LISTS = frozenset(
    {"aliases", "depends_on", "provides", "clues", "match", "unless", "only", "after", "start", "finish"}
)
_CHOICES = {"role": get_args(Role), "layer": get_args(Layer), "class": get_args(FaultClass)}
_NAMES = frozenset({"name", "service", "points_to", *_CHOICES})


def _entries(kind: type[_Entry], tables: object, group: str) -> list[_Entry]:
    if not isinstance(tables, list):
        raise TypeError("write each table with two brackets, as in [[message]]")
    return [
        kind(group=group, **{"fault_class" if key == "class" else key: _value(key, table[key]) for key in table})
        for table in tables
    ]


def _value(key: str, value: Any) -> Any:
    if key in _LISTS:
        items = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str) and item.strip("* ") for item in items):
            raise ValueError(f"{key} must be a list of texts that are not empty")
        return tuple(item.lower() for item in items)
    if not isinstance(value, int | float if key == "within" else str):
        raise TypeError(f"{key} must be {'a number of seconds' if key == 'within' else 'text'}, not {value!r}")
    if key in _NAMES:
        value = str(value).lower()
    if key in _CHOICES and value not in _CHOICES[key]:
        raise ValueError(f"{key} must be one of {', '.join(_CHOICES[key])}, not {value!r}")
    return value
