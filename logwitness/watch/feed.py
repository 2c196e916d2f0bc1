"""Where the lines come from: anything that can be polled, and that tells the time."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Protocol

from logwitness.sources.inputs.logfile import LogFile, Problem

# Four looks a second keep an alert prompt, while a quiet log costs almost nothing.
POLL_SECONDS = 0.25
# A parse has a fixed cost, so sources that had lines at half of their last polls are looked at less often.
BUSY_POLL_SECONDS = 0.75
_LAST_POLLS = 16
# The most that one poll takes from one source. It bounds memory, and still spreads a parse's fixed cost thin.
POLL_BYTES = 2 << 20
# Enough of a cluster's or a store's past to learn its usual rates.
HISTORY_SECONDS = 600
# As long as a diagnosis looks back.
_TROUBLE_SECONDS = 300


@dataclass(frozen=True)
class Chunk:
    """Whole lines of one source. `generation` counts its rotations, each of which starts again at line 1."""

    file: LogFile
    first_line: int
    data: bytes
    generation: int = 0
    ids: bytes = b""
    """From a store: a line with the id of each line's record."""

    @cached_property
    def lines(self) -> int:
        return self.data.count(b"\n")

    def head(self, lines: int) -> "Chunk":
        """The same chunk with no more than this many lines."""
        if lines >= self.lines:
            return self
        return replace(self, data=self.data[: len(self.data) - len(self.data.split(b"\n", lines)[-1])])


class Feed(Protocol):
    """A stream of logs, with its clock."""

    def now(self) -> datetime:
        """The time, in UTC."""

    def poll(self) -> list[Chunk] | None:
        """What was logged since the last poll, after a short wait; None once the stream has ended."""


class Follower(Protocol):
    """One live source."""

    def history(self) -> list[Chunk]:
        """The last of what it held when following began."""

    def read(self) -> list[Chunk] | None:
        """What is new, without waiting; None once it has ended."""

    def services(self) -> set[str]:
        """Those whose lines it would get now, so that their silence is no missing log."""


class Rounds:
    """A follower of a source that has to be asked, by `ask`, every so many seconds. `first` is its first answer."""

    def __init__(self, ask: Callable[[], list[Chunk]], seconds: float, first: list[Chunk], from_start: bool) -> None:
        self._ask, self._seconds, self._asked = ask, seconds, time.monotonic()
        self._history, self._unread = ([], first) if from_start else (first, [])

    def history(self) -> list[Chunk]:
        history, self._history = self._history, []
        return history

    def read(self) -> list[Chunk]:
        chunks, self._unread = self._unread, []
        if time.monotonic() - self._asked >= self._seconds:
            self._asked = time.monotonic()
            chunks += self._ask()
        return chunks


class Troubles:
    """What the sources could not give lately. Each is told of once, and is a gap in the reports of the next minutes."""

    def __init__(self, tell: Callable[[str], None]) -> None:
        self.tell = tell
        self._last: dict[Problem, float] = {}

    def add(self, problem: Problem) -> None:
        if problem not in self.recent():
            self.tell(f"{problem.path}: {problem.reason}")
        self._last[problem] = time.monotonic()

    def recent(self) -> list[Problem]:
        self._last = {one: last for one, last in self._last.items() if time.monotonic() - last < _TROUBLE_SECONDS}
        return list(self._last)


class LiveFeed:
    """Real sources on the real clock."""

    def __init__(self, followers: Sequence[Follower], troubles: Troubles) -> None:
        self._followers, self.troubles = followers, troubles
        self._due = 0.0
        self._had_lines: deque[bool] = deque(maxlen=_LAST_POLLS)

    def now(self) -> datetime:
        return datetime.now(UTC)

    def history(self) -> list[Chunk]:
        """What the sources held before."""
        return [chunk for follower in self._followers for chunk in follower.history()]

    def followed(self) -> set[str]:
        """The services whose lines would arrive."""
        return {service for follower in self._followers for service in follower.services()}

    def poll(self) -> list[Chunk] | None:
        time.sleep(max(0.0, self._due - time.monotonic()))
        began = time.monotonic()
        read = [follower.read() for follower in self._followers]
        chunks = [chunk for part in read for chunk in part or ()]
        behind = any(len(chunk.data) > POLL_BYTES // 2 for chunk in chunks)
        self._had_lines.append(bool(chunks))
        wait = BUSY_POLL_SECONDS if 2 * sum(self._had_lines) >= _LAST_POLLS else POLL_SECONDS
        self._due = began if behind else began + wait
        return None if all(part is None for part in read) else chunks


class Cutter:
    """Cuts a source's bytes into chunks of whole lines, and numbers them."""

    def __init__(self, file: LogFile, first_line: int = 1, generation: int = 0) -> None:
        self._file, self._line, self._generation = file, first_line, generation
        self._rest = b""

    def cut(self, data: bytes, last: bool = False) -> list[Chunk]:
        """A line waits for its end, unless the source has no more to give. Of an endless one only the start is kept."""
        data = self._rest + data
        end = data.rfind(b"\n") + 1
        whole, self._rest = data[:end], data[end:][:POLL_BYTES]
        if last and self._rest:
            whole, self._rest = whole + self._rest + b"\n", b""
        if not whole:
            return []
        chunk = Chunk(self._file, self._line, whole, self._generation)
        self._line += chunk.lines
        return [chunk]
