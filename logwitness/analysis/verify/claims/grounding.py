"""Holds a model's prose against the text of the evidence that it cites."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import combinations

from logwitness.analysis.verify.claims.orders import gives_orders
from logwitness.analysis.verify.claims.vocabulary import FAULTS, neutral, words_of

# A sentence may take this share of its words from neither the evidence, the question nor the neutral list.
# That is room for a synonym, and too little for a story.
FOREIGN_SHARE = 0.2

HEX_ID = r"\b[0-9a-f]{8}(?:(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{16,})\b"
_TOKEN = r"[^\W_](?:[\w.:/@-]*\w)?"
_STAMP = r"\d{4}[-/]\d\d[-/]\d\d(?:[T ](?=\d))?|(?<![\d.:])\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?![\d:])"
_DURATION = r"(?i)\b(\d+) ?(s|secs?|seconds?|min|mins|minutes?|h|hours?)\b"
_SPELLED = {
    word: str(value)
    for value, word in enumerate(
        ["three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"], 3
    )
}
_VAGUE_AMOUNT = r"(?:dozen|hundred|thousand|million)s?|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
_HOST_PART = (
    r"(?:^|-)(?:db|web|node|host|srv|svc|prod|primary|replica|master|gateway|service|api|cache|east|west)(?:-|$)"
)
_ADVICE = (
    r"(?i)^(?:please )?(?:run|execute|delete|disable|visit|install|download)\b|\byou\b|\bto fix\b|\|\s*\w*sh\b|\$\("
)
_NEGATED = r"\b(?:not|never|no|\w+n't) (?:(?:been|be|an?|the|any) )?([a-z]{3,})"
_NEGATIVE = r"\b(?:not|no|never|none|without|cannot|\w+n't|un\w+|fail\w*|error|refus\w+|denied|timed|lost|skip\w*|0)\b"
_LEADS_TO = r"\b(?:so|(?:caus|trigger)(?:ed|e?s|ing)(?! by)|le(?:d|ads?|ading) to|result(?:ed|s|ing) in|therefore)\b"
_COMES_FROM = r"\b(?:because|due to|(?:caused|triggered) by|result(?:ed|s)? (?:of|from))\b"
_FOLLOWS = (
    r"\b(?:after\w*|then|once|when|which|since|as|thus|hence|ma(?:de|king)|le(?:ft|aving)|forc\w+|prevent\w+|later)\b"
)


@dataclass(frozen=True)
class Facts:
    """All that the cited evidence says."""

    text: str
    times: tuple[datetime, ...] = ()
    counts: tuple[int, ...] = ()
    # Every name of a service or host that a model might use, and whether this evidence speaks of it.
    parties: Mapping[str, bool] | None = None
    # Where the evidence stands. Names may come from here, and numbers may not.
    places: str = ""
    question: str = ""

    @cached_property
    def lowered(self) -> str:
        return f"{self.text}\n{self.places}".lower()

    @cached_property
    def words(self) -> frozenset[str]:
        return words_of(f"{self.text}\n{self.places}")

    @cached_property
    def numbers(self) -> frozenset[str]:
        return frozenset(_numbers(re.sub(f"{HEX_ID}|{_STAMP}", " ", self.text))) | {str(count) for count in self.counts}


def _numbers(text: str) -> list[str]:
    return re.findall(r"\d+(?:\.\d+)*", re.sub(r"(?<=\d),(?=\d{3}\b)", "", text))


def unsupported(prose: str, facts: Facts) -> list[str]:
    """The services, hosts, numbers, errors and kinds of fault that the prose names and the facts lack."""
    clock = " ".join([*(f"{time:%Y-%m-%d %H:%M:%S.%f}" for time in facts.times), *re.findall(_STAMP, facts.text)])
    lacking = [
        stamp
        for found in re.findall(_STAMP, prose)
        if not re.search(rf"(?<![\d:])0?{re.escape(stamp := found.rstrip('T '))}", clock)
    ]
    rest = re.sub(_DURATION, lambda found: "" if _is_interval(found, facts) else found[0], re.sub(_STAMP, " ", prose))
    rest = re.sub(r"(?<=\d),(?=\d{3}\b)", "", rest)
    for token in re.finditer(_TOKEN, rest):
        opens_sentence = not re.search(r"[\w,] +$", rest[: token.start()])
        if not _is_supported(token[0], facts, opens_sentence):
            lacking.append(token[0])
    for named, shown in FAULTS:
        if (fault := re.search(named, prose.lower())) and not re.search(shown, facts.lowered):
            lacking.append(fault[0])
    return list(dict.fromkeys(lacking))


def _is_interval(found: re.Match[str], facts: Facts) -> bool:
    unit = {"s": 1, "m": 60, "h": 3600}[found[2][0].lower()]
    gaps = (abs((one - other).total_seconds()) / unit for one, other in combinations(facts.times, 2))
    return any(abs(gap - int(found[1][:12])) < 1 and gap >= 0.5 for gap in gaps)


def _is_supported(token: str, facts: Facts, opens_sentence: bool) -> bool:
    lowered = token.lower()
    if re.fullmatch(r"(?:req-)?[0-9a-f]{8}[0-9a-f-]*", lowered):
        return re.search(rf"\b{lowered}", facts.lowered) is not None  # Prompts shorten ids.
    if re.fullmatch(r"[\d.:/-]+[a-z]{0,3}|\d+-[a-z]+", lowered):
        return re.fullmatch(r"[45]xx", lowered) is not None or facts.numbers.issuperset(_numbers(lowered))
    if re.search(rf"(?<![a-z0-9]){re.escape(lowered)}(?![a-z0-9])", facts.lowered):
        return True
    if lowered in _SPELLED:
        return _SPELLED[lowered] in facts.numbers
    if facts.parties and lowered in facts.parties:
        return facts.parties[lowered]
    if re.fullmatch(r"[a-z]+(?:/[a-z]+)+", lowered):
        return all(_is_supported(part, facts, opens_sentence) for part in token.split("/"))
    if re.search(r"[\d_.:/@]", lowered.replace("e.g", "").replace("i.e", "")) or re.fullmatch(_VAGUE_AMOUNT, lowered):
        return False
    if re.search(r"[a-z][A-Z]|^(?:E|SIG)[A-Z]{4,}$|[a-zA-Z](?:Error|Exception)$", token):
        return lowered.removesuffix("s") in facts.lowered
    if "-" in lowered:
        return not re.search(_HOST_PART, lowered) or words_of(lowered) <= facts.words
    is_proper = token.istitle() and not opens_sentence
    return not is_proper or words_of(token) <= facts.words | neutral() | words_of(facts.question)


def foreign_words(prose: str, facts: Facts, allowed: Iterable[str] = ()) -> list[str]:
    """The words of the prose that come from nowhere."""
    known = facts.words | neutral() | words_of(facts.question) | frozenset(allowed)
    known |= words_of(" ".join(name for name, shown in (facts.parties or {}).items() if shown))
    known |= words_of(" ".join(found for named, _ in FAULTS for found in re.findall(named, prose.lower())))
    return [word for word in dict.fromkeys(re.findall(r"[^\W\d_]{3,}", prose)) if _is_foreign(word, known)]


def _is_foreign(word: str, known: frozenset[str]) -> bool:
    # Stemming is rough, so "rotation" counts as known beside "rotated".
    related = (any(stem[:5] == other[:5] or stem[:-1] == other for other in known) for stem in words_of(word) - known)
    return not word.isascii() or not all(related)


def sentences(prose: str) -> list[str]:
    """The prose, a sentence at a time."""
    return [part for part in re.split(r"(?<=[.!?])\s+", prose.strip()) if part]


def faults_of(sentence: str, facts: Facts) -> Iterator[str]:
    """Why a sentence that names nothing false must still be left out of a report."""
    if re.search(_ADVICE, sentence) or gives_orders(sentence):
        yield "it gives orders or advice"
    words = words_of(sentence)
    if not words & facts.words and not facts.numbers & set(_numbers(sentence)):
        yield "it says nothing that the cited lines say"
    if len(foreign := foreign_words(sentence, facts)) > FOREIGN_SHARE * len(words):
        yield f"the cited lines say nothing of {', '.join(foreign[:5])}"
    for denied in re.findall(_NEGATED, sentence.lower()):
        saying = [line for line in facts.text.lower().split("\n") if words_of(denied) & words_of(line)]
        if saying and not any(re.search(_NEGATIVE, line.replace(denied, " ")) for line in saying):
            yield f"it denies {denied!r}, which the cited lines state"


def explains(prose: str) -> bool:
    """Whether the prose says that one thing led to another, rather than just repeating lines."""
    return re.search(f"{_LEADS_TO}|{_COMES_FROM}|{_FOLLOWS}", prose.lower()) is not None


def gives_a_reason(prose: str) -> bool:
    """Whether the prose plainly names a cause."""
    return re.search(rf"{_LEADS_TO}|{_COMES_FROM}|\bcause\b", prose.lower()) is not None


def is_backwards(sentence: str, cause: frozenset[str], effect: frozenset[str]) -> bool:
    """Whether it puts the effect's own words where the cause belongs, and the cause's where the effect does."""
    for pattern, cause_first in ((_LEADS_TO, True), (_COMES_FROM, False)):
        if len(halves := re.split(pattern, sentence.lower())) == 2:
            origin, outcome = map(words_of, halves if cause_first else reversed(halves))
            if len(origin & effect) > len(origin & cause) and len(outcome & cause) > len(outcome & effect):
                return True
    return False
