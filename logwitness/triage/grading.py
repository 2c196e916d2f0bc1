"""What an answer is worth. Each line and each incident can be answered for only once, so guessing on does not pay."""

import re
from collections.abc import Collection, Sequence

from logwitness.domain.report import Severity
from logwitness.simulation.excerpts import Planted
from logwitness.simulation.lines import LineClass
from logwitness.simulation.stories import remedy_words

LINE_REWARDS: dict[LineClass, float] = {
    "normal": 0.10,
    "warning": 0.15,
    "error": 0.20,
    "critical": 0.25,
    "security": 0.30,
}
INCIDENT_REWARDS = {"detect_incident": 0.2, "assign_severity": 0.15, "correlate_logs": 0.2, "recommend_action": 0.15}
NEAR_SEVERITY, REPORT_REWARD = 0.05, 0.3

# Lines point at an incident if more than half of them are its own. To detect it, they must be half of it too.
_MOSTLY = 0.5
_WORDS_FOR_FULL_MARKS = 2
# A real remedy touches a few things beside the point. Beyond this many, each dilutes the answer.
_SPARE_WORDS = 4
_PARTS = ("summary", "incidents?", "root[ _]causes?", "remediations?|recommendations?")
_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def pointed_at(indices: Collection[int], incidents: Sequence[Planted]) -> Planted | None:
    """The incident that most of these lines belong to."""
    return next((one for one in incidents if len(one.lines & {*indices}) > _MOSTLY * len({*indices})), None)


def covers(indices: Collection[int], incident: Planted) -> bool:
    return len(incident.lines & {*indices}) >= _MOSTLY * len(incident.lines)


def f1(indices: Collection[int], incident: Planted) -> float:
    return 2 * len(incident.lines & {*indices}) / (len({*indices}) + len(incident.lines))


def severity_reward(given: Severity, incident: Planted) -> float:
    off = abs(int(given[1]) - int(incident.story.severity[1]))
    return {0: INCIDENT_REWARDS["assign_severity"], 1: NEAR_SEVERITY}.get(off, 0.0)


def keyword_share(text: str, wanted: Collection[str], allowed: Collection[str] = ()) -> float:
    """From 0 to 1. Words of other faults' remedies count against it, so a list of all of them earns nothing."""
    said = {word for word in remedy_words() if re.search(rf"(?<![a-z]){re.escape(word)}", text.lower())}
    stuffed = max(0, len(said - {*wanted, *allowed}) - _SPARE_WORDS * max(1, len(allowed) // 5))
    return max(0.0, min(1.0, len(said & {*wanted}) / _WORDS_FOR_FULL_MARKS) - stuffed / _SPARE_WORDS)


def report_reward(text: str, incidents: Sequence[Planted]) -> float:
    """A third each for its summary of the incidents, their number and its structure. The last two need the first."""
    every = {word for incident in incidents for word in incident.story.keywords}
    told = sum(keyword_share(text, incident.story.keywords, every) for incident in incidents) / len(incidents)
    lowered, count = text.lower(), len(incidents)
    structure = sum(bool(re.search(rf"(?:^|[\n#*'\".] *)(?:{part})\W{{0,3}}[:\n]", lowered)) for part in _PARTS)
    number = rf"(\d+|{'|'.join(_NUMBERS)})"
    stated = re.findall(
        rf"(?<![\w:.]){number} (?:[a-z]+ )?incidents\b|incidents?(?:[ _](?:count|found))?\W{{1,4}}(\d+)(?![\w.):])",
        lowered,
    )
    counted = bool(stated) and {one or other for one, other in stated} <= {str(count), _NUMBERS[count]}
    return REPORT_REWARD * (told + bool(told) * (counted + structure / len(_PARTS))) / 3
