"""Logs exported as CSV or another table with a header row, as spreadsheets and log services save them."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from logwitness.sources.inputs.logfile import RECORD_MARK
from logwitness.sources.parse.fields import read_fields, role_of

_SEPARATORS = ",;\t|"
# A title, a blank row or Excel's "sep=;" may stand above the header.
_HEADER_WITHIN_LINES = 12
# A title may say when the export was made, but does not open with the time and go on.
_LOG_LINE = re.compile(r"\[?(?:[A-Z][a-z]{2} +)?[\d/.T -]+:\d\d:\d\d\S* +\S+ +\S")
_SERIAL_OF_1970 = 25569
_COLUMN_NAME = re.compile(r"(?:[^\W\d]|[@#$])[^:=\[\]{}]{0,60}|")

_POSTGRESQL, _W3C = "PostgreSQL csvlog", "W3C access log"
# PostgreSQL writes no header row. The columns with no name here say nothing about what happened.
_POSTGRESQL_ROW = re.compile(r"\d{4}-\d\d-\d\d [\d:.]+ [\w+-]+,(?:[^,]*,){2}\d+,[^,]*,[0-9a-f]+\.[0-9a-f]+,\d+,")
_POSTGRESQL_COLUMNS = ("time", *[""] * 10, "level", "", "message", "detail", "hint", "", "", "context", "query", "", "")
# The fields of IIS and CloudFront that are kept, under the names that give them their roles.
_W3C_COLUMNS = {
    **{name: name for name in ("date", "time", "cs-method", "cs-uri-stem", "c-ip", "sc-substatus", "sc-win32-status")},
    **{"sc-status": "status", "time-taken": "time-taken", "s-computername": "host", "s-reason": "reason"},
    **{"cs-uri": "cs-uri-stem", "x-edge-result-type": "result"},
}


@dataclass(frozen=True)
class Table:
    """The shape of a table."""

    separator: str
    columns: tuple[str, ...]
    preamble: tuple[str, ...]
    """The header row and what is above it. These lines are skipped wherever they stand, as in joined exports."""
    name: str = "CSV"


# A JSON document, as `as_records` left it: on each line, the file's own text and then a record or nothing.
MARKED = Table(RECORD_MARK, (), (), "JSON document")


def find_table(lines: Sequence[str]) -> Table | None:
    """The table that these first lines open: a row of names, among them a message's, and a time's or a level's."""
    for place, line in enumerate(lines[:_HEADER_WITHIN_LINES]):
        if _POSTGRESQL_ROW.match(line):
            return Table(",", _POSTGRESQL_COLUMNS, (), _POSTGRESQL)
        if line.startswith("#Fields: ") and {"date", "time", "sc-status"} <= set(fields := line.split()[1:]):
            tabbed = any("\t" in row for row in lines[place + 1 :])
            # CloudFront, which parts its fields with tabs, gives the time taken in seconds.
            columns = _W3C_COLUMNS | ({"time-taken": "duration"} if tabbed else {})
            return Table("\t" if tabbed else " ", (*(columns.get(name, "") for name in fields), ""), (), _W3C)
        if _LOG_LINE.match(line):
            return None
        separator = max(_SEPARATORS, key=line.count)
        if separator not in line or "\r" in line or len(line) > csv.field_size_limit():
            continue
        names = [name.strip() for name in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
        if all(_COLUMN_NAME.fullmatch(name) for name in names):
            roles = {role_of(name)[0] for name in names}
            if len(roles & {"time", "level", "message", "status"}) > 1:
                return Table(separator, tuple(names), tuple(lines[: place + 1]))
    return None


def read_rows(lines: pl.DataFrame, table: Table, day_first: bool) -> pl.DataFrame:
    """Header columns for each line (`row`, `text`). A row whose quoted cell holds line breaks is at its first line."""
    if table == MARKED:
        record = pl.col("text").str.splitn(RECORD_MARK, 2).struct[1].fill_null("")
        return lines.with_columns(
            text=record, wraps=record != "", format=pl.when(record != "").then(pl.lit(table.name))
        )
    text, separator = pl.col("text"), f"\\x{ord(table.separator):02x}"
    inside = '(?:[^"]|"")*'
    closes = text.str.contains(f'^{inside}"(?:{separator}|$)') & (text.str.count_matches('"', literal=True) % 2 == 1)
    opens = text.str.contains(f'^(?:(?: *"{inside}" *|[^"{separator}]*){separator})* *"{inside}$')
    in_cell = pl.when(closes).then(False).when(opens).then(True).forward_fill().shift(1).fill_null(False)
    empty = text.is_in(list(table.preamble)) | text.str.contains(f'^[ "{separator}]*$')
    if table.name == _W3C:
        in_cell, empty = pl.lit(False), empty | text.str.starts_with("#")
    lines = lines.with_columns(later=in_cell).with_columns(skip=empty & ~pl.col("later"))
    rows = lines.filter(~pl.col("skip"))
    if rows["later"].any():
        rows = rows.group_by((~pl.col("later")).cum_sum(), maintain_order=True).agg(
            pl.col("row").first(), text.str.join("\n")
        )
    fields = read_fields(_pairs(rows["text"], table, separator), rows.height, day_first)
    # With no column for the level, the message is often a whole log line, header and all.
    wraps = table.name != _W3C and not any(role_of(name)[0] == "level" for name in table.columns)
    fields = fields.drop("message").with_columns(
        row=rows["row"],
        headed=not wraps,
        wraps=wraps,
        format=pl.lit(table.name),
        program=pl.lit("postgresql" if table.name == _POSTGRESQL else None, pl.String),
    )
    return (
        lines.select("row", follows="later")
        .join(fields, on="row", how="left", maintain_order="left")
        .with_columns(text.fill_null(""), pl.col("headed", "wraps").fill_null(False))
    )


def as_in_file(records: pl.DataFrame, marked: Sequence[bool]) -> pl.DataFrame:
    """The records, with those of `marked` blocks cut down to the one line of the document that they are cited by."""
    if not any(marked):
        return records
    cut = pl.when(pl.lit(pl.Series(marked).gather(records["block"])))
    return records.with_columns(
        raw=cut.then(pl.col("raw").str.splitn(RECORD_MARK, 2).struct[0]).otherwise("raw"),
        end_line=cut.then("message_line").otherwise("end_line"),
    )


def _pairs(rows: pl.Series, table: Table, separator: str) -> pl.DataFrame:
    cell = f' *"(?:[^"]|"")*" *{separator}|[^{separator}]*{separator}'
    cells = (rows + table.separator).str.extract_all(cell).to_frame("cells").with_row_index("index")
    names = table.columns[:-1]
    # Surplus cells are separators in a last column that was not quoted.
    columns = [pl.col("cells").list.get(place, null_on_oob=True) for place in range(len(names))]
    columns.append(pl.col("cells").list.slice(len(names)).list.join(""))
    named = {name: _plain(column, table.separator) for name, column in zip(table.columns, columns, strict=True)}
    if table.name == _POSTGRESQL:  # Its FATAL ends one session, and only PANIC ends the server.
        named["level"] = named["level"].replace("FATAL", "ERROR")
    if table.name == _W3C:
        named = {name: pl.when(value != "-").then(value) for name, value in named.items()}
        request = [named.pop(name) for name in ("cs-method", "cs-uri-stem") if name in named]
        named["message"] = pl.concat_str(*request, named["status"], separator=" ", ignore_nulls=True)
        named["time"] += "Z"
    if table.name != "CSV":
        del named[""]
    by_name = {name.lower(): name for name in named}
    if "date" in by_name and "time" in by_name:
        named[by_name["time"]] = named.pop(by_name["date"]) + " " + named[by_name["time"]]
    named |= {name: _from_serial(value) for name, value in named.items() if role_of(name)[0] == "time"}
    return pl.concat(
        cells.select("index", key=pl.lit(name.replace(" ", "_")), value=value) for name, value in named.items()
    ).drop_nulls()


def _from_serial(cell: pl.Expr) -> pl.Expr:
    """A date that a spreadsheet saved as its count of days, from 2009 to 2036, written out."""
    days = cell.str.extract(r"^(4[0-9]{4}[.,][0-9]+)$").str.replace(",", ".").cast(pl.Float64)
    moment = ((days - _SERIAL_OF_1970) * 86_400_000).round().cast(pl.Int64).cast(pl.Datetime("ms"))
    return moment.cast(pl.String).fill_null(cell)


def _plain(cell: pl.Expr, separator: str) -> pl.Expr:
    text = cell.str.strip_suffix(separator).str.strip_chars()
    unquoted = text.str.strip_prefix('"').str.strip_suffix('"').str.replace_all('""', '"', literal=True)
    return pl.when(text.str.starts_with('"') & text.str.ends_with('"')).then(unquoted).otherwise(text)
