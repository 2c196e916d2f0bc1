"""Turns the words of a question into what a record must be or say."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from logwitness.analysis.query.kinds import Kinds
from logwitness.analysis.query.vocabulary import NotUnderstoodError, term_for, vocabulary
from logwitness.analysis.question.words import QUOTE, Words
from logwitness.analysis.redaction import safe
from logwitness.domain.evidence import Level
from logwitness.domain.query import Filter

_LEVELS: dict[str, tuple[Level, ...]] = {
    r"errors?|errs?|errored|erroring": ("error", "critical"),
    r"warnings?|warns?|warned": ("warning",),
    r"(?:criticals?|fatals?|crit)(?: errors?)?": ("critical",),
    r"info|informational": ("info",),
    r"debug": ("debug",),
}
_CODE = r"[1-5](?:\d\d|xx)(?:'?s|'?ing|'?e?d)?"
_STATUSES = (
    r"(?:(?:an? )?(?:http|(?:http )?(?:status|response)(?: codes?)?|error code)[ =])?"
    rf"(?P<codes>{_CODE}(?:(?:,? (?:or|and) (?:an? )?|, ?|/){_CODE})*)"
    r"(?: (?:errors?|responses?|status(?:es| codes?)?|codes?|replies|ok))*"
)
_STATUS_NAMES = {
    "bad gateways?": "502",
    "gateway time-?outs?": "504",
    "internal server errors?": "500",
    "(?:http )?server errors?": "5xx",
    "(?:http )?client errors?": "4xx",
}
_REQUESTS = r"(?:(?:http|web) )?(?:requests?|responses?)(?: (?:were |was )?(?:served|handled|answered))?|traffic"
_LABELS = (
    "user|username|account|host|node|pod|instance|vm|server|ip|address|endpoint|path|url|request|req|service|unit|id|"
    "trace|job|order|pid|process|session|client|transaction|correlation|task|container|volume|device"
)
_UNITS = {"ms": 0.001, "mil": 0.001, "s": 1, "sec": 1, "m": 60, "min": 60}
_SLOWER = (
    r"(?:(?:that )?(?:took|take|takes|taking|lasted|ran) )?(?:(?:slower|longer|more) than|over|above|>) ?"
    r"(\d{1,9}(?:\.\d+)?|an?|one) ?(ms|mil|sec|s|min|m)(?:liseconds?|onds?|utes?|s)?"
)
_EXCEPT = (
    r"other than|except(?: for)?|excluding|besides|apart from|aside from|ignoring|not counting|leaving out|"
    r"(?:(?:that )?(?:are|were|was|is) |but )not(?! found| ready| allowed| \w+ed\b)(?= from| in| \d| an? )|"
    r"but not|non-?(?=\d)"
)
_AFFECTED = r"affected|impacted|impact|suffer(?:ed|ing)?|hurt|involved|hit(?=[ §]*(?:$|by\b))"
_TROUBLE = r"(?:the |this |that )?(?:incident|outage|downtime|slowdown|blip|trouble|problems?|issues?|symptoms?)"
_LEADS_TO_A_PRONOUN = frozenset(
    {"did", "does", "is", "was", "has", "of", "like", "see", "saw", "got", "get", "log", "§"}
)
_REFERS = r"those|these|them|they|their|that|this|it|such|the same"


@dataclass
class Conditions:
    """All must hold. `about` holds the names of known terms, and other words as they were typed."""

    statuses: list[str] = field(default_factory=list)
    levels: list[Level] = field(default_factory=list)
    services: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    about: list[str] = field(default_factory=list)
    text: list[str] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)
    event: str | None = None
    requests: bool = False
    alarming: bool = False
    slower_than: float | None = None
    without: list["Conditions"] = field(default_factory=list)
    own_lines: bool = False
    """Whether the services must have written the record, and not merely be named in it."""
    affected: bool = False
    """Whether it asks what the trouble hit, so that healthy lines are no answer."""
    refers: str = ""
    """What it builds on: an evidence id, "trouble", or the pronoun that was used."""

    def filter(self) -> Filter:
        """All but what it refers to."""
        plain = {name: value for name, value in vars(self).items() if name in Filter.model_fields}
        return Filter.model_validate(plain | {"without": [other.filter() for other in self.without]})


def read_conditions(words: Words, kinds: Kinds, *, suspicion: bool = False) -> Conditions:
    """With `suspicion`, "the disk" stands for all that a disk's trouble is logged as."""
    words, found = words.part(words.text), Conditions()
    if left_out := re.search(rf"(?i)(?<!\S)(?:{_EXCEPT})(.+)", words.text):
        words = words.part(words.text[: left_out.start()])
        found.without = [read_conditions(words.part(part), kinds) for part in re.split(" and |, ", left_out[1])]
        words.text += " requests" * all(other.statuses and other.requests for other in found.without)
    while quote := re.search(QUOTE, words.text):
        found.text.append(words.phrase(quote[0]))
        words.text = words.text.replace(quote[0], "§")
    if slower := words.take(_SLOWER):
        found.slower_than = (1.0 if slower[1].isalpha() else float(slower[1])) * _UNITS[slower[2].lower()]
    if cited := words.take(r"(?-i:[Ee])\d{1,5}(?:'s)?"):
        found.refers = cited[0].upper().removesuffix("'S")
    elif any(taken := [words.take(pattern) for pattern in (_AFFECTED, _TROUBLE)]):
        found.refers, found.affected = "trouble", bool(taken[0])
    elif (pronoun := words.find(_REFERS)) and not _is_relative(pronoun, words):
        found.refers = pronoun[0].lower()
    words.take("the same|such")
    _take_files(words, found, kinds)
    _take_statuses(words, found)
    _take_event(words, found)
    _take_named(words, found)
    _take_services(words, found, kinds, suspicion)
    _take_levels(words, found)
    found.alarming = bool(
        words.take("complain\\w*|alarming|unusual|odd|weird|strange|suspicious|interesting|notable|scary")
    )
    terms = vocabulary().terms.values()
    for term in [term for term in terms if term.suspect and suspicion] + [term for term in terms if not term.suspect]:
        if words.take(term.asked):
            found.about.append(term.name)
    _take_rest(words, found)
    _take_outcome(found)
    return found


