"""Split each line into its header's fields and its text, through as many wrappers as it has."""

import re
from dataclasses import dataclass
from functools import cache

import polars as pl

from logwitness.sources.parse import values
from logwitness.sources.parse.definitions import Format
from logwitness.sources.parse.extraction import extract
from logwitness.sources.parse.tables import Table, read_rows
from logwitness.sources.time.stamps import TIME

# A kubectl prefix around a time stamp around an application's header is the deepest seen in practice.
_WRAPPER_DEPTH = 3

# Polars keeps only 32 regexes compiled. With fewer lines than this, looking for a clue is quicker than compiling one.
_FEW_LINES = 2000

_OPENS_WITH_TIME = r'^(?:[^:]{0,40}[0-9]:[0-9][0-9]:[0-9]|\[ *[0-9]+\.[0-9]+\]|type=|\{.{0,30}"(?:@?time|ts|level|__))'
_CLOCK = re.compile(r":[0-9]{1,2}:[0-9]|-[0-9]{2}[-_][0-9]{2}\.[0-9]{2}\.")

HEADER = pl.Schema(
    {  # type: ignore[arg-type]
        "row": pl.UInt32,
        "text": pl.String,  # What follows the header.
        "format": pl.String,  # The outermost format; null if none matched.
        "headed": pl.Boolean,  # The writer itself, not just a wrapper, put a header on the line.
        "wraps": pl.Boolean,  # The text may have a header of its own.
        "multiline": pl.Boolean,
        "follows": pl.Boolean,  # In spite of its header, it goes on from the record before.
        "partial": pl.Boolean,  # The container runtime split the line, and the rest comes next.
        "stamp": TIME,
        "written": pl.String,  # The stamp as it stands in the line.
        "offset": pl.Int16,
        "implied": pl.Int16,  # The offset of a wrapper's stamp, as shown by a stamp with a zone inside it.
        "uptime": pl.Float64,
        "level": values.LEVEL,
        "service": pl.String,
        "program": pl.String,  # The one program that writes the innermost format.
        "lane": pl.String,  # Tells apart the writers whose lines a wrapper interleaves.
        "host": pl.String,
        "logger": pl.String,
        "status": pl.Int16,
        "duration": pl.Float64,
        "stack": pl.String,  # A stack trace held in a field.
    }
)
_FLAGS = ("headed", "wraps", "multiline", "follows", "partial")


@dataclass(frozen=True)
class Dialect:
    """How to read a file's lines. Blocks that share one are parsed together."""

    formats: tuple[Format, ...]
    """In the order to try them."""
    multiline: bool = False
    """The file's own format, the first that is not a user's, has messages of several lines."""
    day_first: bool = False
    table: Table | None = None


def read_headers(text: pl.Series, dialect: Dialect, goes_on: pl.Series | bool = True) -> pl.DataFrame:
    """One row of HEADER for each line, in order. `goes_on` is false for a line that has no rest in a later one."""
    numbered = text.to_frame("text").with_row_index("row")
    if dialect.table:
        lines = conform(read_rows(numbered, dialect.table, dialect.day_first))
    else:
        lines = _peel(numbered, dialect, dialect.multiline)
    for _ in range(_WRAPPER_DEPTH):
        if not lines["wraps"].any():
            break
        lines = _unwrap(_join_partials(lines.with_columns(lines["partial"] & goes_on)), dialect)
    if 0 < lines["lane"].null_count() < lines.height:
        # journalctl prints the later lines of a message with no header: they are from the writer before them.
        bare = pl.col("format").is_null()
        lines = lines.with_columns(lane=pl.when(~bare).then(pl.col("lane").fill_null("")).forward_fill())
    return lines


