"""What connects two candidates: their order, a shared id or name, or one service calling the other."""

from typing import NamedTuple

from logwitness.analysis.detect.candidate import Candidate
from logwitness.analysis.detect.differences import Comparison
from logwitness.analysis.text import content_words
from logwitness.sources.catalogue import Catalogue

# Clocks of different programs, and stamps cut to the second, put cause and effect this far out of order.
CLOCK_SLACK = 2.0
# A word in this share of the kinds of message (the host's own name, a project's id) counts for half.
_HALF_TELLING = 0.12
_GENERIC = content_words("error fail exception request server client service unable connection")


class Link(NamedTuple):
    """How one candidate stands to another that it may have led to."""

    # Seconds, or in one file with no times lines, from the first to the second. None if they have no common order.
    delay: float | None
    ids: frozenset[str]
    # The most telling name that both have, and how telling it is, from 0 to 1.
    name: str
    name_weight: float
    # The same for their words, summed.
    words: float
    same_service: bool
    # The second reports that the first one's service failed, or names it.
    is_blamed: bool
    # The first names the second one's service.
    names_it: bool
    is_supplier: bool

    @property
    def precedes(self) -> bool:
        return self.delay is None or self.delay >= -CLOCK_SLACK

    @property
    def is_specific(self) -> bool:
        """Whether it rests on what the lines say, and not only on when and where they were logged."""
        return bool(self.ids) or self.name_weight >= 0.5 or self.is_blamed or self.names_it or self.words >= 2


class Links:
    """Finds links, knowing which names and words are too common in these logs to mean anything."""

    def __init__(self, comparison: Comparison, catalogue: Catalogue) -> None:
        self._runs, self._catalogue = comparison.runs, catalogue
        self._weights = {
            token: 1 / (1 + (share / _HALF_TELLING) ** 2) for token, share in comparison.commonness.items()
        }
        self._found: dict[tuple[Candidate, Candidate], Link] = {}
        self._upstream: dict[str, set[str]] = {}
        self._names: dict[str, frozenset[str]] = {}

    def between(self, cause: Candidate, effect: Candidate) -> Link:
        if (cause, effect) not in self._found:
            weight, name = max(((self.weight(name), name) for name in cause.names & effect.names), default=(0.0, ""))
            apart = cause.family != effect.family
            blamed = effect.blames in self._catalogue.roles(cause.family) or self.mentions(effect, cause)
            self._found[cause, effect] = Link(
                delay=self.delay(cause, effect),
                ids=cause.ids & effect.ids,
                name=name,
                name_weight=weight,
                words=sum(map(self.weight, sorted(cause.words & effect.words - _GENERIC))),
                same_service=not apart,
                is_blamed=apart and blamed,
                names_it=apart and self.mentions(cause, effect),
                is_supplier=self.is_upstream(cause.family, effect.family),
            )
        return self._found[cause, effect]

    def delay(self, first: Candidate, second: Candidate) -> float | None:
        """How long after the first the second began. A run's steps take as long as they take, so there lines count."""
        one, other = first.record, second.record
        lines = other.line - one.line if one and other and one.file == other.file else None
        if first.time and second.time and not (one and lines is not None and one.file in self._runs):
            return (second.time - first.time).total_seconds() or (lines or 0) * 1e-6
        return lines

    def weight(self, token: str) -> float:
        """From 0 to 1: how much it says that two lines share this word or name."""
        return self._weights.get(token, 1.0)

    def mentions(self, line: Candidate, other: Candidate) -> bool:
        """Whether a line names the other one's service."""
        if other.service not in self._names:
            known = self._catalogue.services.get(other.family)
            names = other.service.lower(), other.family.lower(), *(known.aliases if known else ())
            self._names[other.service] = frozenset(names)
        return not self._names[other.service].isdisjoint(line.tokens)

    def is_upstream(self, supplier: str, client: str) -> bool:
        """Whether `client` relies on `supplier`, as the catalogue says."""
        if client not in self._upstream:
            self._upstream[client] = self._catalogue.upstream(client)
        return supplier in self._upstream[client]
