"""What is known about systems: their services, well-known messages and expected events, loaded from TOML."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

import tomli
from pydantic import ValidationError

from logwitness.errors import InputError
from logwitness.sources.catalogue.compiled import compiled
from logwitness.sources.catalogue.entries import Document, Expectation, Layer, Message, Service

__all__ = ["Catalogue", "Expectation", "Message", "has_phrase", "load_catalogue"]

# Up to this many characters, looking for each keyword in turn is quicker than building an automaton of them all.
_SHORT_TEXT = 4000


def has_phrase(text: str, phrase: str) -> bool:
    """Whether lower-case `text` holds the pieces of `phrase` in order, where `*` stands for anything."""
    at = 0
    for piece in phrase.split("*"):
        at = text.find(piece, at)
        if at < 0:
            return False
        at += len(piece)
    return True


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

    @cached_property
    def _clues(self) -> tuple[re.Pattern[str], dict[str, str]]:
        owners = {clue: service.name for service in self.services.values() for clue in service.clues}
        # A port must be whole: :6443 is not in :64430.
        whole = (re.escape(clue) + (r"(?!\d)" if clue[-1].isdigit() else "") for clue in owners)
        return re.compile("|".join(whole) or "(?!)"), owners

    def pointed_at(self, text: str) -> list[str]:
        """The services whose clues are in a lower-case text, in its order."""
        pattern, owners = self._clues
        return [owners[clue] for clue in pattern.findall(text)]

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
        keywords, joined = list(self._by_keyword), "\n".join(lowered)
        if len(joined) <= _SHORT_TEXT:
            keywords = [keyword for keyword in keywords if keyword in joined]
        if not keywords:
            return [None] * len(texts)
        hits = pl.Series(lowered, dtype=pl.String).str.extract_many(keywords, overlapping=True)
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
    folder = Path(__file__).parent
    systems = sorted(folder.glob("*/*.toml"))
    sources = [*systems, *sorted(folder.glob("*.py"))]
    return compiled(folder / "__pycache__/catalogue.pickle", sources, lambda: _joined([*map(_read, systems)]))


def _joined(parts: Sequence[Catalogue]) -> Catalogue:
    return Catalogue(
        {name: service for part in parts for name, service in part.services.items()},
        [message for part in parts for message in part.messages],
        [expectation for part in parts for expectation in part.expectations],
    )


def _read(path: Path) -> Catalogue:
    group = path.parent.name if path.parent.parent == Path(__file__).parent else ""
    try:
        written = tomli.loads(path.read_text(encoding="utf-8-sig"))
        for table in (table for kind in ("service", "message") if group for table in written.get(kind, ())):
            table["group"] = group
        document = Document.model_validate(written)
    except ValidationError as error:
        first = error.errors()[0]
        place = " ".join(str(part + 1 if isinstance(part, int) else part) for part in first["loc"])
        hint = "; write each table with two brackets, as in [[message]]" * (first["type"] == "tuple_type")
        raise InputError(f"{path}: {place}: {first['msg']}{hint}") from error
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {error}") from error
    return Catalogue({one.name: one for one in document.service}, [*document.message], [*document.sequence])
