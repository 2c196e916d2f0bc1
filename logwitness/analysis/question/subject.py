"""What a question is about: the services, words and time that it names, and what kind of answer it wants."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta

from logwitness.analysis.question.forms import asks_why
from logwitness.analysis.text import content_words, names_in
from logwitness.domain.record import ids_in
from logwitness.sources.catalogue import Catalogue

# Words that ask for a diagnosis without describing the trouble.
_ASKING = content_words(
    "anything something everything wrong went going happen broke unstable healthy okay fine problem issue trouble "
    "cause root reason explain diagnose check look tell show find please today yesterday tonight night morning "
    "afternoon evening now still keep log work fail error status service setup system need act real really start ish"
)
_CLOCK = re.compile(
    r"(?<![\w:./-])(?P<hour>[01]?\d|2[0-3])(?:[:h](?P<minute>[0-5]\d)(?::[0-5]\d)?(?:\.\d+)?z?)?"
    r" ?(?P<half>[ap]m\b|-?ish\b|o'?clock)?(?![\d%]|[.:/-]\d)|\b(?P<word>noon|midday|midnight)\b"
)
_HALF_DAY = timedelta(hours=12)
# The asker has seen something fail, and says so.
_FAILING = (
    r"\b(?:down|dead|died|broke|broken|stuck|hang\w*|hung|froz\w+|slow\w*|crash\w*|stopp\w+|lost|losing|missing|empty|stale"
    r"|red|outage|fail(?:s|ed|ing)?|tim(?:es?|ed|ing) ?outs?|unreachable|unavailable|rejected|refus\w+|nobody|never"
    r"|no longer|(?:can|could|wo|is|are|does|do|did|has|have) ?n[o'’]?t|[45]\d\d(?:'?s|ing)?)\b"
)
# The asker has seen something alarming, and asks whether it matters.
_WORRIED = (
    r"\b(?:false alarm|harmless|benign|worr\w+|concern\w*|normal|expected|safe|noise|scary|ignore|real|matter|serious"
    r"|(?:a|any) problem|(?:any|some)thing (?:\w+ )?(?:wrong|broken)"
    r"|(?:all|everything|we|it|that|this) (?:ok\w*|fine|good|right)"
    r"|(?:need|have) to (?:act|do)|(?:should|can|do) (?:i|we)|sanity|(?:are|were|did) we|did (?:any|some)\w+"
    r"|(?:is|did) [\w ]+ (?:ok\w*|fine))\b|\bproblem\?"
)
# Folders of the catalogue whose name people use for all the services in them.
_PLATFORMS = ("openstack", "kubernetes")


@dataclass(frozen=True)
class Subject:
    """The services, words and times of a question."""

    names: tuple[str, ...]
    families: frozenset[str]
    words: frozenset[str]
    statuses: frozenset[int]
    # Hosts, files and other particular things, and among them the ids of requests and resources.
    things: frozenset[str]
    ids: frozenset[str]
    # Whether it asks for a cause, rather than for a count, a time or a list.
    asks_why: bool
    # Each time of day that it names, with every way to read it: "3:15" may be in the morning or the afternoon.
    times: tuple[tuple[timedelta, ...], ...]
    # Whether it says that the trouble has gone on since then.
    is_ongoing: bool
    # Whether it asks if what was seen is harmless, or else says that something has failed.
    is_worried: bool
    describes_trouble: bool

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
    lowered = question.lower().strip()
    rest, names, families = lowered, [], set[str]()
    for name in sorted(meanings, key=len, reverse=True):
        parts = name.split("-")
        if parts[0] in rest and content_words(name) - _ASKING:
            rest, found = re.subn(rf"(?<![\w-]){'[- ]'.join(map(re.escape, parts))}(?![\w-])", " ", rest)
            if found:
                names.append(name)
                families |= meanings[name]
    is_worried = bool(re.search(_WORRIED, lowered))
    return Subject(
        names=tuple(names),
        families=frozenset(families),
        words=content_words(rest) - _ASKING,
        statuses=frozenset(int(code) for code in re.findall(r"(?<![\w:.-])([45]\d\d)(?:'?s|ing)?\b", lowered)),
        things=names_in(rest),
        ids=ids_in(question),
        asks_why=asks_why(question),
        times=tuple(filter(None, map(_readings, _CLOCK.finditer(re.sub(r"(?<=\d)t(?=\d\d:)", " ", lowered))))),
        is_ongoing=bool(re.search(r"\b(?:since|from|after|start\w*|began)\b", lowered)),
        is_worried=is_worried and len(content_words(lowered) - _ASKING) >= 2,
        describes_trouble=not is_worried and bool(re.search(_FAILING, lowered)),
    )


def _readings(clock: re.Match[str]) -> tuple[timedelta, ...]:
    if clock["word"]:
        return (timedelta() if clock["word"] == "midnight" else _HALF_DAY,)
    if not clock["minute"] and not clock["half"]:
        return ()
    time = timedelta(hours=int(clock["hour"]), minutes=int(clock["minute"] or 0))
    if clock["half"] in ("am", "pm") and time < _HALF_DAY + timedelta(hours=1):
        return (time % _HALF_DAY + _HALF_DAY * (clock["half"] == "pm"),)
    return (time,) if clock["hour"].startswith("0") or time > _HALF_DAY else (time, time + _HALF_DAY)
