"""Diagnoses run in processes of their own, so that the server answers at once however heavy they are."""

import multiprocessing
import os
import signal
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path

from logwitness.config import Settings
from logwitness.domain.report import Report, Step
from logwitness.domain.request import Request
from logwitness.errors import LogwitnessError, UnavailableError

_NICENESS = 10


class Worker:
    """One process, which takes one request at a time and is started again if it dies."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._process, self._pipe = self._start()

    def answer(self, request: Request, folder: Path, on_step: Callable[[Step], None]) -> Report:
        """Run a request in `folder`. Raises `LogwitnessError`."""
        if not self._process.is_alive():
            self._process, self._pipe = self._start()
        try:
            self._pipe.send((request, folder))
            while True:
                kind, text = self._pipe.recv()
                if kind == "report":
                    return Report.model_validate_json(text)
                if kind == "error":
                    raise LogwitnessError(text)
                on_step(Step.model_validate_json(text))
        except (EOFError, OSError) as error:
            self.close()
            raise UnavailableError(
                "the worker died, perhaps for lack of memory; the server's log may say why"
            ) from error

    def close(self) -> None:
        self._process.kill()
        self._process.join()

    def _start(self) -> tuple[BaseProcess, Connection]:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=_work, args=(theirs, self._settings), daemon=True)
        process.start()
        theirs.close()
        return process, ours


def _work(pipe: Connection, settings: Settings) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(_NICENESS)
    from logwitness.app import answer
    from logwitness.graph.wiring import build_graph

    build_graph()
    while True:
        try:
            request, folder = pipe.recv()
        except EOFError:
            return
        os.chdir(folder)
        try:
            report = answer(request, settings, on_step=lambda step: pipe.send(("step", step.model_dump_json())))
            pipe.send(("report", report.model_dump_json()))
        except LogwitnessError as error:
            pipe.send(("error", str(error)))