def _is_relative(pronoun: re.Match[str], words: Words) -> bool:
    """As "that" is in "the imports that worked"."""
    before, after = words.text[: pronoun.start()].lower().split(), words.text[pronoun.end() :].split()
    return pronoun[0].lower() == "that" and bool(after and before) and before[-1] not in _LEADS_TO_A_PRONOUN


def _take_files(words: Words, found: Conditions, kinds: Kinds) -> None:
    services = {service.lower() for service in kinds.rows["service"].unique()}
    paths = [PurePosixPath(file.path) for file in kinds.case.incident.files]
    for name in sorted({name for path in paths for name in ("/".join(path.parts[-2:]), path.name)}, key=len)[::-1]:
        stem = name.partition(".")[0]
        spoken = "" if stem.lower() in services else f"|{re.escape(stem)} log(?:s|file| file)?"
        lead = "" if "." in name or name == "syslog" else "(?<=in )|(?<=from )"
        if stem.lower() in words.text.lower() and words.take(rf"(?:{lead}){re.escape(name)}(?:'s)?{spoken}"):
            found.files.append(name)


def _take_statuses(words: Words, found: Conditions) -> None:
    for name, code in _STATUS_NAMES.items():
        if words.take(rf"(?:{code} )?{name}(?: errors?)?"):
            found.statuses.append(code)
    found.requests = not words.find(r"request (?:id )?\S*[\d-]\S*") and bool(words.take(_REQUESTS))
    if match := words.find(_STATUSES):
        # In "order 404" and "port 443" the number is a name.
        before = "".join(words.text[: match.start()].lower().split()[-1:])
        if not match[0].isdigit() or not re.fullmatch(f"{_LABELS}|port|code|exit|errno|error|line|partition", before):
            words.take(_STATUSES)
            found.statuses += re.findall(r"\d(?:\d\d|xx)", match["codes"].lower())


def _take_event(words: Words, found: Conditions) -> None:
    if not words.find(r"succe\w+|accepted|fail\w*|unsuccessful|bad|wrong"):
        # "Who tried to log in?" asks about those who did not get in.
        words.text = re.sub(
            r"(?i)\btr(?:y|ie[ds]|ying)(?= to (?:log|sign) ?[io]n| (?:the most )?passwords)", "failed", words.text
        )
        words.text = re.sub(
            r"(?i)\b(?:log-?in|ssh|password|brute[ -]force) (?:attempts?|guess(?:es)?)", "failed logins", words.text
        )
    for event in vocabulary().events.values():
        if all(words.find(pattern) for pattern in event.asked):
            for pattern in event.asked:
                words.take(pattern)
            found.event = event.one
            return


def _take_named(words: Words, found: Conditions) -> None:
    """In "user postgres" and "logins as test", the word is a name, whatever else it may mean."""
    known = vocabulary()
    label = r"(?:user|username|account|as|for|against)" if found.event else r"(?:user|username|account)"
    while match := words.find(rf"(?:(?:as|for|against) (?:the )?(?=user|account))?{label} (?P<name>[\w.@-]+)"):
        name = match["name"]
        if name.lower() in known.filler | known.unsupported or re.search(r"(?:ed|ing|ns|log)$", name):
            break
        words.take(re.escape(match[0]))
        found.ids.append(name)


def _take_levels(words: Words, found: Conditions) -> None:
    names = "|".join(sorted(_LEVELS, key=len, reverse=True))
    if match := words.take(rf"(?:{names})(?:(?:,? (?:or|and) |, |/)(?:{names}))*(?:-level)?(?: or (?:worse|above))?"):
        said, _, worse = re.sub("-level", "", match[0].lower()).replace("above", "worse").partition(" or worse")
        for part in re.split(r",? (?:or|and) |, |/", said):
            found.levels += next(levels for name, levels in _LEVELS.items() if re.fullmatch(name, part))
        if match[0].lower().endswith(("worse", "above")) and not worse:
            found.levels += ["error", "critical"]


