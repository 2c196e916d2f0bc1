"""Follows a pipe: standard input, journalctl or ssh."""

import os
import select
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from logwitness.errors import InputError, UnavailableError
from logwitness.sources.inputs.files import STDIN
from logwitness.sources.inputs.journal import FIELDS, UNIT
from logwitness.sources.inputs.logfile import LogFile, describe
from logwitness.watch.feed import POLL_BYTES, Chunk, Cutter

# A pipe holds only 64 KiB, so a fast writer is given this long to fill it again before a read gives up.
_REFILL_SECONDS = 0.005


class Pipe:
    """The lines of an open descriptor. `on_end` is called when its writer has gone."""

    def __init__(
        self, file: LogFile, descriptor: int, on_end: Callable[[], None] | None = None, first_line: int = 1
    ) -> None:
        self._cutter, self._descriptor, self._on_end = Cutter(file, first_line), descriptor, on_end
        self._service, self._ended = file.service, False

    def services(self) -> set[str]:
        return set() if self._ended else {self._service}

    def history(self) -> list[Chunk]:
        return []

    def read(self) -> list[Chunk] | None:
        if self._ended:
            if self._on_end:
                self._on_end()
            return None
        data = bytearray()
        for _ in range(POLL_BYTES >> 15):
            if len(data) >= POLL_BYTES or not select.select([self._descriptor], [], [], _REFILL_SECONDS)[0]:
                break
            if not (piece := os.read(self._descriptor, POLL_BYTES)):
                self._ended = True
                break
            data += piece
        return self._cutter.cut(bytes(data), last=self._ended)


def follow_stdin() -> Pipe:
    """Standard input, to its end."""
    return Pipe(LogFile(STDIN, "stdin", "stdin", 0, recheckable=False), sys.stdin.fileno())


def follow_journal(unit: str) -> AbstractContextManager[Pipe]:
    """The new entries of one unit, or of all."""
    path = f"journal:{unit}"
    if not UNIT.fullmatch(unit):
        raise InputError(f"{path}: not the name of a unit; write it as in journal:nginx.service")
    command = ["journalctl", "--follow", "--lines=0", "--all", "--output=json", f"--output-fields={FIELDS}"]
    command += [f"--unit={unit}"] if unit else []
    file = LogFile(path, path, unit.removesuffix(".service") or "journal", 0, recheckable=False)
    return follow_command(file, command)


@contextmanager
def follow_command(file: LogFile, command: list[str], first_line: int = 1) -> Iterator[Pipe]:
    """What a command prints. It is meant to run for ever, so its end is an error. Its input stays open until ours."""
    path, program = file.path, command[0]
    with tempfile.TemporaryFile() as errors:
        try:
            # In a session of its own, so that Ctrl-C reaches only us and the end of it is no error.
            process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, start_new_session=True
            )
        except OSError as error:
            raise UnavailableError(f"{path} needs {program}, which cannot be run: {describe(error)}") from error

        def on_end() -> None:
            status = process.wait()
            errors.seek(0)
            said = " ".join(errors.read(500).decode(errors="replace").split())
            raise UnavailableError(f"{path}: {program} stopped: {said or f'exit status {status}'}")

        with process:
            assert process.stdout is not None
            try:
                yield Pipe(file, process.stdout.fileno(), on_end, first_line)
            finally:
                process.terminate()
