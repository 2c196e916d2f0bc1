"""Turns the words of a question into what a record must be or say."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from logwitness.analysis.question.vocabulary import Event, Term, vocabulary
from logwitness.analysis.text import forms
from logwitness.domain.evidence import Level

_LEVELS: dict[str, tuple[Level, ...]] = {
    r"errors?|err|errored": ("error", "critical"),
    r"warnings?|warns?": ("warning",),
    r"(?:criticals?|fatals?|crit)(?: errors?)?": ("critical",),
    r"info|informational": ("info",),
    r"debug": ("debug",),
}
_CODE = r"[1-5](?:\d\d|xx)(?:'?s)?"
_STATUSES = (
    rf"(?:(?:an? )?(?:http|(?:http )?(?:status|response)(?: codes?)?|error code)[ =])?(?P<codes>{_CODE}(?:(?:,? (?:or|and) |, ?|/){_CODE})*)"  # noqa: E501
    r"(?: (?:errors?|responses?|status(?:es| codes?)?|codes?|replies))*"
)
_STATUS_NAMES = {
    "bad gateways?": "502",
    "gateway time-?outs?": "504",
    "internal server errors?": "500",
    "(?:http )?server errors?": "5xx",
    "(?:http )?client errors?": "4xx",
}
_REQUESTS = r"(?:(?:http|api|web) )?(?:requests?|responses?)(?: (?:were |was )?(?:served|handled|answered))?|api calls?"
_LABELS = "user|username|account|host|node|pod|instance|vm|server|ip|address|endpoint|path|url|request|service|unit"


class NotUnderstoodError(ValueError):
    """The question says something that would be lost if it were answered by counting."""


@dataclass
class Conditions:
    """All must hold."""

    event: Event | None = None
    statuses: list[str] = field(default_factory=list)
    """Codes such as 502 and 5xx, any of which will do."""
    requests: bool = False
    levels: list[Level] = field(default_factory=list)
    services: list[str] = field(default_factory=list)
    own_lines: bool = False
    """Whether the services must have written the record, and not merely be named in it."""
    files: list[str] = field(default_factory=list)
    terms: list[Term] = field(default_factory=list)
    phrases: list[str] = field(default_factory=list)
    words: list[str] = field(default_factory=list)

    @property
    def says(self) -> bool:
        """Whether the records are told by their wording."""
        return bool(self.event or self.terms or self.phrases)

    def __bool__(self) -> bool:
        return any(vars(self).values())


class _Reader:
    """Takes the parts that it knows out of a text, until only plain words are left."""

    def __init__(self, text: str) -> None:
        self.text = f" {' '.join(text.split())} "

    def find(self, pattern: str) -> re.Match[str] | None:
        return re.search(rf"(?i)(?<![\w./:=-])(?:{pattern})(?![\w/=-]|[.:]\w)", self.text)

    def take(self, pattern: str) -> re.Match[str] | None:
        if found := self.find(pattern):
            self.text = f"{self.text[: found.start()]}§{self.text[found.end() :]}"
        return found

    def word_before(self, found: re.Match[str]) -> str:
        return "".join(self.text[: found.start()].lower().split()[-1:])


def read_conditions(
    text: str, quoted: Collection[str], services: Collection[str], files: Collection[str], *, http: bool
) -> Conditions:
    """`services` are the names that can stand for one, and `http` is whether any record has a status."""
    reader, found = _Reader(text), Conditions(phrases=list(quoted))
    for name in sorted(files, key=len, reverse=True):
        if reader.take(rf"(?:in|from|does|did|of) (?:the )?{re.escape(name)}"):
            found.files.append(name)
    if http:
        _take_statuses(reader, found)
    _take_event(reader, found)
    _take_named(reader, found)
    if found.event and reader.take(r"(?:over |via |by |through )?ssh") and "ssh" in services:
        found.services.append("ssh")
    _take_levels(reader, found)
    _take_services(reader, found, services)
    for term in vocabulary().terms.values():
        while reader.take(term.asked):
            found.terms.append(term)
    _take_rest(reader, found)
    _take_outcome(found)
    return found


def _take_statuses(reader: _Reader, found: Conditions) -> None:
    for name, code in _STATUS_NAMES.items():
        if reader.take(rf"(?:{code} )?{name}(?: errors?)?"):
            found.statuses.append(code)
    requests = reader.take(_REQUESTS) if not reader.find(r"request \S*[\d-]\S*") else None
    if match := reader.find(_STATUSES):
        # In "order 404" and "port 443" the number is a name.
        bare = match[0].isdigit()
        if not bare or reader.word_before(match) in {*vocabulary().filler, "", "§", "fail", "failed", "failing"}:
            reader.take(_STATUSES)
            found.statuses += re.findall(r"\d(?:\d\d|xx)", match["codes"].lower())
    found.requests = bool(requests)


def _take_event(reader: _Reader, found: Conditions) -> None:
    for event in vocabulary().events:
        if all(reader.find(pattern) for pattern in event.asked):
            for pattern in event.asked:
                reader.take(pattern)
            found.event = event
            return


def _take_named(reader: _Reader, found: Conditions) -> None:
    """In "user postgres" and "logins as test", the word is a name, whatever else it may mean."""
    label = r"(?:user|username|account|as|for|against)" if found.event else r"(?:user|username|account)"
    while match := reader.find(rf"(?:(?:as|for|against) (?:the )?(?=user|account))?{label} (?P<name>[\w.@-]+)"):
        name = match["name"]
        if name.lower() in vocabulary().filler | vocabulary().unsupported or re.search(r"(?:ed|ing|ns)$", name):
            break
        reader.take(re.escape(match[0]))
        found.words.append(name)


def _take_levels(reader: _Reader, found: Conditions) -> None:
    names = "|".join(sorted(_LEVELS, key=len, reverse=True))
    if match := reader.take(rf"(?:{names})(?:(?:,? (?:or|and) |, |/)(?:{names}))*(?:-level)?"):
        for part in re.split(r",? (?:or|and) |, |/", match[0].lower().removesuffix("-level")):
            found.levels += next(levels for name, levels in _LEVELS.items() if re.fullmatch(name, part))


def _take_services(reader: _Reader, found: Conditions, services: Collection[str]) -> None:
    plain = vocabulary().filler | vocabulary().unsupported
    for name in sorted(services, key=len, reverse=True):
        if name in plain or name.split("-")[0] not in reader.text.lower():
            continue
        spelt = "[- ]".join(map(re.escape, name.split("-")))
        pattern = rf"(?P<before>(?:in|from) (?:the )?)?{spelt}(?:\.service| service| daemon)?(?:'s)?(?P<after> log\w*)?"
        if match := reader.take(pattern):
            found.services.append(name)
            found.own_lines |= bool(match["before"] or match["after"])


def _take_rest(reader: _Reader, found: Conditions) -> None:
    known = vocabulary()
    while match := reader.take(r"(?!(?:%s) )[a-z]+ #?\d\d?" % "|".join(known.filler | known.unsupported)):  # noqa: UP031
        found.words.append(match[0].replace("#", ""))
    reader.text = re.sub(rf"(?i)\b(?:{_LABELS}) (?=\S*[\d/.-])", " ", reader.text)
    for token in re.findall(r"[^\s§,()]+", reader.text):
        token = token.removesuffix("'s").removeprefix("#").rstrip(":")
        word = token.lower()
        if word in known.unsupported or re.fullmatch(r"\d\d?(?:[:./]\d\d?)*(?:st|nd|rd|th|[ap]m)?|\W+", word):
            raise NotUnderstoodError(token)
        if word in known.filler or not word:
            continue
        if re.fullmatch(r"[A-Z]+[a-z]*[A-Z][A-Za-z]*[a-z]|[A-Z]{3,}", token) and not reader.text.isupper():
            # NullPointerExceptions, OOMKilled, POSTs: names, which may stand inside longer ones.
            name = re.sub(r"(?<=[A-Z]|(?<=ion|ror|out|Off)|(?<=ost))s$", "", token)
            (found.words if name.isupper() else found.phrases).append(name)
        elif word.isascii() and word.isalpha():
            found.terms.append(Term(word, word, forms(word), known=False))
        else:
            found.words.append(re.sub(r"(?<=^\d{3})s$", "", token))


def _take_outcome(found: Conditions) -> None:
    """Drop what is said twice, as in "timeout errors" or "failed with 502", and read an outcome as a status."""
    terms = vocabulary().terms
    failed = terms["failed"] in found.terms
    errors = "error" in found.levels and "warning" not in found.levels
    if found.requests and not found.statuses:
        if failed or errors:
            found.statuses = ["4xx", "5xx"]
        elif terms["finished"] in found.terms:
            found.statuses = ["2xx", "3xx"]
            found.terms.remove(terms["finished"])
        elif any(term.trouble for term in found.terms):
            # "Requests timed out" is said by lines that have no status.
            found.requests = False
    trouble = bool(found.statuses or found.event) or any(t.trouble and t is not terms["failed"] for t in found.terms)
    if trouble and failed:
        found.terms.remove(terms["failed"])
    if errors and (trouble or failed or found.phrases):
        found.levels.clear()
    if (
        found.terms[1:]
        and terms["finished"] in found.terms
        and any(term.name.endswith("ed") and not term.known for term in found.terms)
    ):
        # "Spawned successfully" is "spawned".
        found.terms.remove(terms["finished"])
