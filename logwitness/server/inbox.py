"""Accepted alerts, in SQLite: the diagnosis of each, the incident that it is part of, and the messages still owed."""

import json
import secrets
import sqlite3
from collections.abc import Sequence
from contextlib import AbstractContextManager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

from logwitness.domain.evidence import Model, Moment
from logwitness.memory.database import Database, Schema
from logwitness.notify.messages import Message
from logwitness.server.alertmanager import Reading
from logwitness.server.schemas import Question

FILE_NAME = "alerts.sqlite"
# Alerts with the same cause are one incident if they begin this close together.
SAME_INCIDENT = timedelta(minutes=15)
# Alertmanager repeats what still fires, so an alert that it has not mentioned for this long is gone.
KEPT = timedelta(days=30)
SCHEMA = Schema(
    "the store of alerts",
    int.from_bytes(b"lgwa"),
    (
        (
            # An incident has the id of its first diagnosis, in whose row `closed` says that it was resolved.
            """CREATE TABLE diagnoses (
                id TEXT PRIMARY KEY, topic TEXT NOT NULL, name TEXT NOT NULL, title TEXT NOT NULL,
                question TEXT NOT NULL, dashboard TEXT, began REAL NOT NULL, asked REAL NOT NULL, seen REAL NOT NULL,
                status TEXT NOT NULL DEFAULT 'queued', error TEXT, cause TEXT, incident TEXT, closed REAL)""",
            "CREATE INDEX diagnoses_by_topic ON diagnoses (topic)",
            "CREATE INDEX diagnoses_by_cause ON diagnoses (cause)",
            "CREATE INDEX diagnoses_by_incident ON diagnoses (incident)",
            """CREATE TABLE alerts (
                fingerprint TEXT NOT NULL, began REAL, ended REAL,
                diagnosis TEXT NOT NULL REFERENCES diagnoses ON DELETE CASCADE)""",
            "CREATE INDEX alerts_by_fingerprint ON alerts (fingerprint)",
            "CREATE INDEX alerts_by_diagnosis ON alerts (diagnosis, ended)",
            # A message's text is erased once it is no longer owed.
            """CREATE TABLE deliveries (
                number INTEGER PRIMARY KEY AUTOINCREMENT, channel TEXT NOT NULL, message TEXT, said TEXT NOT NULL,
                incident TEXT NOT NULL REFERENCES diagnoses ON DELETE CASCADE)""",
            "CREATE INDEX deliveries_by_incident ON deliveries (incident)",
        ),
    ),
)
_FIRES = "EXISTS (SELECT 1 FROM alerts WHERE diagnosis = id AND ended IS NULL)"


class Accepted(Model):
    """One diagnosis that alerts asked for. `incident` is the id of the first one that found the same cause."""

    id: str
    name: str
    title: str
    question: Question
    dashboard: str | None
    began: Moment
    asked: Moment
    status: Literal["queued", "done", "failed"]
    error: str | None
    incident: str | None
    alerts: int
    firing: int
    deliveries: tuple[str, ...]


class Owed(Model):
    """A message that a channel has yet to take."""

    number: int
    channel: str
    message: Message


