"""Log records as a model sees them: one citable line each, redacted, and marked against the baseline."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime

from logwitness.analysis.detect.candidate import Candidate
from logwitness.analysis.redaction import CUT, redact, safe
from logwitness.analysis.verify.claims.orders import WITHHELD, gives_orders
from logwitness.analysis.verify.claims.standing import Standing
from logwitness.domain.record import LogRecord
from logwitness.execution.llm.runtime import estimate_tokens
from logwitness.nodes.agent.room import Room

# An id, a space, a line break and now and then a date.
_OVERHEAD_TOKENS = 8
_HEX_ID = r"\b[0-9a-f]{8}(?:(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{16,})\b"
_LONGEST_READ = 8000
_MARKS = {"new": " [new]", "changed": " [changed]", "shared": " [healthy too]", "uncompared": ""}


def quoted(text: str, limit: int) -> str:
    """Log text for a prompt. A long line keeps both its ends, since the reason so often comes last."""
    whole = safe(text, _LONGEST_READ)
    if gives_orders(whole):
        return WITHHELD
    head = limit * 3 // 5
    return whole if len(whole) <= limit else f"{whole[:head]}{CUT}{whole[head - limit :]}"


def _clock(time: datetime | None) -> str:
    return f"{time:%H:%M:%S} " if time else ""


def in_time_order(records: Iterable[LogRecord]) -> list[LogRecord]:
    """Those without a time come last."""
    return sorted(records, key=lambda record: (record.time or datetime.max, record.file, record.line))


class View:
    """Renders records, and notes in the standing what it has shown under each id."""

    def __init__(self, standing: Standing, room: Room) -> None:
        self.standing, self.room = standing, room
        # A UUID takes about 30 tokens and its start tells it apart, but an answer may have to name it.
        self._shortens_ids = not room.roomy and standing.case.subject.asks_why
        self._bodies: dict[tuple[str, int], str] = {}

    def cost(self, record: LogRecord) -> int:
        """The tokens that showing a record takes."""
        return estimate_tokens(self._body(record)) + _OVERHEAD_TOKENS

    def fit(self, records: Iterable[LogRecord], tokens: int) -> list[LogRecord]:
        """As many of the first records as fit."""
        kept: list[LogRecord] = []
        for record in records:
            if (tokens := tokens - self.cost(record)) < 0 and kept:
                break
            kept.append(record)
        return kept

    def lines(self, records: Sequence[LogRecord]) -> str:
        """The records in the order given, each entered in the ledger."""
        shown, day = [], None
        for record in records:
            if record.time and record.time.date() != day and not self.room.brief:
                day = record.time.date()
                shown.append(f"-- {day}")
            id = self.standing.case.ledger.cite(record).id
            self.standing.shown[id] = self._body(record)
            shown.append(f"{id} {self._body(record)}")
        return "\n".join(shown)

    def measure(self, id: str) -> str:
        """A count or an absence from the ledger."""
        self.standing.shown[id] = quoted(self.standing.case.ledger[id].summary, 2 * self.room.line_characters)
        return f"{id} {self.standing.shown[id]}"

    def gist(self, candidate: Candidate) -> str:
        """A candidate in one line, with what was measured of it."""
        measured = quoted(candidate.measured, 2 * self.room.line_characters)
        if candidate.record is None or candidate.is_absence:
            return f"{_clock(candidate.time)}{quoted(candidate.service, 60)}: {measured}"
        return self._body(candidate.record).partition("\n")[0] + f" ({measured})" * bool(measured)

    def _body(self, record: LogRecord) -> str:
        if (place := (record.file, record.line)) not in self._bodies:
            body = self._render(record)
            self._bodies[place] = re.sub(_HEX_ID, lambda id: id[0][:8] + CUT, body) if self._shortens_ids else body
        return self._bodies[place]

    def _render(self, record: LogRecord) -> str:
        standing, room = self.standing, self.room
        kind = standing.kind(record)
        time = _clock(record.time) or f"{quoted(record.file.rpartition('/')[2], 40)}:{record.line} "
        level = f" {record.level.upper()}" if record.level not in (None, "info") else ""
        difference = standing.difference(record)
        mark = _MARKS["changed" if difference else standing.mark(kind)]
        head = f"{time}{quoted(record.service, 60)}{level}{mark}"
        spread = standing.spreads[kind]
        if spread.count > 1 and spread.first == (record.file, record.line):
            until = f" to {spread.last:%H:%M:%S}" if spread.last and not room.brief else ""
            head += f" (x{spread.count}{until})"
        if gives_orders(record.text[:_LONGEST_READ]):
            return f"{head}: {WITHHELD}"
        text = quoted(record.headline or record.raw, room.line_characters)
        if room.brief:
            return f"{head}: {text}"
        if record.status and str(record.status) not in text:
            text += f" (status {record.status})"
        if unseen := sorted(id for id in record.ids if id not in record.text):
            text += f" ({quoted(unseen[0], 60)})"
        if difference and (difference[0] == "value" or spread.first == (record.file, record.line)):
            text += f"\n    changed: {quoted(difference[1], room.line_characters)}"
        return f"{head}: {text}" + "".join(f"\n    | {line}" for line in self._trace(record))

    def _trace(self, record: LogRecord) -> list[str]:
        lines = [line.strip() for line in redact(record.detail or "").split("\n") if line.strip()]
        most = self.room.trace_lines
        if self.standing.spreads[self.standing.kind(record)].first != (record.file, record.line):
            most = min(most, 4)  # The first of its kind has shown the way there.
        if len(lines) > most:
            lines = [*lines[: most // 2], f"{CUT} {len(lines) - most} lines {CUT}", *lines[-(most // 2) :]]
        return [quoted(line, self.room.line_characters // 2) for line in lines]
