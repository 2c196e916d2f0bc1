"""logwitness as a player: it puts the observation through the product's graph, and turns the report into moves."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from logwitness.analysis.case import Case
from logwitness.analysis.opening import open_case
from logwitness.analysis.rank.model import load_ranker
from logwitness.config import Settings
from logwitness.domain.record import LogRecord
from logwitness.domain.report import IncidentSummary, Report
from logwitness.domain.request import Request
from logwitness.execution.llm.ladder import Ladder
from logwitness.graph.running import run_graph
from logwitness.nodes.state import Context
from logwitness.simulation.lines import LineClass
from logwitness.triage.grading import LINE_REWARDS
from logwitness.triage.line_classes import class_of
from logwitness.triage.tasks import Move, Sight


class Entrant:
    """It plans all its moves from the first observation."""

    def __init__(self, settings: Settings, llm: str = "none") -> None:
        self._settings, self._ladder = settings, Ladder(llm, settings)
        self._ladder.check()
        self._moves: Iterator[Move] = iter(())

    def move(self, sight: Sight) -> Move:
        if sight.previous_action_result is None:
            self._moves = iter(self._plan(sight))
        return next(self._moves)

    def close(self) -> None:
        self._ladder.close()

    def _plan(self, sight: Sight) -> list[Move]:
        with ExitStack() as resources:
            path = Path(resources.enter_context(tempfile.TemporaryDirectory()), "logs.jsonl")
            rows = (
                {
                    "timestamp": e.timestamp,
                    "level": e.level,
                    "service": e.source,
                    "host": e.metadata.get("host"),
                    "message": e.message,
                }
                for e in sight.log_entries
            )
            path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
            request = Request(current_logs=(str(path),))
            case = open_case(request, self._settings, resources)
            report = run_graph(
                {"request": request, "case": case}, Context(self._settings, self._ladder, resources=resources)
            )
            found = _lines_of(report, case)
            records = [LogRecord.from_row(row) for row in case.incident.records().sort("line").iter_rows(named=True)]
        entries = case.catalogue.recognise([r.headline for r in records], [r.service for r in records])
        read = load_ranker().words.read
        troubled = {index for lines in found.values() for index in lines}
        attacked = {index for one, lines in found.items() if one.incident_type == "security_breach" for index in lines}
        classes = {
            record.line - 1: class_of(
                record, read(record), known, record.line - 1 in troubled, record.line - 1 in attacked
            )
            for record, known in zip(records, entries, strict=True)
        }
        moves = [*_classifications(classes), *(move for one in found for move in _about(one, found[one]))]
        return [*moves[: sight.remaining_steps - 1], Move(action_type="submit_report", report=_written(report))]


def _lines_of(report: Report, case: Case) -> dict[IncidentSummary, list[int]]:
    """An incident cites the first line of each kind. Its others are the repeats, and an attacker's other lines."""
    rows, cited = case.incident.records().rows(named=True), {item.id: item.line for item in report.evidence}
    found = {}
    for incident in report.incidents:
        own = [row for row in rows if row["line"] in {cited[id] for id in incident.evidence}]
        kinds = {(row["service"], row["shape"], row["status"]) for row in own if (row["status"] or 500) >= 400}
        attackers = {
            a for row in own for a in LogRecord.from_row(row).addresses if incident.incident_type == "security_breach"
        }
        start, end = min(row["time"] for row in own), max(row["time"] for row in own)
        found[incident] = sorted(
            row["line"] - 1
            for row in rows
            if row in own
            or LogRecord.from_row(row).addresses & attackers
            or ((row["service"], row["shape"], row["status"]) in kinds and start <= row["time"] <= end + (end - start))
        )
    return found


def _classifications(classes: dict[int, LineClass]) -> Iterator[Move]:
    """As many lines a move as one step can pay for."""
    for label, reward in LINE_REWARDS.items():
        indices, most = [index for index, said in classes.items() if said == label], int(1.001 / reward)
        for start in range(0, len(indices), most):
            yield Move(
                action_type="classify_log", classification=label, target_log_indices=indices[start : start + most]
            )


def _about(incident: IncidentSummary, lines: Sequence[int]) -> Iterator[Move]:
    yield Move(action_type="detect_incident", incident_type=incident.incident_type, correlated_indices=[*lines])
    yield Move(action_type="assign_severity", severity=incident.severity, target_log_indices=[*lines])
    yield Move(action_type="correlate_logs", correlated_indices=[*lines])
    yield Move(action_type="recommend_action", recommendation=f"{incident.summary} {incident.next_step}")


def _written(report: Report) -> str:
    incidents = report.incidents
    parts = {
        "Summary": [f"{len(incidents)} incidents were found."],
        "Incidents": [f"- {one.severity} {one.incident_type} in {one.service}" for one in incidents],
        "Root cause": [f"- {one.summary}" for one in incidents],
        "Remediation": [f"- {one.next_step}" for one in incidents],
    }
    return "\n\n".join(f"{heading}:\n" + "\n".join(lines) for heading, lines in parts.items())
