"""Logs are read and held in processes of their own, so that the server answers at once however heavy they are."""

import multiprocessing
import os
import signal
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

from logwitness.config import Settings
from logwitness.domain.report import Report, Step
from logwitness.domain.request import Request
from logwitness.errors import LogwitnessError, UnavailableError
from logwitness.server.roots import Roots

if TYPE_CHECKING:
    from logwitness.investigation import Investigation

_NICENESS = 10


class ClosedError(LogwitnessError):
    """The investigation no longer has its logs."""

    def __init__(self, said: str = "this investigation is closed, and its logs are gone; its answers stay") -> None:
        super().__init__(said)


@dataclass(frozen=True)
class _Ask:
    """With an `id`, the logs stay open under it."""

    request: Request
    folder: Path
    id: str | None


@dataclass(frozen=True)
class _Use:
    id: str
    method: Callable[["Investigation"], object]


@dataclass(frozen=True)
class _Release:
    id: str


class Worker:
    """One process, whose callers take turns. If it dies it is started again, without the logs that it held."""

    def __init__(self, settings: Settings, roots: Roots) -> None:
        self._given, self._turn, self._held = (settings, roots), Lock(), set[str]()
        self._process, self._pipe = self._start()

    def answer(self, request: Request, folder: Path, on_step: Callable[[Step], None], id: str | None) -> Report:
        """Run a request in `folder`, and with an `id` hold its logs. Raises `LogwitnessError`."""
        with self._turn:
            if not self._process.is_alive():
                self._held.clear()
                self._process, self._pipe = self._start()
            report: Report = self._send(_Ask(request, folder, id), on_step)
            self._held.update([id] if id else [])
            return report

    def holds(self, id: str) -> bool:
        return id in self._held and self._process.is_alive()

    def use(self, id: str, method: Callable[["Investigation"], object]) -> Any:
        """What a method of a held investigation returns. Give it as an `operator.methodcaller`, which can be sent."""
        with self._turn:
            if not self.holds(id):
                raise ClosedError
            return self._send(_Use(id, method))

    def release(self, id: str) -> None:
        with self._turn, suppress(UnavailableError):
            if self.holds(id):
                self._held.remove(id)
                self._send(_Release(id))

    def close(self) -> None:
        self._process.kill()
        self._process.join()

    def _send(self, task: _Ask | _Use | _Release, on_step: Callable[[Step], None] | None = None) -> Any:
        try:
            self._pipe.send(task)
            while isinstance(reply := self._pipe.recv(), Step):
                if on_step:
                    on_step(reply)
        except (EOFError, OSError) as error:
            self.close()
            raise UnavailableError(
                "the worker died, perhaps for lack of memory; the server's log may say why"
            ) from error
        if isinstance(reply, LogwitnessError):
            raise reply
        return reply

    def _start(self) -> tuple[BaseProcess, Connection]:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=_work, args=(theirs, *self._given), daemon=True)
        process.start()
        theirs.close()
        return process, ours


def _work(pipe: Connection, settings: Settings, roots: Roots) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(_NICENESS)
    from logwitness.app import answer
    from logwitness.graph.wiring import build_graph
    from logwitness.investigation import Investigation

    held: dict[str, tuple[Investigation, Path]] = {}

    def carry_out(task: _Ask | _Use | _Release) -> object:
        if isinstance(task, _Release):
            held.pop(task.id)[0].close()
            return None
        os.chdir(task.folder if isinstance(task, _Ask) else held[task.id][1])
        if isinstance(task, _Use):
            return task.method(held[task.id][0])
        if task.id is None:
            return answer(task.request, settings, on_step=pipe.send)
        with ExitStack() as unless_answered:
            opened = Investigation(task.request, settings, admit=roots.logs, may_learn=True)
            report = unless_answered.enter_context(opened).ask(task.request.query, pipe.send)
            held[task.id] = opened, task.folder
            unless_answered.pop_all()
        return report

    build_graph()
    while True:
        try:
            task = pipe.recv()
        except EOFError:
            return
        try:
            pipe.send(carry_out(task))
        except LogwitnessError as error:
            pipe.send(LogwitnessError(str(error)))
