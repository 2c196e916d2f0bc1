"""Tar and zip bundles. Members go to the spool, never to a path, so a member's name cannot touch the disk."""

import calendar
import posixpath
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO

from logwitness.errors import InputError
from logwitness.sources import limits
from logwitness.sources.inputs.logfile import READ_ERRORS, Extent, LogFile, Problem, describe, open_bytes
from logwitness.sources.inputs.spool import Spool

# zipfile raises RuntimeError for a password, and NotImplementedError, a kind of it, for an unknown method.
_ARCHIVE_ERRORS = (*READ_ERRORS, tarfile.TarError, zipfile.BadZipFile, RuntimeError)
_COPY_BYTES = 1 << 16


@dataclass(frozen=True)
class Member:
    """A regular file of an archive, now in the spool."""

    name: str
    modified: float
    extent: Extent


@dataclass(frozen=True)
class _Entry:
    name: str
    modified: float
    size: int
    open: Callable[[], IO[bytes] | None]


@dataclass
class Allowance:
    """What an archive, with the archives inside it, may still give."""

    path: str
    size: int
    members: int = limits.ARCHIVE_MEMBERS

    def take(self, size: int) -> None:
        """Count a member by its declared size, which both libraries hold it to, before any of it is expanded."""
        self.size -= size
        self.members -= 1
        if self.size < 0:
            raise OverLimitError(f"it expands to over {limits.EXPANSION} times its size, the limit; unpack it yourself")
        if self.members < 0:
            raise OverLimitError(f"it holds over {limits.ARCHIVE_MEMBERS:,} files, the limit; unpack it yourself")


class OverLimitError(InputError):
    """An archive is past a stated limit, and is refused whole."""


def is_archive(head: bytes) -> bool:
    """Whether these first bytes, after decompression, open a zip or a tar."""
    return _is_zip(head) or head[257:263] in (b"ustar\0", b"ustar ")


def unpack(
    archive: LogFile, head: bytes, spool: Spool, allowance: Allowance, wanted: Callable[[str], bool]
) -> Iterator[Member | Problem]:
    """Spool the wanted members. Damage loses only what lies in or after it."""
    try:
        for entry in _zip_entries(archive) if _is_zip(head) else _tar_entries(archive):
            allowance.take(entry.size)
            name = posixpath.normpath("/" + entry.name.replace("\\", "/")).lstrip("/")
            if not wanted(name):
                continue
            start = spool.size
            try:
                if content := entry.open():
                    with content:
                        spool.add(iter(partial(content.read, _COPY_BYTES), b""))
            except _ARCHIVE_ERRORS as error:
                reason = "it needs a password" if "password" in str(error) else describe(error)
                yield Problem(f"{archive.path}!/{name}", f"not read to its end: {reason}")
                if spool.size == start:
                    continue
            yield Member(name, entry.modified, spool.since(start))
    except _ARCHIVE_ERRORS as error:
        yield Problem(archive.path, f"the archive was not read to its end: {describe(error)}")


def _is_zip(head: bytes) -> bool:
    return head.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def _tar_entries(archive: LogFile) -> Iterator[_Entry]:
    with open_bytes(archive) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
        for info in tar:
            if info.isreg():
                yield _Entry(info.name, info.mtime, info.size, partial(tar.extractfile, info))


def _zip_entries(archive: LogFile) -> Iterator[_Entry]:
    with open_bytes(archive) as stream, zipfile.ZipFile(stream) as bundle:
        for info in bundle.infolist():
            if not info.is_dir():
                year, month, *rest = info.date_time
                modified = calendar.timegm((year, min(max(month, 1), 12), *rest))
                yield _Entry(info.filename, modified, info.file_size, partial(bundle.open, info))
