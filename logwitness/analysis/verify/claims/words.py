"""A model's free words. How it puts things is its own affair, but each name and number must come from the logs."""

import re
from collections.abc import Collection, Iterable, Sequence

from logwitness.analysis.evidence.selection import count_selected
from logwitness.analysis.redaction import safe
from logwitness.analysis.verify.claims.standing import Standing
from logwitness.analysis.verify.sentences import unsupported
from logwitness.domain.draft import Draft
from logwitness.domain.evidence import Evidence, Selector
from logwitness.domain.report import Gap

ID = r"\bE\d+\b"
_BRACKETED_IDS = r" ?[(\[](?:see )?[EK]\d+(?:(?:,| and|, and) [EK]\d+)*[)\]]"
# A capital inside a word or a sentence makes a name, unless the word is a short acronym.
_PROPER = r"\b[A-Za-z]*[a-z][A-Z][A-Za-z]*|\b[A-Z]{5,}\b|(?<=[\w,] )[A-Z][a-z]+"
_UNITS = ("three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_LARGER = r"(?i)\b(?:(?:twen|thir|fou?r|fif|six|seven|eigh|nine)(?:teen|ty)|(?:dozen|hundred|thousand|million)s?)\b"
_GAP_LENGTH = 120
# No prompt shows more of a record than this, so no claim can rest on more.
RECORD_CHARACTERS = 8000


def sentences(prose: str) -> list[str]:
    """The prose a sentence at a time, each once, without ids in brackets."""
    plain = " ".join(re.sub(_BRACKETED_IDS, "", prose).split())
    return list(dict.fromkeys(filter(None, re.split(r"(?<=[.!?]) ", plain))))


def invented(sentence: str, evidence: Iterable[Evidence], systems: Collection[str], also: str) -> list[str]:
    """What `unsupported` finds, when numbers in words and proper nouns are taken for numbers and names too."""
    evidence = list(evidence)
    said = re.sub(ID, lambda id: "" if any(item.id == id[0] for item in evidence) else id[0], sentence)
    for value, word in enumerate(_UNITS, 3):
        said = said if word in also.lower() else re.sub(rf"(?i)\b{word}\b", str(value), said)
    names = {name.lower() for pattern in (_PROPER, _LARGER) for name in re.findall(pattern, said)}
    return unsupported(said, evidence, {*systems, *names}, also)


def left_out(words: str, lacking: Sequence[str], source: str) -> str:
    """The trace's line for words that failed the check on names."""
    return f"[names] {safe(words, 300)!r} was left out: {safe(', '.join(lacking[:5]), 200)} is not in {source}"


def own_words(prose: str, ids: Sequence[str], standing: Standing) -> tuple[str, tuple[str, ...]]:
    """The sentences that the cited evidence carries, and why each other one was left out."""
    ledger, catalogue = standing.case.ledger, standing.case.catalogue
    evidence, known = [ledger[id] for id in ids], [standing.case.question]
    for id in ids:
        known.append(standing.shown.get(id, ""))
        if one := standing.candidate(id):
            families = {one.family, one.blames}
            known += [name for name, family in catalogue.names.items() if family in families]
            known += [one.record.text[:RECORD_CHARACTERS], one.record.host or ""] if one.record else []
    kept, dropped = [], []
    for sentence in sentences(prose):
        if lacking := invented(sentence, evidence, standing.systems, " ".join(known)):
            dropped.append(left_out(sentence, lacking, "the cited evidence"))
        else:
            kept.append(sentence)
    return " ".join(kept), tuple(dropped)


def wishes(missing: Sequence[str], standing: Standing, rules: Draft, tier: str) -> tuple[list[Gap], tuple[str, ...]]:
    """What a model would collect. It may name what the logs or the question do, and what their services run on."""
    case, links = standing.case, standing.ranking.links
    families = {case.catalogue.family(name) for name in standing.services}
    pointed_to = families | {one.blames for one in standing.ranking.causes}
    pointed_to |= {known.name for known in case.catalogue.services.values() if known.layer == "host"}
    known = [case.question, *standing.services, *(gap.missing for gap in rules.gaps)]
    known += [
        name
        for name, family in case.catalogue.names.items()
        if family in pointed_to or any(links.is_upstream(family, other) for other in families)
    ]
    gaps, dropped = [], []
    for wish in filter(None, (safe(wish, _GAP_LENGTH) for wish in missing)):
        named = invented(wish, (), standing.systems, " ".join(known))
        if lacking := [name for name in named if not count_selected(case.incident, _holding(name))]:
            dropped.append(left_out(wish, lacking, "the logs or the question"))
        else:
            gaps.append(Gap(missing=wish, reason=f"{tier} asks for it, in its own words."))
    return gaps, tuple(dropped)


def _holding(name: str) -> Selector:
    return Selector(words=(name,)) if name[0].isdigit() else Selector(all_of=(name,))
