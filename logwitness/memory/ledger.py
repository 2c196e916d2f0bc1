"""The record of incidents, plans and outcomes. An action is written here before it is taken."""

import sqlite3
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Self

from logwitness.domain.action import Action, Attempt, Change, Decision, History, Incident, Outcome, Plan
from logwitness.domain.report import FaultClass
from logwitness.errors import InputError
from logwitness.memory.database import Database, Schema

FILE_NAME = "ledger.sqlite"
MIGRATIONS = (
    (
        """CREATE TABLE incidents (
            id TEXT PRIMARY KEY, scope TEXT NOT NULL, time REAL NOT NULL, service TEXT NOT NULL, fault_class TEXT,
            template TEXT NOT NULL, signature TEXT NOT NULL, open INTEGER NOT NULL)""",
        "CREATE INDEX incidents_by_signature ON incidents (signature, open)",
        "CREATE INDEX incidents_by_template ON incidents (template)",
        """CREATE TABLE attempts (
            id TEXT PRIMARY KEY, incident TEXT NOT NULL REFERENCES incidents ON DELETE CASCADE,
            action TEXT, target TEXT, plan TEXT NOT NULL, decision TEXT, change TEXT,
            status TEXT NOT NULL, detail TEXT NOT NULL, seconds REAL, started REAL, undone REAL)""",
        "CREATE INDEX attempts_by_incident ON attempts (incident)",
        "CREATE INDEX attempts_by_start ON attempts (started)",
        "CREATE UNIQUE INDEX never_twice ON attempts (incident, action, target) WHERE started IS NOT NULL",
        """CREATE TABLE embeddings (
            model TEXT NOT NULL, template TEXT NOT NULL, vector BLOB NOT NULL, PRIMARY KEY (model, template))""",
    ),
    ("ALTER TABLE incidents ADD COLUMN diagnosis TEXT NOT NULL DEFAULT ''",),
)
SCHEMA = Schema("the ledger", int.from_bytes(b"lgwt"), MIGRATIONS)
# The same fault, seen within this time of an incident that was never closed, is that incident: its run was killed.
RESUME = timedelta(hours=1)


@dataclass(frozen=True)
class Lesson:
    """The last thing learnt about one action on one template of one service."""

    incident: str
    service: str
    template: str
    action: Action
    worked: bool


