"""Marks the lines of a job's steps, from its fault's patterns and from what the healthy job printed."""

import re
from collections.abc import Iterable, Iterator

from lab.builds.framing import Line, Run, Step

_ESCAPE = re.compile(r"\x1b(\[[0-9;?]*[A-Za-z]|\(B|\]8;.*?(\x07|\x1b\\))|\x0f")
_ALARMING = re.compile(
    r"(?i)error|\bERR\b|fail|fatal|warn|exception|traceback|panic|deprecat|denied|cannot|can't|could ?not|couldn't"
    r"|unable|no such|not found|not permitted|invalid|unexpected|abort|killed|not ok|\*\*\*|timed out|dubious"
)
# Passing tests, warnings, and what the projects' passing tests log, which some runners show only after a failure.
_HARMLESS = re.compile(
    r"PASS|(?<!not )\bok\b|✓|✔|Passed|=== RUN|[Ww]arning:|-Werror"
    r"|record \d+ rejected|cannot push nil|[Ff]ailed to (load|add|read) [a-z]+\b"
)


def plain(text: str) -> str:
    """What a terminal would leave of the line."""
    return _ESCAPE.sub("", text).rstrip("\r").rpartition("\r")[2]


def mark(run: Run, healthy: Run, patterns: Iterable[str]) -> None:
    usual = {_shape(line) for step in healthy.steps for line in step.lines}
    for step in run.steps:
        for line in step.lines:
            text = plain(line.text)
            if step.decoy and (_ALARMING.search(text) or (" || " in step.command and step.phase == "script")):
                line.mark = "decoy" if text.strip() else "ok"
            elif not _ALARMING.search(text):
                continue
            elif _shape(line) in usual or _HARMLESS.search(text):
                line.mark = "noise"
            else:
                line.mark = "symptom" if step.failed else "decoy"
        if step.failed:
            for line in _matched(step, patterns):
                line.mark = "cause"
    # A step that succeeds may print the same complaint.
    lines = [line for step in run.steps for line in step.lines]
    causes = {plain(line.text) for line in lines if line.mark == "cause"}
    for line in lines:
        if line.mark == "decoy" and plain(line.text) in causes and _ALARMING.search(plain(line.text)):
            line.mark = "cause"


def _matched(step: Step, patterns: Iterable[str]) -> Iterator[Line]:
    texts = [plain(line.text) for line in step.lines]
    whole = "\n".join(texts) + "\n"
    for pattern in patterns:
        for match in re.finditer(pattern, whole, re.MULTILINE):
            first, last = whole.count("\n", 0, match.start()), whole.count("\n", 0, match.end() - 1)
            yield from (step.lines[place] for place in range(first, last + 1) if texts[place].strip())


def _shape(line: Line) -> str:
    return re.sub(r"[\d\s]+", " ", plain(line.text))
