"""Asks the supervisor about its programs, and knows which have gone wrong since the watch began."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from logwitness.analysis.redaction import safe
from logwitness.domain.program import Program
from logwitness.remediation.executor import ExecutionError
from logwitness.sources.inputs.logfile import LogFile, Problem
from logwitness.watch.feed import Chunk
from logwitness.watch.monitor import Trigger

ROUND = timedelta(seconds=1)
# The supervisor's own restart, or a person's, has begun within this time.
GRACE = timedelta(seconds=1.5)
# Its callers complain before a program is known to be down, so with a supervisor each diagnosis waits this long.
HEARING = GRACE + 2 * ROUND


class Roster:
    """What was wrong from the start is no news, and is never taken for the cause of something new."""

    def __init__(self, ask: Callable[[], list[Program]], trouble: Callable[[Problem], None], now: datetime) -> None:
        self._ask, self._trouble, self._asked = ask, trouble, now
        self.programs: Sequence[Program] = ask()
        self._old = {one.name for one in self.programs if one.is_unwell}
        self._unwell: dict[str, tuple[Program, datetime]] = {}

    @property
    def down(self) -> list[Program]:
        """The programs that have gone wrong, and were still so after the grace."""
        return [program for program, noticed in self._unwell.values() if self._asked - noticed >= GRACE]

    def poll(self, now: datetime) -> list[Trigger]:
        """A program that is down fires at every poll. A stop on purpose is no alert, but may explain one."""
        if now - self._asked >= ROUND:
            self._asked = now
            self._take_round()
        return [
            Trigger("down", one.name, one.condition, safe(one.detail, 160), now)
            for one in self.down
            if one.condition != "stopped"
        ]

    def _take_round(self) -> None:
        try:
            programs = self._ask()
        except ExecutionError as error:
            self._trouble(Problem("supervisor:", str(error)))
            self._unwell = {}
            return
        self._old -= {one.name for one in programs if one.condition == "running"}
        before, self._unwell = self._unwell, {}
        for one in programs:
            earlier, noticed = before.get(one.name, (one, self._asked))
            # One that cannot start is "starting" at each try.
            if one.condition == "starting" and earlier.condition == "failing":
                self._unwell[one.name] = earlier, noticed
            elif one.is_unwell and one.name not in self._old:
                same = one.condition == earlier.condition
                self._unwell[one.name] = (replace(one, since=earlier.since), noticed) if same else (one, self._asked)
        self.programs = [self._unwell.get(one.name, (one,))[0] for one in programs]


def as_line(program: Program) -> Chunk:
    """Its condition as a log of one line, which a report can cite like any other."""
    line = f"{program.since.isoformat()} ERROR {safe(f'{program.name} {program.detail}')}\n"
    return Chunk(LogFile(program.path, program.path, program.name, 0, recheckable=False), 1, line.encode())