class Ledger:
    """Every call is one transaction. Close it when the run ends."""

    def __init__(self, path: Path | None) -> None:
        self._db = Database(path, SCHEMA)

    @classmethod
    def at(cls, home: Path) -> Self:
        """The ledger in a user's folder."""
        return cls(home / FILE_NAME)

    def close(self) -> None:
        """Release the file."""
        self._db.close()

    def open_incident(self, new: Incident, signature: str) -> Incident:
        """Enter an incident, unless it is known by its id or is still open under its signature."""
        with self._db.transaction():
            if known := self._db.run(
                "SELECT * FROM incidents WHERE id = ? OR (signature = ? AND open AND time > ?) ORDER BY id != ?",
                *(new.id, signature, (new.time - RESUME).timestamp(), new.id),
            ):
                return Incident(**known[0])
            values = (new.id, new.scope, new.time.timestamp(), new.service, new.fault_class, new.template, signature)
            self._db.run("INSERT INTO incidents VALUES (?, ?, ?, ?, ?, ?, ?, 1, ?)", *values, new.diagnosis)
        return new

    def close_incident(self, id: str) -> None:
        """From now on the same fault is a new incident."""
        self._db.run("UPDATE incidents SET open = 0 WHERE id = ?", id)

    def incident(self, id: str) -> Incident:
        """The incident with this id."""
        if not (rows := self._db.run("SELECT * FROM incidents WHERE id = ?", id)):
            raise InputError(f"there is no incident {id}; see logwitness memory list")
        return Incident(**rows[0])

    def incidents(self, limit: int = -1) -> list[Incident]:
        """The incidents, last entered first."""
        return [Incident(**row) for row in self._db.run("SELECT * FROM incidents ORDER BY rowid DESC LIMIT ?", limit)]

    def add_plan(self, plan: Plan) -> Plan:
        """Enter a plan, and return it with its id: its incident's and a number."""
        with self._db.transaction():
            ((count,),) = self._db.run("SELECT count(*) FROM attempts WHERE incident = ?", plan.incident)
            plan = plan.model_copy(update={"id": f"{plan.incident}-{count + 1}"})
            self._db.run(
                "INSERT INTO attempts (id, incident, action, target, plan, status, detail) "
                "VALUES (?, ?, ?, ?, ?, 'planned', '')",
                *(plan.id, plan.incident, plan.action, plan.target and plan.target.name, plan.model_dump_json()),
            )
        return plan

    def attempt(self, id: str) -> Attempt:
        """The plan with this id, and what came of it."""
        if not (rows := self._db.run("SELECT * FROM attempts WHERE id = ?", id)):
            raise InputError(f"there is no action {id}; see logwitness memory list")
        return _attempt(rows[0])

    def attempts(self, incident: str) -> list[Attempt]:
        """The plans of an incident, in order."""
        return [
            _attempt(row) for row in self._db.run("SELECT * FROM attempts WHERE incident = ? ORDER BY rowid", incident)
        ]

    def attempts_on(self, target: str) -> list[Attempt]:
        """Every plan that was aimed at this target."""
        return [_attempt(row) for row in self._db.run("SELECT * FROM attempts WHERE target = ? ORDER BY rowid", target)]

    def history(self, incident: str) -> History:
        """An incident with its plans."""
        return History(incident=self.incident(incident), attempts=tuple(self.attempts(incident)))

    def started_since(self, scope: str, since: datetime) -> list[Attempt]:
        """The actions begun on a system after this time, whatever came of them."""
        rows = self._db.run(
            "SELECT attempts.* FROM attempts JOIN incidents ON incident = incidents.id "
            "WHERE started > ? AND scope = ? ORDER BY started",
            *(since.timestamp(), scope),
        )
        return [_attempt(row) for row in rows]

    def leave(self, decision: Decision, outcome: Outcome) -> None:
        """Note why a plan was not carried out. A plan that has been begun is left as it is."""
        self._db.run(
            "UPDATE attempts SET decision = ?, status = ?, detail = ? WHERE id = ? AND started IS NULL",
            *(decision.model_dump_json(), outcome.status, outcome.detail, outcome.plan),
        )

    def begin(
        self, decision: Decision, change: Change, now: datetime, objection: Callable[[], str | None]
    ) -> str | None:
        """Write the intent to act, or return the objection. No other writer comes between the two."""
        with self._db.transaction():
            if reason := objection():
                return reason
            self._db.run(
                "UPDATE attempts SET decision = ?, change = ?, status = "
                "'started', detail = ?, started = ? WHERE id = ?",
                *(decision.model_dump_json(), change.model_dump_json(), change.summary, now.timestamp(), decision.plan),
            )
        return None

    def finish(self, outcome: Outcome) -> None:
        """Note what came of an action. Nothing can be learnt about one that was never begun."""
        self._db.run(
            "UPDATE attempts SET status = ?, detail = ?, seconds = ? WHERE id = ? AND started IS NOT NULL",
            *(outcome.status, outcome.detail, outcome.seconds, outcome.plan),
        )

    def mark_undone(self, id: str, now: datetime) -> None:
        """Note that an action was reverted."""
        self._db.run("UPDATE attempts SET undone = ? WHERE id = ?", now.timestamp(), id)

    def lessons(self, scope: str, fault_class: FaultClass | None) -> list[Lesson]:
        """What was checked to work or to fail on this system for this class of fault, newest first."""
        rows = self._db.run(
            "SELECT incident, service, template, action, status, max(attempts.rowid) AS latest "
            "FROM attempts JOIN incidents ON incident = incidents.id "
            "WHERE scope = ? AND fault_class IS ? AND template != '' AND status IN ('success', 'failure') "
            "GROUP BY service, template, action ORDER BY latest DESC",
            *(scope, fault_class),
        )
        return [Lesson(row[0], row[1], row[2], row[3], row[4] == "success") for row in rows]

    def templates(self) -> list[str]:
        """Every remembered template."""
        return [row[0] for row in self._db.run("SELECT DISTINCT template FROM incidents WHERE template != ''")]

    def vectors(self, model: str) -> dict[str, bytes]:
        """The cached embedding of each template."""
        return {
            row[0]: row[1] for row in self._db.run("SELECT template, vector FROM embeddings WHERE model = ?", model)
        }

    def keep_vectors(self, model: str, vectors: Mapping[str, bytes]) -> None:
        """Cache embeddings."""
        with self._db.transaction():
            for template, vector in vectors.items():
                self._db.run("INSERT OR REPLACE INTO embeddings VALUES (?, ?, ?)", model, template, vector)

    def forget(self, ids: list[str]) -> None:
        """Erase incidents with their plans, and the embeddings that no other incident uses."""
        with self._db.transaction():
            for id in ids:
                self._db.run("DELETE FROM incidents WHERE id = ?", id)
            self._db.run("DELETE FROM embeddings WHERE template NOT IN (SELECT template FROM incidents)")


def _attempt(row: sqlite3.Row) -> Attempt:
    return Attempt(
        plan=Plan.model_validate_json(row["plan"]),
        outcome=Outcome(plan=row["id"], status=row["status"], detail=row["detail"], seconds=row["seconds"]),
        decision=row["decision"] and Decision.model_validate_json(row["decision"]),
        change=row["change"] and Change.model_validate_json(row["change"]),
        started=row["started"],
        undone=row["undone"],
    )