def _names(words: Words, kinds: Kinds, suspicion: bool) -> Iterator[str]:
    """The names of services that may be in the text, the longest first. A word with a meaning of its own is none."""
    known, lowered = vocabulary(), words.text.lower()
    for name in sorted({*kinds.names, *kinds.case.catalogue.names}, key=lambda name: (-len(name), name)):
        if re.split("[- ]", name)[0] not in lowered or name in known.filler | known.unsupported:
            continue
        suspected = suspicion and any(term.suspect and re.fullmatch(term.asked, name) for term in known.terms.values())
        worded = suspected or any(re.fullmatch(level, name) for level in _LEVELS)
        if not worded and (name in kinds.names or not (name in known.soft or term_for(name).known)):
            yield name


def _take_services(words: Words, found: Conditions, kinds: Kinds, suspicion: bool) -> None:
    named: list[tuple[bool, int, str]] = []
    for name in _names(words, kinds, suspicion):
        spelt = "[- ]".join(map(re.escape, re.split("[- ]", name)))
        after = r"(?P<after> (?:itself )?(?:log(?!\w* (?:in|on)\b)\w*|say|said|write|wrote|print\w*|report\w*|side)\b)?"
        pattern = rf"(?P<before>(?:in|from) (?:the )?)?{spelt}(?:\.service| service| daemon)?(?:'s)?{after}"
        if match := words.find(pattern):
            words.text = words.text[: match.start()] + "§" * len(match[0]) + words.text[match.end() :]
            named.append((not (match["before"] or match["after"]), match.start(), name))
    if not named and (absent := words.take(r"(?:from|in|did) (?:the )?([\w-]+) service(?= log|$)")):
        named.append((False, 0, absent[1].lower()))
    either = named[1:] and words.take(r"(?<=§)(?:,? (?:and|or) (?:the )?|, )(?=§)|(?<=§ )(?:and|or)(?= (?:the )?§)")
    named.sort(key=lambda one: (one[2] not in kinds.names and one[0], *one))
    found.services = [name for *_, name in (named if either else named[:1])]
    found.about += [name for *_, name in named if name not in found.services]
    found.own_lines = bool(named) and not named[0][0]


def _take_rest(words: Words, found: Conditions) -> None:
    known = vocabulary()
    plain = "|".join(known.filler | known.unsupported)
    while match := words.take(rf"(?:no|not) (?!(?:{plain})\b)[a-z]{{3,}}"):
        found.about.append(match[0].lower())
    while match := words.take(rf"(?!(?:{plain}) )[a-z]+ #?\d\d?"):
        found.ids.append(match[0].replace("#", ""))
    words.text = re.sub(rf"(?i)\b(?:(?:{_LABELS}) )+(?=\S*[\d/.-])|\b[a-z]+ (?=[0-9a-f]{{8}}\b)", " ", words.text)
    for token in re.findall(r"[^\s§,()]+", words.text):
        token = token.removesuffix("'s").removeprefix("#").rstrip(":")
        word = token.lower()
        if word in known.unsupported or re.fullmatch(r"\d\d?(?:[:./]\d\d?)?(?:st|nd|rd|th|[ap]m)?", word):
            raise NotUnderstoodError(f'I do not know what "{safe(token, 40)}" means there')
        if word in known.filler or word == "and" or not re.search(r"\w", word):
            continue
        if re.fullmatch(r"[A-Z]+[a-z]*[A-Z][A-Za-z]*[a-z]|[A-Z]{3,}", token) and not words.text.isupper():
            # NullPointerExceptions, OOMKilled, POSTs: names, which may stand inside longer ones.
            name = re.sub(r"([A-Z]|ion|ror|out|Off|ost)s$", r"\1", token)
            (found.ids if name.isupper() else found.text).append(name)
        elif word.isalpha():
            found.about.append(word)
        else:
            found.ids.append(re.sub(r"(?<=^\d{3})s$", "", token))


def _take_outcome(found: Conditions) -> None:
    """Drop what is said twice, as in "timeout errors" or "failed with 502", and read an outcome as a status."""
    failed, errors = "failed" in found.about, "error" in found.levels and "warning" not in found.levels
    other_trouble = any(term_for(word).trouble for word in found.about if word != "failed")
    if found.requests and not found.statuses:
        if (failed or errors) and not other_trouble:
            found.statuses = ["5xx"]
        elif "finished" in found.about:
            found.statuses = ["2xx", "3xx"]
    if (found.statuses or found.event == "successful login") and "finished" in found.about:
        found.about.remove("finished")
    trouble = bool(found.statuses or found.event) or other_trouble
    if trouble and failed:
        found.about.remove("failed")
    if errors and (trouble or failed or found.text):
        found.levels.clear()
    if "finished" in found.about and any(
        re.search("[^e]ed$", word) and not term_for(word).known for word in found.about
    ):
        # "Spawned successfully" is "spawned".
        found.about.remove("finished")
