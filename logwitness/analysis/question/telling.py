"""Says in words what was counted."""

import polars as pl

from logwitness.analysis.phrases import clock, counted, listed
from logwitness.analysis.question.asking import Asked
from logwitness.analysis.question.counting import Counter, column_of
from logwitness.analysis.question.facets import Facet
from logwitness.analysis.redaction import safe
from logwitness.analysis.scan.templates import group
from logwitness.domain.record import LogRecord

# An answer is read on one screen.
VALUES = 20
_PERIODS = 48
_KINDS = 4
_VALUE_LENGTH = 100


def subject(asked: Asked, count: int) -> str:
    """What was looked for, as it follows a number: "failed logins", "records at level warning from nginx"."""
    wanted = asked.wanted
    one, many = "record", "records"
    if wanted.event and not asked.lines:
        one, many = wanted.event.one, wanted.event.many
    elif wanted.statuses or wanted.requests:
        one, many = "request", "requests"
    parts = [one if count == 1 else many]
    if wanted.event and asked.lines:
        parts.append(f"of {wanted.event.many}")
    if wanted.statuses:
        parts.append(f"with status {' or '.join(wanted.statuses)}")
    if wanted.levels:
        parts.append(f"at level {' or '.join(dict.fromkeys(wanted.levels))}")
    if wanted.services:
        parts.append(f"{'from or about' if wanted.says and not wanted.own_lines else 'from'} {listed(wanted.services)}")
    if wanted.files:
        parts.append(f"in {listed(wanted.files)}")
    if said := [*(term.name for term in wanted.terms), *wanted.phrases, *wanted.words]:
        parts.append("with " + " and ".join(f'"{text}"' for text in said))
    return safe(" ".join(parts) + str(asked.window), 500)


def values(counter: Counter, facet: Facet, most: int | None = None) -> str:
    """Each value with its count, and how many events have none."""
    found = counter.by(column_of(facet), in_order=facet.in_order and not most)
    text = _with_counts(found, most or (_PERIODS if facet.in_order else VALUES))
    if nameless := counter.total - sum(count for _, count in found):
        text += f"; {nameless:,} with no {facet.one}"
    return text


def _with_counts(found: list[tuple[str, int]], most: int) -> str:
    text = ", ".join(f"{safe(value, _VALUE_LENGTH)} ({count:,})" for value, count in found[:most])
    return text + (f", and {len(found) - most:,} more" if found[most:] else "")


def kinds(counter: Counter) -> list[tuple[str, int]]:
    """The templates of the counted records, each with its total, the largest first."""
    patterns = counter.match.rows.select("shape", "pattern").unique("shape")
    table = counter.table.join(patterns, on="shape")
    plain = table["pattern"].str.replace(r"^message repeated \S+ times: \[ ?(.*?)\]?$", "$1")
    totals = table.group_by(template=pl.Series(group(plain.to_list()), dtype=pl.String)).agg(pl.sum("total"))
    return totals.sort("total", "template", descending=[True, False]).rows()


def listing(found: list[tuple[str, int]], most: int) -> str:
    """Some kinds of message, with their counts."""
    text = "; ".join(f'{count:,} × "{safe(template, _VALUE_LENGTH)}"' for template, count in found[:most])
    return text + (f"; and {counted(len(found) - most, 'other kind')}" if found[most:] else "")


def basis(asked: Asked, counter: Counter) -> list[str]:
    """The sentences that let a reader see whether the right records were counted."""
    wanted, said = asked.wanted, []
    shown = {facet.one for facet in counter.facets}
    for column in ("status", "service"):
        found = counter.by(column)
        wide = column == "service" or bool(wanted.statuses)
        if wide and column not in shown and not asked.groups and len(found) > 1:
            said.append(f"By {column}: {_with_counts(found, VALUES)}.")
    if wanted.says or (wanted.levels and not wanted.statuses):
        said.append(f"Counted: {listing(kinds(counter), _KINDS)}.")
    if wanted.levels and counter.match.rows["level"].has_nulls():
        said.append("Records with no level count by their wording, or by a 5xx status.")
    if counter.total != counter.records:
        said.append(f"They are on {counted(counter.records, 'line')}: one that stands for repeats counts as that many.")
    return said


def when(record: LogRecord) -> str:
    """A record's time, or its place if it has none."""
    return clock(record.time) if record.time else f"{safe(record.file)}:{record.line} (it has no time)"
