"""Answers "what is new?" and "what stopped?" from the comparison."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from logwitness.analysis.evidence.selection import records_at
from logwitness.analysis.phrases import clock, counted
from logwitness.analysis.query import telling
from logwitness.analysis.query.changes import changes
from logwitness.analysis.query.matching import codes, matching_rows, services_of
from logwitness.analysis.query.vocabulary import NotUnderstoodError
from logwitness.analysis.question.conditions import read_conditions
from logwitness.analysis.question.referring import meant_by
from logwitness.analysis.question.scope import Scope, take_scope
from logwitness.analysis.question.thread import Thread
from logwitness.analysis.question.words import Words
from logwitness.analysis.redaction import safe
from logwitness.domain.change import Change, ChangeKind
from logwitness.domain.evidence import Selector
from logwitness.domain.query import MOST_ROWS, Filter, Table
from logwitness.domain.report import Answer

_SAID = 8
# How far before a moment to look for what may have set it off.
_RUN_UP = timedelta(minutes=15)
_LEAD = timedelta(minutes=2)


def news(subject: Words, thread: Thread, wanted: tuple[ChangeKind, ...]) -> Answer:
    """Against the healthy logs or, without any or with a time, against these logs' own earlier part."""
    scope, case = take_scope(subject, thread), thread.case
    said = read_conditions(subject, thread.kinds)
    said.refers = ""
    meant = meant_by(said, thread)
    if not meant.found and meant.filter.about:
        raise NotUnderstoodError("no line has those words, though the logs may say it otherwise")
    if meant.filter.levels and thread.kinds.rows["level"].has_nulls():
        # Where lines have no level, a new failure need not call itself an error.
        meant = replace(meant, filter=meant.filter.model_copy(update={"levels": (), "alarming": True}))
    table = changes(case, _split(scope, thread), numbers="value" in wanted)
    shapes = set(matching_rows(meant.filter, thread.kinds).select("shape", "status").rows())
    rows = [row for row in table.rows if row.change in wanted and _is_meant(row, meant.filter, shapes, thread)]
    if scope.until:
        until = scope.until.replace(tzinfo=UTC)
        rows = [row for row in rows if row.change != "gone" and row.time and row.time <= until]
        rows.sort(key=lambda row: row.time or until, reverse=True)
    against = f"against the logs {table.before}" if table.after == "from then on" else "against the healthy logs"
    what = {"new": "new", "gone": "gone or rarer"}[wanted[0]] if len(wanted) < 3 else "new or changed"
    so_many = f"{counted(len(rows), 'kind')} of message {'are' if rows[1:] else 'is'}" if rows else "Nothing is"
    lines = [f"{so_many} {what}, {against}."]
    evidence = [id for row in rows[:_SAID] for id in _cite(row, thread)]
    lines += [_told(row) for row in rows[:_SAID]] + list(table.notes)
    if not rows:
        read = case.ledger.tally(Selector())
        evidence.append(case.ledger.measure("count", f"{counted(read.count, 'record')} compared", [read]).id)
    cells = tuple((row.change, row.service, row.level, row.before, row.after, row.example) for row in rows[:MOST_ROWS])
    return Answer(
        text="\n".join(lines),
        evidence=tuple(dict.fromkeys(evidence)),
        reading=safe(
            "; ".join((f"what is {what} among {telling.subject(meant.filter)}, {against}", *scope.notes)), 2000
        ),
        table=Table(columns=("change", "service", "level", "before", "after", "example"), rows=cells, total=len(rows)),
    )


def _split(scope: Scope, thread: Thread) -> datetime | None:
    if scope.since or (thread.case.baseline and not scope.until):
        return scope.since
    if not thread.kinds.span or not (scope.until or thread.draft.findings):
        raise NotUnderstoodError("there are no healthy logs, and no onset, to compare with; give a time, or --compare")
    start = thread.kinds.span[0]
    if scope.until:
        return None if thread.case.baseline else max(scope.until - _RUN_UP, start + (scope.until - start) / 2)
    onset = min(filter(None, (thread.began, thread.cause.time if thread.cause else None)), default=start)
    return max(onset - _LEAD, start + (onset - start) / 2)


def _is_meant(row: Change, filter: Filter, shapes: set[tuple[str, int | None]], thread: Thread) -> bool:
    if row.change == "gone":
        return not filter.services or row.service in services_of(filter, thread.kinds)
    own = not filter.services or filter.or_named or row.service in services_of(filter, thread.kinds)
    return own and any((shape, row.status) in shapes for shape in row.filter.templates)


def _told(row: Change) -> str:
    status = f", status {row.status}" if row.status else ""
    since = f", from {clock(row.time)}" if row.time and row.change == "new" else ""
    counts = row.value or f"{row.before:,} → {row.after:,}"
    return f'{row.change.capitalize()} in {row.service}{status} ({counts}{since}): "{safe(row.example, 200)}"'


def _cite(row: Change, thread: Thread) -> list[str]:
    ledger, filter = thread.case.ledger, row.filter
    selector = Selector(
        shapes=filter.templates, services=filter.services, levels=filter.levels, statuses=tuple(codes(filter.statuses))
    )
    tallies = [ledger.tally(selector), *([ledger.tally(selector, "baseline")] if thread.case.baseline else [])]
    counts = " here, ".join(f"{tally.count:,}" for tally in tallies) + (
        " in the healthy logs" if tallies[1:] else " in all"
    )
    counted_ = ledger.measure("count", f"{counts}: {row.template}", tallies, row.service).id
    lines = [] if row.change == "gone" else records_at(thread.case.incident, [(row.path, row.line)])
    return [*(ledger.cite(record).id for record in lines), counted_]
