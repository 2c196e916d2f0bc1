"""The one place where evidence is made. Whatever is in a ledger was read from the logs by code."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Literal

from logwitness.analysis.evidence.selection import count_selected
from logwitness.analysis.redaction import safe
from logwitness.analysis.scan.logset import LogSet
from logwitness.domain.evidence import ContextLine, Evidence, Selector, Series, Side, Tally
from logwitness.domain.record import LogRecord

CONTEXT_LINES = 2  # Enough to see what led up to a line, while a report stays small.
WHOLE_RECORD_LINES = 15
QUOTE_LENGTH = 1000
CONTEXT_LENGTH = 300
SUMMARY_LENGTH = 400


class Ledger:
    """The evidence of one run, by id. Citing the same record twice gives the same id."""

    def __init__(self, incident: LogSet, baseline: LogSet | None) -> None:
        self._sides = {"incident": incident, "baseline": baseline}
        self._items: dict[str, Evidence] = {}
        self._records: dict[str, LogRecord] = {}
        self._cited: dict[tuple[str, int, int], str] = {}

    def __contains__(self, id: str) -> bool:
        return id in self._items

    def __getitem__(self, id: str) -> Evidence:
        return self._items[id]

    def record(self, id: str) -> LogRecord | None:
        """The record behind a quoted line; other kinds of evidence have none."""
        return self._records.get(id)

    def id_at(self, path: str, line: int) -> str | None:
        """The id of the record that begins at this line, if it has been cited."""
        return next((id for place, id in self._cited.items() if place[:2] == (path, line)), None)

    def take_over(self, earlier: "Ledger") -> None:
        """Begin with the evidence of an earlier reading of the same logs, so that its ids keep their meaning."""
        self._items, self._records, self._cited = dict(earlier._items), dict(earlier._records), dict(earlier._cited)

    def cite(self, record: LogRecord) -> Evidence:
        """Quote a record of the incident. This reads no file, so it is cheap to do for every line shown to a model."""
        if known := self._cited.get((record.file, record.line, record.end_line)):
            return self._items[known]
        evidence = self._add(
            Evidence(
                id=self._next_id(),
                kind="line",
                summary=safe(record.headline, SUMMARY_LENGTH),
                service=safe(record.service, 80),
                time=record.time,
                level=record.level,
                path=record.file,
                line=record.line,
                end_line=record.end_line if record.end_line > record.line else None,
                text=safe(record.raw, QUOTE_LENGTH),
            )
        )
        self._cited[record.file, record.line, record.end_line] = evidence.id
        self._records[evidence.id] = record
        return evidence

    def tally(self, selector: Selector, side: Side = "incident") -> Tally:
        """Count the selected records, exactly."""
        logs = self._sides[side]
        return Tally(side=side, selector=selector, count=0 if logs is None else count_selected(logs, selector))

    def measure(
        self,
        kind: Literal["count", "rate", "value", "absence"],
        summary: str,
        tallies: Sequence[Tally],
        service: str | None = None,
        time: datetime | None = None,
    ) -> Evidence:
        """Put on record something that rests on counts rather than on one line."""
        shown = safe(summary, SUMMARY_LENGTH)
        for item in self._items.values():
            if (item.kind, item.summary, item.tallies) == (kind, shown, tuple(tallies)):
                return item
        return self._add(
            Evidence(
                id=self._next_id(),
                kind=kind,
                summary=shown,
                service=service and safe(service, 80),
                time=time,
                tallies=tuple(tallies),
            )
        )

    def plot(self, summary: str, series: Series, service: str, time: datetime) -> Evidence:
        """Put on record a series of metrics, which shifted at this time."""
        shown = safe(summary, SUMMARY_LENGTH)
        return self._add(
            Evidence(
                id=self._next_id(), kind="value", summary=shown, service=safe(service, 80), time=time, series=series
            )
        )

    def publish(self, ids: Iterable[str]) -> tuple[Evidence, ...]:
        """The named evidence as a report carries it: each line read again from its file, with its context."""
        return tuple(self._with_context(self._items[id]) for id in dict.fromkeys(ids))

    def _with_context(self, item: Evidence) -> Evidence:
        logs = self._sides["incident"]
        if logs is None or item.path is None or item.line is None:
            return item
        last = item.end_line or item.line
        start = max(1, item.line - CONTEXT_LINES)
        lines = dict(enumerate(logs.lines(item.path, start, last + CONTEXT_LINES), start))
        # Of a long trace, the two ends say the most: what was going on, and the exception.
        reach = CONTEXT_LINES if last - item.line > WHOLE_RECORD_LINES else WHOLE_RECORD_LINES
        near = [n for n in lines if n != item.line and min(abs(n - item.line), abs(n - last)) <= reach]
        context = tuple(ContextLine(line=n, text=safe(lines[n], CONTEXT_LENGTH)) for n in near)
        text = safe(lines[item.line], QUOTE_LENGTH) if item.line in lines else item.text
        return item.model_copy(update={"text": text, "context": context, "origin": logs.origin(item.path, item.line)})

    def _next_id(self) -> str:
        return f"E{len(self._items) + 1}"

    def _add(self, evidence: Evidence) -> Evidence:
        self._items[evidence.id] = evidence
        return evidence
