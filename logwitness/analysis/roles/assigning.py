"""Gives each candidate its roles."""

import re
from collections.abc import Callable, Mapping, Sequence

from logwitness.analysis.detect.candidate import Candidate
from logwitness.analysis.roles.reading import Linear, Roles, WordModel, gist, softmax
from logwitness.domain.record import LogRecord

# DistilBERT's vector for each of some texts.
Embed = Callable[[Sequence[str]], Sequence[Sequence[float]]]

# DistilBERT takes some milliseconds a line. Beyond this many candidates, it is spared the most ordinary ones.
MOST_READ_CLOSELY = 48
_SILENT = Roles(0.01, 0.01, 0.02, 0.01, 0.01, 0.04, 0.9)
# For what is told by no words: an exception with no message, by where it was raised; a break-in, by what led up to it.
_SPEAKS_FOR_ITSELF = Roles(0.7, 0.01, 0.17, 0.01, 0.01, 0.09, 0.01)
# What a user's own catalogue entry says of a line is taken as so.
_STATED = {"cause": "cause", "failure": "cause", "symptom": "symptom", "change": "trigger", "recovery": "recovery"}


def line_of(candidate: Candidate) -> LogRecord | None:
    """The line whose words speak for it. An absence has none."""
    return None if candidate.is_absence else candidate.record


def assign(candidates: Sequence[Candidate], read: Callable[[LogRecord], Roles]) -> dict[Candidate, Roles]:
    """By their words."""
    return {one: _stated(one) or (read(line) if (line := line_of(one)) else _SILENT) for one in candidates}


def worth_reading(roles: Mapping[Candidate, Roles]) -> dict[Candidate, LogRecord]:
    """The candidates that DistilBERT reads."""
    lines = {one: line for one in roles if (line := line_of(one)) and not _stated(one)}
    return {one: lines[one] for one in sorted(lines, key=lambda one: roles[one].ordinary)[:MOST_READ_CLOSELY]}


def blend(one: Roles, other: Roles) -> Roles:
    """Two readings of a line, as one."""
    return Roles(*((first + second) / 2 for first, second in zip(one, other, strict=True)))


def read_roles(
    candidates: Sequence[Candidate], words: WordModel, head: Linear, embed: Embed | None
) -> dict[Candidate, Roles]:
    """By their words and, if it is at hand, by DistilBERT too."""
    roles = assign(candidates, words.read)
    if embed:
        lines = worth_reading(roles)
        for one, vector in zip(lines, embed([gist(line) for line in lines.values()]), strict=True):
            roles[one] = blend(roles[one], Roles(*softmax(head.logits(vector))))
    return roles


def _stated(candidate: Candidate) -> Roles | None:
    """The roles that do not come from reading."""
    record = line_of(candidate)
    if candidate.known is None or candidate.known.group:
        is_wordless = (
            record and record.heading and re.fullmatch(r"(?:\w+\.)*(?:Runtime)?(?:Exception|Error):?", record.message)
        )
        return _SPEAKS_FOR_ITSELF if is_wordless or candidate.kind == "breach" else None
    return Roles(*(float(name == _STATED.get(candidate.known.role, "ordinary")) for name in Roles._fields))
