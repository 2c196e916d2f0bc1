"""What connects two signals: a shared id, a shared name, a dependency, or only time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from logwitness.analysis.signals import Signal
from logwitness.sources.catalogue import Catalogue

# Clocks of different programs, and stamps cut to the second, put cause and effect this far out of order.
CLOCK_SLACK = 2.0
# Within one service, what follows this closely is usually the same failure on its way up the stack.
SAME_FAILURE = 60.0
# A name in more than this share of the routine messages (the host's own, a project id) connects nothing.
COMMON_NAME_SHARE = 0.15
# From this strength on, a tie rests on something that the lines say, and not only on when and where they were logged.
SPECIFIC = 0.8
# These report on every program of a host, so a line of theirs is not about whoever blames them.
_HOST_VOICES = ("kernel", "systemd")
_GENERIC = frozenset({"error", "fail", "failur", "exception", "request", "server", "client", "servic", "unabl"})


@dataclass(frozen=True)
class Tie:
    """How strongly one signal leads to another, from 0 to 1, and why."""

    strength: float
    reason: str


class Ties:
    """Finds ties, knowing which names and words are too common in these logs to mean anything."""

    def __init__(self, catalogue: Catalogue, routine: Sequence[tuple[frozenset[str], frozenset[str]]]) -> None:
        self._catalogue = catalogue
        seen = Counter(token for names, words in routine for token in names | words)
        self._common = {token for token, count in seen.items() if count > max(2, COMMON_NAME_SHARE * len(routine))}
        self._upstream: dict[str, set[str]] = {}

    def between(self, cause: Signal, effect: Signal) -> Tie:
        """The strongest reason to think that `cause` led to `effect`, leaving their order aside."""
        if ids := cause.ids & effect.ids:
            return Tie(1.0, f"same id {min(ids)}")
        if cause.family not in _HOST_VOICES and {effect.blames, effect.reports} & self._catalogue.roles(cause.family):
            return Tie(1.0, f"{effect.service} reports that {cause.family} failed")
        if cause.known and cause.known is effect.known and cause.part == "cause":
            return Tie(0.8, "the same fault")
        if effect.blames and effect.blames == cause.reports:
            return Tie(0.8, f"both fail on {effect.blames}")
        # A proxy's 502, or any report of another's failure, owes little to what else its service logged.
        relayed = effect.part == "symptom" and (effect.blames or self._catalogue.layer(effect.family) == "proxy")
        if relayed and cause.family == effect.family and cause.part not in ("cause", "bug", "change"):
            return Tie(0.15 + min(2, len(self._shared(cause, effect))) / 20, "same service")
        if names := (cause.names & effect.names) - self._common:
            return Tie(0.8, f"both name {max(sorted(names), key=len)}")
        if self._mentions(cause, effect.family) and cause.family != effect.family:
            return Tie(0.8, f"it names {effect.family}")
        if effect.blames == cause.family:
            return Tie(0.7, f"{effect.service} reports that {cause.family} failed")
        if effect.blames and self._mentions(cause, effect.blames):
            return Tie(0.8, f"{effect.service} reports that {effect.blames} failed")
        if self._mentions(effect, cause.family) and cause.family != effect.family:
            return Tie(0.7, f"{effect.service} names {cause.family}")
        words = min(3, len(self._shared(cause, effect))) / 10
        if cause.part == "cause" and cause.known and cause.known.fault_class == "intrusion":
            return Tie(0.7, "it follows the attack")
        if cause.family == effect.family:
            return Tie(0.4 + words, "same service")
        if self.is_upstream(cause.family, effect.family):
            return Tie(0.4 + words, f"{effect.family} depends on {cause.family}")
        if self._catalogue.layer(cause.family) == "host" != self._catalogue.layer(effect.family):
            return Tie(0.25 + words, "it runs on that host")
        return Tie(0.1 + words, "close in time")

    def is_host(self, family: str) -> bool:
        """Whether a service is part of the machine itself, on which everything else there relies."""
        return self._catalogue.layer(family) == "host"

    def share_words(self, one: Signal, other: Signal) -> bool:
        """Whether two signals speak of the same thing, in a word or a name that is not everywhere in these logs."""
        return bool(self._shared(one, other) or (one.names & other.names) - self._common)

    def _shared(self, one: Signal, other: Signal) -> frozenset[str]:
        return (one.words & other.words) - self._common - _GENERIC

    def is_upstream(self, supplier: str, client: str) -> bool:
        """Whether `client` relies on `supplier`: as the catalogue says, or as their layers do."""
        if client not in self._upstream:
            self._upstream[client] = self._catalogue.upstream(client)
        if supplier in self._upstream[client]:
            return True
        below, above = self._catalogue.layer(supplier), self._catalogue.layer(client)
        return (above == "proxy" and below in ("app", "api")) or (above == "app" and below in ("database", "queue"))

    def _mentions(self, signal: Signal, family: str) -> bool:
        known = self._catalogue.services.get(family)
        names = {family.lower(), *(known.aliases if known else ())}
        return bool(names & signal.tokens)


def seconds_between(earlier: Signal, later: Signal) -> float | None:
    """How long after the first signal the second began; None if either has no time."""
    return (later.time - earlier.time).total_seconds() if earlier.time and later.time else None


def may_precede(cause: Signal, effect: Signal) -> bool:
    """Whether the order in time allows `cause` to have led to `effect`."""
    if cause.record and effect.record and cause.record.file == effect.record.file and not (cause.time and effect.time):
        return cause.record.line <= effect.record.line
    delay = seconds_between(cause, effect)
    return delay is None or delay >= -CLOCK_SLACK


def is_before(earlier: Signal, later: Signal) -> bool:
    """Whether it came first, by the clock or else by its place in the logs."""
    delay = seconds_between(earlier, later)
    if not may_precede(earlier, later) or (delay is not None and delay < 0):
        return False
    if not delay and earlier.record and later.record:
        return (earlier.record.file, earlier.record.line) <= (later.record.file, later.record.line)
    return True
