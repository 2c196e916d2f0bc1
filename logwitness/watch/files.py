"""Follows files through rotation and truncation. A file is known by its inode, so a rename loses nothing."""

import glob
import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from logwitness.errors import InputError
from logwitness.sources.inputs.logfile import LogFile, compression_of, describe
from logwitness.sources.inputs.names import service_of, stream_of
from logwitness.watch.feed import POLL_BYTES, Chunk, Cutter

# Each followed file is held open; this stays under the usual limit of 1,024 descriptors.
MOST_FILES = 500
# Enough of a file's past to learn its usual rates, read in a moment.
HISTORY_BYTES = 256 << 10
# A program goes on writing to a renamed log until it is told to reopen it.
LINGER_SECONDS = 30.0
_LOOK_SECONDS = 0.5
# The bytes before the read position. If they change, the file was truncated and has already grown again.
_MARK_BYTES = 64


class _Tail:
    """One open file, and how far it has been read."""

    def __init__(self, path: str, generation: int, from_start: bool) -> None:
        self.path, self.generation, self.active = path, generation, time.monotonic()
        self._opened = Path(path).open("rb", buffering=0)  # noqa: SIM115
        self._file = LogFile(path, stream_of(Path(path).name), service_of(path), 0, recheckable=False)
        head = self._at(0, 16)
        self._is_text = compression_of(head) is None and b"\0" not in head.lstrip(b"\0")
        self._offset, lines = (0, 0) if from_start or not self._is_text else self._end()
        self._mark = self._before(_MARK_BYTES)
        self._cutter = Cutter(self._file, lines + 1, generation)

    def history(self) -> list[Chunk]:
        data = self._before(HISTORY_BYTES)
        return Cutter(self._file).cut(data if len(data) == self._offset else data.partition(b"\n")[2])

    def read(self) -> list[Chunk]:
        if not self._is_text:
            return []
        chunks = []
        if self._before(_MARK_BYTES) != self._mark:
            chunks = self._cutter.cut(b"", last=True)
            self._offset, self._mark, self.generation = 0, b"", self.generation + 1
            self._cutter = Cutter(self._file, 1, self.generation)
        if data := self._at(self._offset, POLL_BYTES):
            self._offset += len(data)
            self._mark, self.active = (self._mark + data[-_MARK_BYTES:])[-_MARK_BYTES:], time.monotonic()
        return chunks + self._cutter.cut(data)

    def close(self) -> list[Chunk]:
        self._opened.close()
        return self._cutter.cut(b"", last=True)

    def _at(self, offset: int, size: int) -> bytes:
        self._opened.seek(offset)
        return self._opened.read(size)

    def _before(self, size: int) -> bytes:
        return self._at(max(0, self._offset - size), min(size, self._offset))

    def _end(self) -> tuple[int, int]:
        """The place after the last whole line, and the number of lines up to it, for citing those to come."""
        end = lines = 0
        for start in range(0, os.fstat(self._opened.fileno()).st_size, POLL_BYTES):
            data = self._at(start, POLL_BYTES)
            if count := data.count(b"\n"):
                end, lines = start + data.rfind(b"\n") + 1, lines + count
        return end, lines


class Files:
    """The files that some paths, folders and globs name, now or later."""

    def __init__(self, specs: Sequence[str], from_start: bool = False) -> None:
        self._specs = [os.path.expanduser(spec) for spec in specs]  # noqa: PTH111
        self._tails: dict[tuple[int, int], _Tail] = {}
        self._looked = time.monotonic()
        for spec in self._specs:
            if not Path(spec).is_dir() and not any(_named(spec)):
                raise InputError(f"{spec or repr(spec)}: no such file or folder")
        try:
            self._open_new(from_start, at_start=True)
        except InputError:
            self.close()
            raise

    def services(self) -> set[str]:
        return {service_of(tail.path) for tail in self._tails.values()}

    def history(self) -> list[Chunk]:
        return [chunk for tail in self._tails.values() for chunk in tail.history()]

    def read(self) -> list[Chunk]:
        chunks = [chunk for tail in self._tails.values() for chunk in tail.read()]
        if (now := time.monotonic()) - self._looked >= _LOOK_SECONDS:
            self._looked, named = now, self._open_new(from_start=True, at_start=False)
            for inode, tail in list(self._tails.items()):
                if inode not in named and now - tail.active > LINGER_SECONDS:
                    chunks += self._tails.pop(inode).close()
        return chunks

    def close(self) -> None:
        while self._tails:
            self._tails.popitem()[1].close()

    def _open_new(self, from_start: bool, at_start: bool) -> set[tuple[int, int]]:
        """Start on each file not yet followed, and give the inodes of all that are still named."""
        paths = dict.fromkeys(path for spec in self._specs for path in _named(spec))
        named = set()
        for path in paths:
            # Beside app.log, app.log.1 is a past or a copy of it.
            if stream_of(path) != path and stream_of(path) in paths:
                continue
            try:
                status = Path(path).stat()
                named.add(inode := (status.st_dev, status.st_ino))
                if inode not in self._tails:
                    self._tails[inode] = _Tail(path, self._next_generation(path), from_start)
            except OSError as error:
                # In the middle of a rotation a file may be gone, or not yet have its permissions.
                if at_start:
                    raise InputError(f"{path}: cannot be read: {describe(error)}") from error
            if len(self._tails) > MOST_FILES:
                raise InputError(f"over {MOST_FILES} files match, the most that can be followed; name fewer")
        return named

    def _next_generation(self, path: str) -> int:
        earlier = [tail for tail in self._tails.values() if tail.path == path]
        for tail in earlier:
            tail.active = time.monotonic()
        # A clock reading, so that it is larger than that of any file that had this name and is closed.
        return time.monotonic_ns()


def _named(spec: str) -> Iterator[str]:
    matches = [spec] if os.path.lexists(spec) else sorted(glob.glob(spec, recursive=True))  # noqa: PTH207
    for match in matches:
        if Path(match).is_dir():
            for folder, _, names in sorted(os.walk(match)):
                inside = (Path(folder, name) for name in sorted(names) if not name.startswith("."))
                yield from (str(path) for path in inside if path.is_file())
        elif Path(match).is_file():
            yield match
