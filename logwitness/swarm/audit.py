"""The append-only audit log: JSON lines, each sealed together with the one before it.

A chain cannot show that its own end is missing, so a second file holds the sealed count and the last hash.
"""

import hmac
import json
import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock

from logwitness.errors import InputError, LogwitnessError

AUDIT_VERSION = 1
_KEY_BYTES = 32


class TamperedError(LogwitnessError):
    """The audit log is not as it was written. The message says where."""


class AuditLog:
    """Any number of processes may append; a lock puts them in order."""

    def __init__(self, home: Path) -> None:
        self.folder = home / "audit"
        self.path, self._head, self._key_file = (self.folder / name for name in ("log.jsonl", "head.json", "key"))

    @property
    def exists(self) -> bool:
        return any(path.exists() for path in (self.path, self._head, self._key_file))

    def append(self, kind: str, data: Mapping[str, Any]) -> None:
        """Add an entry, and have it on the disk before returning."""
        with self._locked() as file:
            key = self._key(create=not self._head.exists() and not file.seek(0, os.SEEK_END))
            count, last, size = self._catch_up(key, file)
            entry = {"version": AUDIT_VERSION, "number": count + 1, "time": datetime.now(UTC).isoformat(), "kind": kind}
            entry |= {"data": data, "previous": last}
            seal = _seal(key, entry)
            file.write(line := f"{json.dumps(entry | {'hash': seal})}\n".encode())
            file.flush()
            os.fsync(file.fileno())
            self._write_head(key, count + 1, seal, size + len(line))

    def entries(self) -> Iterator[dict[str, Any]]:
        """Every entry, each checked before it is given. Raises `TamperedError`, at the latest after the last one."""
        if not self.exists:
            return
        with self._locked() as file:
            key = self._key(create=False)
            count, sealed, _ = self._read_head(key)
            file.seek(0)
            number, last = 0, ""
            for line in file:
                if number >= count and not line.endswith(b"\n"):
                    break  # A write that a crash cut short, and that was never acknowledged.
                entry = _checked(key, line, number := number + 1, last)
                last = entry["hash"]
                if number == count and last != sealed:
                    raise TamperedError(f"entry {number} is not the one that was written")
                yield entry
            if number < count:
                raise TamperedError(f"the end is cut off: {count} entries were written, and {number} are left")

    @contextmanager
    def _locked(self) -> Iterator[BinaryIO]:
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self.folder / "lock"), self.path.open("a+b") as file:
                yield file
        except OSError as error:
            raise InputError(f"the audit log in {self.folder} cannot be used: {error.strerror}") from error

    def _key(self, create: bool) -> bytes:
        if create:
            self._key_file.touch(mode=0o600)
            self._key_file.write_bytes(key := secrets.token_bytes(_KEY_BYTES))
            self._write_head(key, 0, "", 0)
        if not self._key_file.exists():
            raise TamperedError(f"its key, {self._key_file}, is gone")
        return self._key_file.read_bytes()

    def _catch_up(self, key: bytes, file: BinaryIO) -> tuple[int, str, int]:
        """The true end. After a crash the log may be an entry ahead of the head, or end in half of one."""
        count, last, size = self._read_head(key)
        if file.seek(0, os.SEEK_END) < size:
            raise TamperedError(f"the audit log {self.path} has been cut; move its folder away to begin a new one")
        file.seek(size)
        for line in file.readlines():
            if line.endswith(b"\n"):
                count, last, size = count + 1, _checked(key, line, count + 1, last)["hash"], size + len(line)
        file.truncate(size)
        return count, last, size

    def _read_head(self, key: bytes) -> tuple[int, str, int]:
        try:
            head = json.loads(self._head.read_bytes())
            if hmac.compare_digest(head.pop("seal"), _seal(key, head)):
                return head["count"], head["last"], head["size"]
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise TamperedError(f"the record of its length, {self._head}, is gone or damaged") from error
        raise TamperedError(f"the record of its length, {self._head}, has been edited")

    def _write_head(self, key: bytes, count: int, last: str, size: int) -> None:
        head = {"count": count, "last": last, "size": size}
        (draft := self._head.with_suffix(".new")).write_text(json.dumps(head | {"seal": _seal(key, head)}))
        draft.replace(self._head)


def _checked(key: bytes, line: bytes, number: int, previous: str) -> dict[str, Any]:
    try:
        entry: dict[str, Any] = json.loads(line)
        sealed = hmac.compare_digest(entry["hash"], _seal(key, {k: v for k, v in entry.items() if k != "hash"}))
    except (ValueError, KeyError, TypeError) as error:
        raise TamperedError(f"line {number} is not an entry") from error
    if not sealed or line != f"{json.dumps(entry)}\n".encode():
        raise TamperedError(f"line {number} has been edited")
    if (entry["number"], entry["previous"]) != (number, previous):
        raise TamperedError(f"an entry before line {number} has been removed, or the order changed")
    if entry["version"] > AUDIT_VERSION:
        raise InputError(f"line {number} of the audit log is from a newer logwitness: upgrade to read it")
    return entry


def _seal(key: bytes, content: Mapping[str, Any]) -> str:
    return hmac.new(key, json.dumps(content, sort_keys=True).encode(), "sha256").hexdigest()
