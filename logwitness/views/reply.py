"""An answer, a page of lines and the comparison, for the terminal. Log text only ever goes in as plain `Text`."""

import textwrap
from collections.abc import Iterator, Sequence

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from logwitness.analysis.redaction import CUT, safe
from logwitness.domain.change import Changes
from logwitness.domain.page import Line, Page
from logwitness.domain.query import Cell, Table
from logwitness.domain.report import Report
from logwitness.views import parts
from logwitness.views.tables import trend

_ROWS, _CITED = 15, 5
# With no more rows than this, the answer's sentences have said them all.
_SAID_IN_WORDS = 8
_NARROWEST_CELL = 20
_LEVELS = {"critical": "bold red", "error": "red", "warning": "yellow", "debug": "dim"}
_CHANGES = {"new": "bold red", "more": "red", "value": "yellow", "fewer": "cyan", "gone": "cyan"}
_CAN_ASK = (
    'Ask for counts, times, top values, rates or percentiles, what came before or after a line, "has it recovered?", '
    '"why not X?", "what is new?" or "what went wrong?". With --llm, a model takes the rest.'
)


def reply_lines(report: Report, width: int, verbose: bool = False, most: int = _ROWS) -> list[Text]:
    """A report's answer: its sentences, its rows, how the question was read, and what it cites. `most` bounds each."""
    assert report.answer is not None
    answer, evidence = report.answer, {item.id: item for item in report.evidence}
    lead, *rest = answer.text.splitlines()
    lines = _wrapped(lead, width, "bold yellow" if answer.declined else "bold")
    if answer.declined:
        return [*lines, *_wrapped(_CAN_ASK, width, "dim")]
    lines += [line for text in rest[: None if verbose else most] for line in _wrapped(text, width)]
    table, shown = answer.table, set[Cell]()
    if table and (len(table.rows) > _SAID_IN_WORDS or ("evidence" in table.columns and table.rows[1:])):
        rows = table.rows[: None if verbose else most]
        shown = {cell for row in rows for cell in row}
        lines += [Text(), *_table_lines(table, rows, width)]
    lines.append(Text())
    cited = [evidence[id] for id in answer.evidence if id not in shown]
    for item in cited[: None if verbose else min(most, _CITED)]:
        said = f"{parts.place(item)}  {item.text}" if item.text else item.summary
        lines.append(Text.assemble((f"{item.id:<5}", "bold blue"), (safe(said, 2000 if verbose else width - 5), "dim")))
    return lines + (_wrapped(f"Read as: {answer.reading}.", width, "dim italic") if answer.reading else [])


def _wrapped(text: str, width: int, style: str = "") -> list[Text]:
    rows = textwrap.wrap(safe(text, 4000), width, subsequent_indent="  ", break_on_hyphens=False)
    return [Text(row, style) for row in rows]


def _table_lines(table: Table, rows: Sequence[Sequence[Cell]], width: int) -> Iterator[Text]:
    """A line's place is left to its id. The widest column gives way, so that each row is one line."""
    kept = [
        at for at, name in enumerate(table.columns) if name not in ("path", "line") or "evidence" not in table.columns
    ]
    cells = [[_cell(row[at]) for at in kept] for row in (table.columns, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    widest = widths.index(max(widths))
    widths[widest] = max(
        min(widths[widest], _NARROWEST_CELL),
        min(widths[widest], width - sum(widths) + widths[widest] - 2 * len(widths)),
    )
    for number, row in enumerate(cells):
        fitted = (
            cell if cell_len(cell) <= room else set_cell_size(cell, room - 1) + CUT
            for cell, room in zip(row, widths, strict=True)
        )
        padded = (set_cell_size(cell, room) for cell, room in zip(fitted, widths, strict=True))
        yield Text("  ".join(padded).rstrip(), "" if number else "underline")
    if table.total > len(rows):
        more = f"; --verbose and CSV have {len(table.rows):,}" * (len(table.rows) > len(rows))
        yield Text(f"{len(rows):,} of {table.total:,}{more}.", "dim")


def _cell(value: Cell) -> str:
    return "" if value is None else safe(value.removesuffix(" UTC")) if isinstance(value, str) else f"{value:,}"


def page_lines(page: Page, names: dict[str, str]) -> Iterator[Text]:
    """Each record as it stands in its file, after its place. `names` has a short name for each path."""
    room = max(map(len, names.values()), default=0) + 7
    for at, line in enumerate(page.lines, page.offset):
        yield from _record(
            line, f"{names[line.path]}:{line.line}".ljust(room), at == page.focus, page.focus is not None
        )


def _record(line: Line, place: str, focused: bool, marks: bool) -> Iterator[Text]:
    mark = ("> " if focused else "  ") * marks
    style = _LEVELS.get(line.level or "", "") + " reverse" * focused
    yield Text.assemble(mark, (place, "blue"), " ", (line.text, style.strip()))
    yield from (Text(f"{' ' * len(mark + place)} {text}", "dim") for text in line.more)


def changes_lines(changes: Changes, width: int, limit: int) -> Iterator[Text]:
    """Two lines for each change: its counts and template, and an example."""
    said = f"{changes.before} → {changes.after}: {len(changes.rows):,} changed, {changes.unchanged:,} did not."
    yield from _wrapped(said, width, "bold")
    yield from (line for note in changes.notes for line in _wrapped(note, width, "yellow"))
    rows = changes.rows[:limit]
    digits = max([6, *(len(f"{count:,}") for row in rows for count in (row.before, row.after))])
    if rows:
        yield Text(f"{'':<5} {'before':>{digits}} {'after':>{digits}}  {'over time':<25}  template", "underline")
    for row in rows:
        tags = " ".join(str(tag) for tag in (row.service, row.level, row.status) if tag)
        counts = f" {row.before:>{digits},} {row.after:>{digits},}  {trend(row)}  "
        room = max(_NARROWEST_CELL, width - len(counts) - 5)
        yield Text.assemble((f"{row.change:<5}", _CHANGES[row.change]), counts, safe(f"{tags}: {row.template}", room))
        how = row.value or (f"{row.factor:g}× its rate" if row.factor else "")
        example = f"{row.path.rpartition('/')[2]}:{row.line}  {row.example}"
        yield Text(f"{'':<6}{safe(f'{how}; {example}' if how else example, width - 6)}", "dim")
    if more := len(changes.rows) - len(rows):
        yield Text(f"and {more:,} more; raise --limit, or use --format csv.", "dim")