def conform(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with every column of HEADER, those that it lacks being null or false."""
    present = set(frame.columns)
    missing = (column.new_from_index(0, frame.height) for column in _defaults() if column.name not in present)
    columns = {column.name: column for column in (*frame.get_columns(), *missing)}
    return pl.DataFrame([columns[name] for name in HEADER])


@cache
def _defaults() -> list[pl.Series]:
    return [pl.Series(name, [False if name in _FLAGS else None], kind) for name, kind in HEADER.items()]


def _peel(lines: pl.DataFrame, dialect: Dialect, multiline: bool = False) -> pl.DataFrame:
    """Give each line to the first format that matches it."""
    parts: list[pl.DataFrame] = []
    joined: str | None = None
    clocked = True
    for format_ in dialect.formats:
        if lines.is_empty():
            break
        if lines.height < _FEW_LINES:
            if joined is None:
                joined = "\n" + "\n".join(lines["text"].drop_nulls().to_list())
                clocked = bool(_CLOCK.search(joined))
            if format_.clue not in joined or (not clocked and _needs_clock(format_.pattern)):
                continue
        matches = lines["text"].str.contains(format_.regex)
        if matches.any():
            parts.append(conform(extract(lines.filter(matches), format_, dialect.day_first)))
            lines, joined = lines.filter(~matches), None
        if multiline and not format_.own and not lines.is_empty():
            # The file's own format has had its turn. What is left is the body of its messages, unless it has a time.
            timed = lines["text"].str.contains(_OPENS_WITH_TIME)
            parts.append(conform(lines.filter(~timed)))
            lines, multiline = lines.filter(timed), False
    if not parts or not lines.is_empty():
        parts.append(conform(lines))
    return parts[0] if len(parts) == 1 else pl.concat(parts).sort("row")


@cache
def _needs_clock(pattern: str) -> bool:
    """Whether every match has a time of day. Groups are reduced from the inside, to `@` if they must hold one."""
    if "(?x)" in pattern and "#" in pattern:
        return False
    left = re.sub(r"%\{(?:ISO|CLOCK|STAMP)\}|\\d\\d:\\d\\d:\\d\\d", "(@)", pattern.replace("@", "."))
    left = "(" + re.sub(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]", ".", left) + ")"
    while group := re.search(r"\(([^()]*)\)([?*]|\{0)?", left):
        needed = not group[2] and all("@" in choice for choice in group[1].split("|"))
        left = left[: group.start()] + ("@" if needed else ".") + left[group.end() :]
    return left == "@"


def _join_partials(lines: pl.DataFrame) -> pl.DataFrame:
    """Move the pieces of a split line into its first piece, and leave the others as empty follow-on lines."""
    if not lines["partial"].any():
        return lines
    goes_on = pl.col("partial").shift(1, fill_value=False).over("lane")
    lines = lines.with_columns(later=goes_on).with_columns(
        first=pl.when(~pl.col("later")).then("row").forward_fill().over("lane")
    )
    return lines.with_columns(
        text=pl.when("later").then(pl.lit("")).otherwise(pl.col("text").str.join("").over("first")),
        follows=pl.col("follows") | pl.col("later"),
        partial=False,
    ).drop("later", "first")


def _unwrap(lines: pl.DataFrame, dialect: Dialect) -> pl.DataFrame:
    """Read the header inside a wrapper. The wrapper knows best when and who; the writer knows best how bad."""
    outer = lines.filter("wraps")
    inner = _peel(outer.select("row", text=plain(outer["text"])), dialect)
    inner = inner.drop("row").rename(lambda name: "_" + name)
    timed = pl.col("stamp").is_not_null()
    merged = outer.hstack(inner).with_columns(
        *(pl.col("_" + name).alias(name) for name in ("text", "headed", "wraps", "multiline", "partial", "program")),
        *(pl.coalesce(name, "_" + name) for name in ("stamp", "uptime", "service", "host")),
        *(pl.coalesce("_" + name, name).alias(name) for name in ("level", "logger", "status", "duration", "stack")),
        written=pl.when(timed).then("written").otherwise("_written"),
        offset=pl.when(timed).then("offset").otherwise("_offset"),
        implied=pl.when(pl.col("offset").is_null()).then(_implied_offset()),
        follows=pl.col("follows") | pl.col("_follows"),
        lane=pl.when(pl.col("_lane").is_null()).then("lane").otherwise(pl.col("lane").fill_null("") + pl.col("_lane")),
    )
    merged = merged.select(HEADER.names())
    return merged if merged.height == lines.height else pl.concat([merged, lines.filter(~pl.col("wraps"))]).sort("row")


def _implied_offset() -> pl.Expr:
    """Two stamps on one line are a moment apart, so a gap of whole quarter hours is the wrapper's zone."""
    inner = pl.col("_stamp") - pl.duration(minutes=pl.col("_offset"))
    day = 24 * 60
    clock = [stamp.dt.time().cast(pl.Int64) / 60e9 for stamp in (pl.col("stamp"), inner)]
    minutes = (clock[0] - clock[1] + day * 11 / 24) % day - day * 11 / 24
    quarters = (minutes / 15).round() * 15
    return pl.when((minutes - quarters).abs() < 1).then(quarters.cast(pl.Int16))


def plain(text: pl.Series) -> pl.Series:
    """The text without terminal escapes, which syslog writes as #033, or the no-break spaces of a paste from a page."""
    if not text.str.contains("\x1b|#033|\xa0").any():
        return text
    text = text.str.replace_all("\xa0", " ", literal=True)
    return text.str.replace_all(r"(?:\x1b|#033)(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[(=>]B?)", "")
