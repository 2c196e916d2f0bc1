"""The investigations that the server has answered, in SQLite: their questions and reports, and never their logs."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from logwitness.domain.evidence import Model, Moment
from logwitness.domain.report import Report, Verdict
from logwitness.memory.database import Database, Schema

FILE_NAME = "investigations.sqlite"
SCHEMA = Schema(
    "the store of investigations",
    int.from_bytes(b"lgwi"),
    (
        (
            """CREATE TABLE investigations (
                id TEXT PRIMARY KEY, asked REAL NOT NULL, question TEXT NOT NULL, verdict TEXT NOT NULL,
                summary TEXT NOT NULL, source TEXT)""",
            "CREATE INDEX investigations_by_time ON investigations (asked)",
            """CREATE TABLE replies (
                investigation TEXT NOT NULL REFERENCES investigations ON DELETE CASCADE,
                said TEXT NOT NULL, words TEXT NOT NULL, report TEXT NOT NULL)""",
            "CREATE INDEX replies_by_investigation ON replies (investigation)",
            "CREATE TABLE uploads (folder TEXT PRIMARY KEY, until REAL NOT NULL)",
        ),
    ),
)


class Entry(Model):
    """An investigation's first question, and its diagnosis as it stands."""

    id: str
    asked: Moment
    question: str
    verdict: Verdict
    summary: str


class Reply(Model):
    """What the user asked or did, and the report that came of it."""

    said: str
    report: Report


@dataclass(frozen=True)
class Stored:
    """`source` is the JSON of the first question with its logs' names. Uploads have none."""

    entry: Entry
    source: str | None
    thread: tuple[Reply, ...]


class Archive:
    """Every call is one transaction."""

    def __init__(self, home: Path) -> None:
        self._db = Database(home / FILE_NAME, SCHEMA)

    def close(self) -> None:
        self._db.close()

    def begin(self, id: str, asked: datetime, source: str | None, report: Report) -> None:
        """Enter an investigation with its first report."""
        with self._db.transaction():
            values = (id, asked.timestamp(), report.question, report.verdict, report.summary, source)
            self._db.run("INSERT INTO investigations VALUES (?, ?, ?, ?, ?, ?)", *values)
            self._append(id, Reply(said=report.question, report=report))

    def add(self, id: str, reply: Reply) -> None:
        """Add to a thread, unless it has been deleted meanwhile."""
        with self._db.transaction():
            statement = "UPDATE investigations SET verdict = ?, summary = ? WHERE id = ? RETURNING id"
            if self._db.run(statement, reply.report.verdict, reply.report.summary, id):
                self._append(id, reply)

    def find(self, id: str) -> Stored | None:
        if not (rows := self._db.run("SELECT * FROM investigations WHERE id = ?", id)):
            return None
        replies = self._db.run("SELECT said, report FROM replies WHERE investigation = ? ORDER BY rowid", id)
        thread = tuple(Reply(said=said, report=Report.model_validate_json(report)) for said, report in replies)
        return Stored(Entry(**rows[0]), rows[0]["source"], thread)

    def has(self, id: str) -> bool:
        return bool(self._db.run("SELECT 1 FROM investigations WHERE id = ?", id))

    def search(self, text: str, offset: int, limit: int) -> list[Entry]:
        """Newest first: those with every word in some question, answer, service's name or cited line."""
        words = text.casefold().split()
        has_word = " AND EXISTS (SELECT 1 FROM replies WHERE investigation = id AND instr(words, ?))"
        statement = f"SELECT * FROM investigations WHERE 1{has_word * len(words)} ORDER BY asked DESC LIMIT ? OFFSET ?"
        return [Entry(**row) for row in self._db.run(statement, *words, limit, offset)]

    def delete(self, id: str) -> None:
        self._db.run("DELETE FROM investigations WHERE id = ?", id)

    def note_upload(self, folder: Path, until: datetime) -> None:
        """Write down when a folder is due for deletion, in case this server is killed before then."""
        self._db.run("INSERT OR REPLACE INTO uploads VALUES (?, ?)", str(folder), until.timestamp())

    def take_due_uploads(self, now: datetime) -> list[Path]:
        rows = self._db.run("DELETE FROM uploads WHERE until < ? RETURNING folder", now.timestamp())
        return [Path(folder) for (folder,) in rows]

    def _append(self, id: str, reply: Reply) -> None:
        report = reply.report
        words = [reply.said, report.summary, report.answer.text if report.answer else ""]
        words += [finding.service for finding in report.findings] + [item.text or "" for item in report.evidence]
        values = (id, reply.said, "\n".join(words).casefold(), report.model_dump_json())
        self._db.run("INSERT INTO replies VALUES (?, ?, ?, ?)", *values)