class Inbox:
    """Make each change within `transaction`."""

    def __init__(self, home: Path) -> None:
        self._db = Database(home / FILE_NAME, SCHEMA)

    def close(self) -> None:
        self._db.close()

    def transaction(self) -> AbstractContextManager[None]:
        return self._db.transaction()

    def known(self, alert: Reading, now: datetime) -> str | None:
        """The diagnosis that this alert has had. One with no start is the same one until it is resolved."""
        same = "fingerprint = ? AND began IS ? AND (began IS NOT NULL OR ended IS NULL)"
        statement = f"UPDATE diagnoses SET seen = ? WHERE id = (SELECT diagnosis FROM alerts WHERE {same}) RETURNING id"
        return self._first(statement, now.timestamp(), alert.fingerprint, _seconds(alert.began))

    def alike(self, alert: Reading) -> str | None:
        """The diagnosis of another alert that fires, and asks the same."""
        return self._first(f"SELECT id FROM diagnoses WHERE topic = ? AND {_FIRES}", alert.topic)

    def ask(self, alert: Reading, dashboard: str | None, now: datetime) -> str:
        """Queue a diagnosis, and give its id."""
        id, question = secrets.token_hex(12), alert.question.model_dump_json(exclude_defaults=True)
        times = _seconds(alert.began or now), now.timestamp(), now.timestamp()
        columns = "id, topic, name, title, question, dashboard, began, asked, seen"
        values = id, alert.topic, alert.name, alert.title, question, dashboard, *times
        self._db.run(f"INSERT INTO diagnoses ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", *values)
        return id

    def add(self, alert: Reading, diagnosis: str) -> None:
        self._db.run("INSERT INTO alerts VALUES (?, ?, NULL, ?)", alert.fingerprint, _seconds(alert.began), diagnosis)

    def resolve(self, alert: Reading, now: datetime) -> set[str]:
        """End it, and any earlier firing of it whose end was never told. Gives the diagnoses that they had."""
        earlier = "fingerprint = ? AND ended IS NULL AND NOT coalesce(began > ?, 0)"
        values = _seconds(alert.ended or now), alert.fingerprint, _seconds(alert.began)
        return {
            id for (id,) in self._db.run(f"UPDATE alerts SET ended = ? WHERE {earlier} RETURNING diagnosis", *values)
        }

    def finish(self, one: Accepted, cause: str, error: str | None) -> str:
        """Gives its incident. One that was called resolved takes in only what had ended by then."""
        statement = (
            "SELECT id FROM diagnoses WHERE cause = ? AND incident = id AND abs(began - ?2) <= ? "
            "AND (closed IS NULL OR (closed >= ?2 AND ? = 0)) ORDER BY began DESC"
        )
        values = cause, one.began.timestamp(), SAME_INCIDENT.total_seconds(), one.firing
        incident = self._first(statement, *values) or one.id
        statement = "UPDATE diagnoses SET status = ?, error = ?, cause = ?, incident = ? WHERE id = ?"
        self._db.run(statement, "failed" if error else "done", error, cause, incident, one.id)
        return incident

    def close_incident(self, incident: str) -> datetime | None:
        """When its last alert ended, if all have and this is the first time of asking."""
        statement = (
            "SELECT sum(ended IS NULL), max(ended) FROM alerts JOIN diagnoses ON diagnosis = id WHERE incident = ?"
        )
        ((firing, ended),) = self._db.run(statement, incident)
        statement = "UPDATE diagnoses SET closed = ? WHERE id = ? AND closed IS NULL RETURNING id"
        return datetime.fromtimestamp(ended, UTC) if not firing and self._first(statement, ended, incident) else None

    def owe(self, incident: str, message: Message, channels: Sequence[str]) -> list[Owed]:
        statement = "INSERT INTO deliveries VALUES (NULL, ?, ?, 'waiting to be sent', ?) RETURNING *"
        return [_owed(self._db.run(statement, key, message.model_dump_json(), incident)[0]) for key in channels]

    def owed(self) -> list[Owed]:
        return list(map(_owed, self._db.run("SELECT * FROM deliveries WHERE message IS NOT NULL ORDER BY number")))

    def note_delivery(self, number: int, said: str, still_owed: bool) -> None:
        statement = "UPDATE deliveries SET said = ?, message = CASE WHEN ? THEN message END WHERE number = ?"
        self._db.run(statement, said, still_owed, number)

    def find(self, id: str) -> Accepted | None:
        return next(iter(self._select("WHERE id = ?", id)), None)

    def queued(self) -> list[Accepted]:
        return self._select("WHERE status = 'queued' ORDER BY rowid")

    def latest(self, limit: int) -> list[Accepted]:
        return self._select("ORDER BY rowid DESC LIMIT ?", limit)

    def forget_old(self, now: datetime) -> None:
        """An incident goes whole, or not at all."""
        old = "SELECT incident FROM diagnoses GROUP BY incident HAVING max(seen) < ?"
        self._db.run(f"DELETE FROM diagnoses WHERE incident IN ({old})", (now - KEPT).timestamp())

    def _select(self, clause: str, *values: object) -> list[Accepted]:
        alerts = "SELECT count(*) FROM alerts WHERE diagnosis = id"
        columns = f"*, ({alerts}) AS alerts, ({alerts} AND ended IS NULL) AS firing"
        return list(map(self._accepted, self._db.run(f"SELECT {columns} FROM diagnoses {clause}", *values)))

    def _accepted(self, row: sqlite3.Row) -> Accepted:
        deliveries = self._db.run("SELECT said FROM deliveries WHERE incident = ? ORDER BY number", row["incident"])
        # Its names are checked when it is diagnosed, so that a bad one fails alone.
        question = Question.model_construct(**json.loads(row["question"]))
        question.compare = question.compare and (question.compare[0], question.compare[1])
        return Accepted.model_validate(
            {**dict(row), "question": question, "deliveries": [row[0] for row in deliveries]}
        )

    def _first(self, statement: str, *values: object) -> str | None:
        return next((str(row[0]) for row in self._db.run(statement, *values)), None)


def _owed(row: sqlite3.Row) -> Owed:
    return Owed(number=row["number"], channel=row["channel"], message=Message.model_validate_json(row["message"]))


def _seconds(time: datetime | None) -> float | None:
    return time.timestamp() if time else None
