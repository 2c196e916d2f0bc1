"""A log file, wherever its bytes are: on disk, compressed, or spooled from an archive or a stream."""

import bz2
import gzip
import io
import lzma
import os
import threading
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal, cast

import zstandard

Compression = Literal["gzip", "bzip2", "xz", "zstd"]

# What reading a damaged or vanished file can raise, whichever library reads it.
READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, zstandard.ZstdError)

RECORD_MARK = "\x1e"

# A spool has one position for all its readers and its writer. Windows has no pread, which would need no lock.
SPOOL_POSITION = threading.Lock()

_MAGIC: dict[tuple[bytes, ...], Compression] = {
    (b"\x1f\x8b",): "gzip",
    tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)): "bzip2",
    (b"\xfd7zXZ\x00",): "xz",
    (b"\x28\xb5\x2f\xfd",): "zstd",
}


@dataclass(frozen=True)
class Problem:
    """A file, or part of one, that could not be read."""

    path: str
    reason: str


@dataclass(frozen=True)
class Extent:
    """A run of bytes in an open spool. It is valid only in this process, until its Discovery is closed."""

    descriptor: int
    start: int
    length: int


@dataclass(frozen=True)
class Provenance:
    """The store that a file's lines were fetched from."""

    store: str
    link: str
    """With a record's id after it, the URL of that record; or empty."""
    ids: Extent | None = None
    """For each line of the file, a line with the id of its record."""


@dataclass(frozen=True)
class LogFile:
    """One file of logs."""

    path: str
    """As cited: `logs/nova/nova-api.log.1`, `bundle.tar.gz!/var/log/syslog` or `<stdin>`."""
    stream: str
    """Its place under the given root, without rotation or compression suffix."""
    service: str
    """Who wrote it, going by its name. A line that names its own service overrides this."""
    size: int
    """Bytes as stored, so before decompression."""
    recheckable: bool = True
    modified: float = 0.0
    marked: bool = False
    """Each line is the file's own, then RECORD_MARK, then the record that is cited by that line, if there is one."""
    compression: Compression | None = None
    extent: Extent | None = None
    """Where the bytes are if not at `path`."""
    provenance: Provenance | None = None


def compression_of(head: bytes) -> Compression | None:
    """The compression that a file's first bytes show. Names lie: logrotate can compress without renaming."""
    return next((kind for magic, kind in _MAGIC.items() if head.startswith(magic)), None)


def describe(error: BaseException) -> str:
    """A read error in a few plain words."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return "the compressed data ends early" if isinstance(error, EOFError) else f"damaged data ({error})"


@contextmanager
def open_bytes(file: LogFile) -> Iterator[io.BufferedIOBase]:
    """The file's bytes, decompressed. Only an uncompressed file can seek."""
    with ExitStack() as stack:
        stored: IO[bytes]
        if file.extent:
            stored = io.BufferedReader(_Window(file.extent))
        else:
            stored = stack.enter_context(Path(file.path).open("rb"))
        match file.compression:
            case "gzip":
                yield stack.enter_context(gzip.GzipFile(fileobj=stored))
            case "bzip2":
                yield stack.enter_context(bz2.BZ2File(stored))
            case "xz":
                yield stack.enter_context(lzma.LZMAFile(stored))
            case "zstd":
                yield stack.enter_context(io.BufferedReader(_Zstd(stored)))
            case None:
                yield cast("io.BufferedIOBase", stored)


class _Window(io.RawIOBase):
    """An extent as a file of its own. It keeps its own position, so threads can share the spool."""

    def __init__(self, extent: Extent) -> None:
        self._extent = extent
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._extent.length)[whence])
        return self._position

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        wanted = max(0, min(len(buffer), self._extent.length - self._position))
        with SPOOL_POSITION:
            os.lseek(self._extent.descriptor, self._extent.start + self._position, os.SEEK_SET)
            data = os.read(self._extent.descriptor, wanted)
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


class _Zstd(io.RawIOBase):
    """A zstd reader that raises EOFError on a truncated file, as the others do; the library's own ends in silence."""

    # Input is fed in small steps because each step is expanded whole, by up to 32,000 times.
    _STEP = 4096

    def __init__(self, stored: IO[bytes]) -> None:
        self._stored = stored
        self._frame = zstandard.ZstdDecompressor().decompressobj()
        self._ready = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        while not self._ready:
            data = (self._frame.unused_data if self._frame.eof else b"") or self._stored.read(self._STEP)
            if not data:
                if self._frame.eof:
                    return 0
                raise EOFError
            if self._frame.eof:
                self._frame = zstandard.ZstdDecompressor().decompressobj()
            self._ready = memoryview(self._frame.decompress(data))
        count = min(len(buffer), len(self._ready))
        buffer[:count] = self._ready[:count]
        self._ready = self._ready[count:]
        return count
