"""What a supervisor's word adds to the logs: which program writes a log, and which one has gone down."""

from collections.abc import Callable, Sequence
from datetime import timedelta

from logwitness.analysis.case import Case
from logwitness.analysis.detect.candidate import Candidate
from logwitness.analysis.rank.ranking import Ranking
from logwitness.domain.program import Program
from logwitness.sources.catalogue import Catalogue

# A program gives its reason this shortly before it ends.
LAST_WORDS = timedelta(seconds=10)
# A supervisor's times are whole seconds, and a program takes a moment to end.
_SLACK = timedelta(seconds=3)


def programs_of(service: str, programs: Sequence[Program], catalogue: Catalogue) -> list[Program]:
    """The programs that may be this service, by the surest kind of fact that fits any."""

    def usual(name: str) -> str:
        return catalogue.names.get(name.lower(), name.lower())

    facts: tuple[Callable[[Program], bool], ...] = (
        lambda one: service.lower() == one.name.lower(),
        lambda one: service in one.logs,
        lambda one: usual(service) in map(usual, (one.name, one.group, *one.commands)),
    )
    return next(filter(None, ([one for one in programs if fits(one)] for fits in facts)), [])


def first_down(case: Case, ranking: Ranking) -> tuple[Program, Candidate] | None:
    """The program that went wrong first, with the line that says so; unless a known fault elsewhere came before."""
    lines = {one.record.file: one for one in ranking.causes if one.record and not one.is_absence}
    program = min((one for one in case.programs if one.path in lines), key=lambda one: one.since, default=None)
    if program is None:
        return None
    best, line = ranking.best, lines[program.path]
    if best and best.time and line.time and best.time < line.time - _SLACK and not _is_from(best, program, case):
        is_sure = ranking.causes[best] >= ranking.bars.blame and best.known and best.known.role == "cause"
        # A program that was killed or frozen did not go down of another's fault.
        if is_sure and program.condition == "failing":
            return None
    return program, line


def last_words(program: Program, line: Candidate, case: Case, ranking: Ranking) -> Candidate | None:
    """The program's own reason for ending. One that cannot start has logged little else, so less is asked of it."""
    if program.condition not in ("exited", "failing"):
        return None
    own = [
        one
        for one in ranking.causes
        if one.record and one is not line and not one.is_absence and _is_from(one, program, case)
        if not (one.last and line.time and one.last < line.time - LAST_WORDS)
    ]
    known = [one for one in own if one.is_severe and one.known and one.known.role == "cause"]
    blamed = [one for one in own if one.is_severe and ranking.causes[one] >= ranking.bars.blame]
    alarming = sorted((one for one in own if one.is_alarming), key=lambda one: not one.is_severe)
    return next(iter([*known, *blamed, *(alarming if program.condition == "failing" else ())]), None)


def _is_from(candidate: Candidate, program: Program, case: Case) -> bool:
    return programs_of(candidate.service, case.programs, case.catalogue) == [program]
