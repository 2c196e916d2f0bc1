"""Candidates as a colleague would say them. Every name and number comes from their lines."""

import re
from collections.abc import Sequence

from logwitness.analysis.detect.candidate import Candidate
from logwitness.analysis.redaction import safe

MESSAGE_LENGTH = 240
_QUOTE_LENGTH = 160


def describe(candidate: Candidate) -> str:
    """What it shows, in the log's own words."""
    service = safe(candidate.service, 80)
    if candidate.is_absence:
        return " ".join(
            [f"{safe(candidate.measured, 400)}.", *([safe(candidate.known.explain)] if candidate.known else [])]
        )
    said = f"{service}{_where(candidate)} logged “{safe(candidate.headline, MESSAGE_LENGTH)}”{_when(candidate)}"
    if candidate.kind in ("slow", "value", "breach"):
        return f"{said}: {safe(candidate.measured, 300)}."
    return f"{said}."


def tell_cause(cause: Candidate, others: Sequence[Candidate]) -> str:
    """In its catalogue entry's sentence, if the lines give all that this needs; `others` are its effects."""
    known = cause.known
    if known and known.say:
        texts = [
            one.text
            for one in (cause, *others)
            if one is cause or (one.record and cause.record and one.record.file == cause.record.file)
        ]
        found = {name: _first(patterns, texts) for name, patterns in known.find.items()}
        if all(found.values()):
            place = f"{_where(cause)}{_when(cause)}"
            values = {name: safe(value, 120) for name, value in found.items()}
            return known.say.format(service=safe(cause.service, 80), place=place, **values)
    return describe(cause).removesuffix(".")


def tell_symptom(symptom: Candidate) -> str:
    """What people saw, and from when."""
    service, when = safe(symptom.service, 80), _when(symptom, "from" if symptom.count > 1 else "at")
    if symptom.is_absence:
        return safe(symptom.measured, 400)
    if symptom.kind == "slow":
        return f"{service} answered slowly{when}"
    if symptom.record and (status := symptom.record.status or 0) >= 400:
        return f"{service} returned {status}{'s' if symptom.count > 1 else ''}{when}"
    return f"{service} logged “{safe(symptom.headline, _QUOTE_LENGTH)}”{when}"


def _first(patterns: Sequence[str], texts: Sequence[str]) -> str:
    return next((found[1] for pattern in patterns for text in texts if (found := re.search(pattern, text))), "")


def _where(candidate: Candidate) -> str:
    host = candidate.record.host if candidate.record else None
    return f" on {safe(host, 80)}" if host and candidate.record and host in candidate.record.raw else ""


def _when(candidate: Candidate, word: str = "at") -> str:
    return f" {word} {candidate.time:%H:%M}" if candidate.time else ""
