"""What a question is about: the services that it names and the words that describe the trouble."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from logwitness.analysis.wording import content_words, names_in
from logwitness.domain.record import ids_in
from logwitness.sources.catalogue import Catalogue

# Words that ask for a diagnosis without describing the trouble.
_ASKING = content_words(
    "anything something everything wrong went going happen happened happening broke broken break unstable healthy "
    "okay fine problem problems issue issues trouble cause root reason explain diagnose check look tell show find "
    "please today yesterday tonight night morning afternoon evening now still keep keeps log logs work working "
    "fail failed failing failure failures error errors status service setup system need act real really"
)
_TIME_OF_DAY = r"(?<![\d:.])([01]?\d|2[0-3]):([0-5]\d)(?!\d)"
_DOUBTING = (
    r"(?i)(?:^|[.?!,;:] +|\b(?:or|but) )(?:is|are|was|were|did|do|does|has|have|should|shall|must|can|could|"
    r"any(?:thing)?)\b|\b(?:whether|false alarm|harmless|worr(?:y|ied))\b"
)
_WHO_USED = (
    r"(?i)\b(?:what|who|which \w+) (?:is |was |has |had |were )?(?:hold|held|us(?:ing|ed)|fill|consum|eat|ate|hog|leak)"
)
# Folders of the catalogue whose name people use for all the services in them.
_PLATFORMS = ("openstack", "kubernetes")


@dataclass(frozen=True)
class Subject:
    """The services and words of a question."""

    names: tuple[str, ...]
    families: frozenset[str]
    words: frozenset[str]
    statuses: frozenset[int]
    # Hosts, files and other particular things, and among them the ids of requests and resources.
    things: frozenset[str]
    ids: frozenset[str]
    asks_why: bool
    # The times of day that it names, in seconds since midnight.
    times: tuple[int, ...] = ()
    # Whether it asks if anything is wrong at all, and whether it asks what used something up.
    doubts: bool = False
    asks_who_used: bool = False

    @property
    def describes_trouble(self) -> bool:
        """Whether the asker has seen something fail, so that quiet logs only mean that they are the wrong ones."""
        return self.asks_why and not self.doubts and (len(self.words) >= 2 or bool(self.statuses))

    @property
    def focused(self) -> bool:
        """Whether it asks about named services and little else, so that trouble elsewhere is no answer."""
        return bool(self.families) and len(self.words) <= 1 and not self.statuses


def read_subject(question: str, catalogue: Catalogue, services: Iterable[str]) -> Subject:
    """Find in a question the known systems, and the `services` that the logs themselves name."""
    meanings: dict[str, set[str]] = {name: {family} for name, family in catalogue.names.items()}
    for service in catalogue.services.values():
        if service.group in _PLATFORMS:
            meanings.setdefault(service.group, set()).add(service.name)
    for name in services:
        meanings.setdefault(name.lower(), {catalogue.family(name)})
    rest, names, families = question.lower(), [], set[str]()
    for name in sorted(meanings, key=len, reverse=True):
        parts = name.split("-")
        if parts[0] in rest and content_words(name) - _ASKING:
            rest, found = re.subn(rf"(?<![\w-]){'[- ]'.join(map(re.escape, parts))}(?![\w-])", " ", rest)
            if found:
                names.append(name)
                families |= meanings[name]
    statuses = {int(code) for code in re.findall(r"(?<![\w:.-])([45]\d\d)(?:'?s)?\b", question)}
    words = content_words(rest) - _ASKING
    return Subject(
        tuple(names),
        frozenset(families),
        words,
        frozenset(statuses),
        names_in(rest),
        ids_in(question),
        _asks_why(question),
        tuple(3600 * int(hour) + 60 * int(minute) for hour, minute in re.findall(_TIME_OF_DAY, question)),
        bool(re.search(_DOUBTING, question)),
        bool(re.search(_WHO_USED, question)),
    )


def _asks_why(question: str) -> bool:
    """Whether it asks for a cause, rather than for a count, a time or a list."""
    if re.search(r"(?i)\bwhy\b|\bcause|\breason|\bwrong\b|\bwhat (?:broke|happened)", question):
        return True
    asked = re.split(r"(?<=[.!?])\s+", question.strip())[-1]
    return not re.match(
        r"(?i)(?:how (?:many|often|much|long)|when|since when|which|who|where|list|count|show)\b", asked
    )
