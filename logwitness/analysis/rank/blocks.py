"""A compiler or the kernel says what is wrong in several lines. Those are cited together."""

from dataclasses import replace

from logwitness.analysis.detect.candidate import Candidate
from logwitness.analysis.rank.scene import Scene

# A block is read at a glance, so it is no longer than this. It may have blank lines or details between two lines.
_MOST_LINES, _MOST_SKIPPED = 15, 3
# Outside a run, the lines of one report are written within this many seconds.
_AT_ONCE = 0.5


def block_of(one: Candidate, scene: Scene) -> list[Candidate]:
    """The candidate with the lines beside it that also state what is wrong, in order."""
    if one.record is None or one.is_absence:
        return [one]
    marked = run.marked if (run := scene.run_of(one)) else frozenset()
    lines = {
        other.record.line: (other, other.record.end_line)
        for other in scene.candidates
        if other.record and other.record.file == one.record.file and not other.is_absence
        if run or (other.service == one.service and abs(scene.links.delay(one, other) or 0.0) <= _AT_ONCE)
        if other is one or (_is_part(other, scene) and other.record.line not in marked)
    }
    first, last = one.record.line, one.record.end_line
    for line in sorted(lines, key=lambda line: (abs(line - first), line)):
        start, end = min(first, line), max(last, lines[line][1])
        is_next = line <= last + 1 + _MOST_SKIPPED and lines[line][1] >= first - 1 - _MOST_SKIPPED
        if is_next and end - start < _MOST_LINES and marked.isdisjoint(range(start, end + 1)):
            first, last = start, end
    return [lines[line][0] for line in sorted(lines) if first <= line <= last]


def as_one(best: Candidate, block: list[Candidate]) -> Candidate:
    """The block as one record, whose message is that of its most telling line."""
    first, last = block[0].record, block[-1].record
    if len(block) == 1 or not (best.record and first and last):
        return best
    known = next((one.known for one in (best, *block) if one.known and one.known.role == "cause"), best.known)
    return replace(
        best, known=known, record=replace(best.record, line=first.line, end_line=last.end_line, raw=first.raw)
    )


def first_report(one: Candidate, order: list[Candidate], scene: Scene) -> Candidate:
    """A supervisor repeats at once what the kernel reported. The first to speak stands for the fault."""
    fault = _known_fault(one)
    earlier = (
        other
        for other in order
        if fault and _known_fault(other) == fault and other.service != one.service
        if one.record and other.record and other.record.file == one.record.file
        if 0 < (scene.links.delay(other, one) or 0.0) <= _AT_ONCE
    )
    return next(earlier, one)


def _known_fault(one: Candidate) -> str | None:
    return one.known.fault_class if one.known and one.known.role == "cause" else None


def _is_part(one: Candidate, scene: Scene) -> bool:
    roles = scene.roles[one]
    return roles.cause >= max(roles.symptom, roles.aside) and roles.cause >= roles.ordinary / 3
