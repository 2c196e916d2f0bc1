"""Rows as CSV: an answer's, the comparison's, or a page's."""

import csv
import io
import re

from logwitness.domain.change import Change, Changes
from logwitness.domain.page import Page
from logwitness.domain.query import Cell, Table

_BARS = "·▁▂▃▄▅▆▇█"
# A spreadsheet would run the first as a formula, and turn the second into a number or date and lose digits.
_NOT_KEPT_AS_TEXT = r"\s*[=+\-@＝＋－＠]|[\t\r]|(?:0\d+|\d{12,}|\d+[eE]\d+|\d+[./-]\d+(?:[/-]\d+)?)$"


def as_csv(table: Table) -> str:
    """Text that a spreadsheet would run or change begins with an apostrophe, and so stays text."""
    written = io.StringIO()
    csv.writer(written, lineterminator="\n").writerows(map(_cell, row) for row in (table.columns, *table.rows))
    return written.getvalue()


def _cell(value: Cell) -> Cell:
    return f"'{value}" if isinstance(value, str) and re.match(_NOT_KEPT_AS_TEXT, value) else value


def trend(change: Change) -> str:
    """A sparkline of each side, on one scale. Any count above 0 shows."""
    sides = change.before_periods, change.after_periods
    top = max(1, *sides[0], *sides[1])
    return "│".join("".join(_BARS[-(-count * (len(_BARS) - 1) // top)] for count in side) for side in sides)


def changes_table(changes: Changes) -> Table:
    """The comparison, flat."""
    plain = ("change", "service", "level", "status", "before", "after", "expected", "factor", "value", "template")
    rows = []
    for row in changes.rows:
        time = row.time.isoformat() if row.time else None
        rows.append((*(getattr(row, name) for name in plain), trend(row), row.example, time, row.path, row.line))
    return Table(columns=(*plain, "trend", "example", "time", "path", "line"), rows=tuple(rows), total=len(rows))


def page_table(page: Page) -> Table:
    """A page of the explorer, flat."""
    rows = tuple(
        (
            one.time.isoformat() if one.time else None,
            one.service,
            one.level,
            one.path,
            one.line,
            "\n".join((one.text, *one.more)),
        )
        for one in page.lines
    )
    return Table(columns=("time", "service", "level", "path", "line", "text"), rows=rows, total=page.total)
