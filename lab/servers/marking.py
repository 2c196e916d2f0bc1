"""Marks each line of a recording, from the patterns of what was done and the moment at which it was done."""

import re
from collections.abc import Iterator, Sequence

from lab.servers.load import CLIENT_LOG
from lab.servers.model import Patterns, matches
from lab.servers.recording import Recording, Take
from logwitness.corpus.incident import Mark

_STAMPED = re.compile(r"^\S.{0,140}\d\d:\d\d:\d\d|^\{|^\d{10}")
_TRACEBACK = re.compile("Traceback |  File ")
_ANNOUNCES = re.compile("error|critical|warning|exception|traceback", re.IGNORECASE)
_CONTINUES = re.compile(
    r"^(\s|Traceback |During handling |The above exception |Stack trace:|#\d+ )"
    r"| (DETAIL|HINT|STATEMENT|CONTEXT):  |^\S+ \S+ \[\w+\] <[\d.]+> ([ {]|$)"
)


def lines_of(text: str) -> list[str]:
    return text.split("\n")[:-1]


def records(lines: Sequence[str]) -> Iterator[range]:
    """The lines of each record: a line with its traceback or details."""
    first = 0
    for index, line in enumerate(lines[1:], 1):
        in_tail = index - first > 1 and not _STAMPED.search(line)
        # A traceback printed straight to the output has nothing to do with the ordinary line before it.
        bare = index - first == 1 and _TRACEBACK.match(line) and not _ANNOUNCES.search(lines[first])
        if bare or not (in_tail or _CONTINUES.search(line)):
            yield range(first, index)
            first = index
    if lines:
        yield range(first, len(lines))


def _rules(take: Take, recording: Recording) -> Iterator[tuple[Mark, Patterns, str, str]]:
    """Marks in order of precedence, each with its patterns and the moments between which they hold."""
    stack, fault = take.stack, take.fault
    last = "recovery" if "recovery" in recording.times else "end"
    for decoy in recording.decoys:
        yield "decoy", stack.aside(decoy).lines, "decoy", "end"
    if fault:
        yield "cause", fault.cause, "fault", "end"
        yield "trigger", fault.trigger, "fault", last
        yield "symptom", fault.symptom, "fault", "end"
    yield "noise", stack.noise, "", "end"
    if fault:
        yield "recovery", stack.recovery, last, "end"
        yield "symptom", stack.symptom, "fault", "end"
        yield "symptom", {CLIENT_LOG: " ERROR "}, "fault", "end"
    if recording.change:
        yield "change", stack.aside(recording.change).lines, "change", "fault"


def mark(take: Take, recording: Recording, log: str) -> list[Mark]:
    """The mark of each line of one log."""
    lines = lines_of(recording.logs[log])
    reached = {moment: lengths.get(log, 0) for moment, lengths in recording.lengths.items()}
    rules = [
        (name, patterns, range(reached.get(since, 0), reached[until]))
        for name, patterns, since, until in _rules(take, recording)
    ]
    marks: list[Mark] = []
    for record in records(lines):
        for part in _split(record, reached["fault"]):
            text = "\n".join(lines[part.start : part.stop])
            found = (name for name, patterns, span in rules if part.start in span and matches(patterns, log, text))
            marks += [next(found, "ok")] * len(part)
    return marks


def stumbled(take: Take, recording: Recording) -> bool:
    """Whether anything failed while the stack was coming up, so that its start-up is not a healthy log."""
    stack = take.stack
    return any(
        matches(stack.symptom, log, line) and not matches(stack.noise, log, line)
        for log, length in recording.lengths["up"].items()
        for line in lines_of(recording.logs[log])[:length]
    )


def _split(record: range, at: int) -> list[range]:
    """No record straddles the injection."""
    return [range(record.start, at), range(at, record.stop)] if at in record[1:] else [record]
