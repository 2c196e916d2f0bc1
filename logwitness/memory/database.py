"""A SQLite file: its numbered migrations, and transactions that a kill cannot leave half done."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import RLock

from logwitness.errors import InputError

# Transactions take milliseconds, so a lock held this long is a stuck process.
BUSY_SECONDS = 20


@dataclass(frozen=True)
class Schema:
    """A file's version is the number of `migrations` that it has had. Add to the end, and never edit a shipped one."""

    name: str
    application_id: int
    migrations: tuple[tuple[str, ...], ...]


class Database:
    """One connection, which threads take turns to use. With no path it lives in RAM."""

    def __init__(self, path: Path | None, schema: Schema) -> None:
        self._name, self._schema = f"{schema.name} {path}" if path else schema.name, schema
        self._lock = RLock()
        try:
            if path and not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch(mode=0o600)
            self._connection = sqlite3.connect(
                path or ":memory:", BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"{self._name} cannot be opened: {error}") from error
        self._connection.row_factory = sqlite3.Row
        try:
            # EXTRA: an intent is on the disk before its action begins, even if the power then fails.
            for setting in ("synchronous = EXTRA", "foreign_keys = ON", "secure_delete = ON"):
                self.run(f"PRAGMA {setting}")
            if self._version() < len(self._schema.migrations):
                self._migrate()
        except InputError:
            self.close()
            raise

    def run(self, statement: str, *values: object) -> list[sqlite3.Row]:
        """Run one statement and return its rows."""
        with self._lock:
            try:
                return self._connection.execute(statement, values).fetchall()
            except sqlite3.Error as error:
                raise InputError(f"{self._name} cannot be used: {error}") from error

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Shut out every other writer, in this process or another. All of it is kept, or none."""
        with self._lock:
            self.run("BEGIN IMMEDIATE")
            try:
                yield
                self.run("COMMIT")
            finally:
                self._connection.rollback()

    def close(self) -> None:
        """Release the file."""
        self._connection.close()

    def _version(self) -> int:
        ((version, application, tables),) = self.run(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version, pragma_application_id"
        )
        if tables and application != self._schema.application_id:
            raise InputError(f"{self._name} is another program's database: move it away")
        if version > len(self._schema.migrations):
            raise InputError(f"{self._name} has version {version}, from a newer logwitness: upgrade to read it")
        return int(version)

    def _migrate(self) -> None:
        with self.transaction():
            for migration in self._schema.migrations[self._version() :]:
                for statement in migration:
                    self.run(statement)
            self.run(f"PRAGMA application_id = {self._schema.application_id}")
            self.run(f"PRAGMA user_version = {len(self._schema.migrations)}")
