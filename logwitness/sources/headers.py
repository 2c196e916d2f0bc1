"""Split each line into its header's fields and its text, through as many wrappers as it has."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from logwitness.sources import values
from logwitness.sources.definitions import Format, expand
from logwitness.sources.fields import read_fields
from logwitness.sources.pairs import json_pairs, logfmt_pairs, unquote
from logwitness.sources.stamps import TIME, read_stamps, zone_minutes
from logwitness.sources.tables import Table, read_rows

# A kubectl prefix around a time stamp around an application's header is the deepest seen in practice.
_WRAPPER_DEPTH = 3

# Polars keeps only 32 regexes compiled. With fewer lines than this, looking for a clue is quicker than compiling one.
_FEW_LINES = 2000

HEADER = pl.Schema(
    {
        "row": pl.UInt32,
        "text": pl.String,  # What follows the header.
        "format": pl.String,  # The outermost format; null if none matched.
        "headed": pl.Boolean,  # The writer itself, not just a wrapper, put a header on the line.
        "wraps": pl.Boolean,  # The text may have a header of its own.
        "multiline": pl.Boolean,
        "follows": pl.Boolean,  # In spite of its header, it goes on from the record before.
        "partial": pl.Boolean,  # The container runtime split the line, and the rest comes next.
        "stamp": TIME,
        "offset": pl.Int16,
        "implied": pl.Int16,  # The offset of a wrapper's stamp, as shown by a stamp with a zone inside it.
        "uptime": pl.Float64,
        "level": values.LEVEL,
        "service": pl.String,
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
    day_first: bool = False
    table: Table | None = None


def read_headers(text: pl.Series, dialect: Dialect) -> pl.DataFrame:
    """One row of HEADER for each line, in order."""
    numbered = text.to_frame("text").with_row_index("row")
    if dialect.table:
        lines = conform(read_rows(numbered, dialect.table, dialect.day_first))
    else:
        lines = _peel(numbered, dialect.formats, dialect)
    for _ in range(_WRAPPER_DEPTH):
        if not lines["wraps"].any():
            break
        lines = _unwrap(_join_partials(lines), dialect)
    if 0 < lines["lane"].null_count() < lines.height:
        # journalctl prints the later lines of a message with no header: they are from the writer before them.
        bare = pl.col("format").is_null()
        lines = lines.with_columns(lane=pl.when(~bare).then(pl.col("lane").fill_null("")).forward_fill())
    return lines


def conform(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with every column of HEADER, those that it lacks being null or false."""
    present = set(frame.columns)
    return frame.select(
        name if name in present else pl.lit(False if name in _FLAGS else None, kind).alias(name)
        for name, kind in HEADER.items()
    )


def _peel(lines: pl.DataFrame, formats: Sequence[Format], dialect: Dialect) -> pl.DataFrame:
    """Give each line to the first format that matches it. A format's regex is compiled only if lines are left."""
    parts: list[pl.DataFrame] = []
    joined: str | None = None
    for format_ in formats:
        if lines.is_empty():
            break
        if format_.clue and lines.height < _FEW_LINES:
            joined = joined or "\n" + lines["text"].str.join("\n").item()
            if format_.clue not in joined:
                continue
        matches = lines["text"].str.contains(format_.regex)
        if matches.any():
            parts.append(conform(_extract(lines.filter(matches), format_, dialect)))
            lines, joined = lines.filter(~matches), None
    if not parts or not lines.is_empty():
        parts.append(conform(lines))
    return parts[0] if len(parts) == 1 else pl.concat(parts).sort("row")


def _extract(lines: pl.DataFrame, format_: Format, dialect: Dialect) -> pl.DataFrame:
    groups = format_.groups
    found = lines["text"].str.extract_groups(f"(?P<_header>{format_.regex})").struct.unnest()
    found = found.select("_header", *groups).with_columns(row=lines["row"], _line=lines["text"])
    text = pl.col("_line").str.strip_prefix(pl.col("_header"))
    if "message" in groups:
        text = pl.col("message").fill_null("") + text
    columns = {
        "row": pl.col("row"),
        "text": text,
        "format": pl.lit(format_.name),
        "headed": pl.lit(not format_.wraps),
        "wraps": pl.lit(format_.wraps),
        "multiline": pl.lit(format_.multiline),
    }
    frame = found.select(**columns, **_named(format_))
    if "time" in groups:
        frame = frame.hstack(read_stamps(found["time"], format_.time_format, dialect.day_first))
        if "zone" in groups:
            frame = frame.with_columns(offset=zone_minutes(found["zone"]).fill_null(frame["offset"]))
    if format_.body == "json-string":
        whole = pl.col("text").str.ends_with("\n")
        frame = frame.with_columns(text=unquote(frame["text"]))
        return frame.with_columns(text=pl.col("text").str.strip_chars_end("\r\n"), partial=~whole)
    if format_.body != "text":
        pairs = (json_pairs if format_.body == "json" else logfmt_pairs)(frame["text"])
        fields = read_fields(pairs, frame.height, dialect.day_first)
        if format_.wraps:
            lane = pl.concat_str("host", "service", separator=" ", ignore_nulls=True)
            fields = fields.with_columns(text=pl.coalesce("message", "text"), lane=lane)
        known = [pl.coalesce(frame[name], name).alias(name) for name in frame.columns if name in _FROM_HEADER]
        fields = fields.with_columns(column for column in known if column.meta.output_name() in fields.columns)
        frame = frame.with_columns(fields.drop("message"))
    return frame


_FROM_HEADER = ("stamp", "offset", "level", "service", "host", "logger")


def _named(format_: Format) -> dict[str, pl.Expr]:
    """The columns that a format's named groups give."""
    groups = format_.groups
    columns = {name: pl.col(name) for name in ("service", "host", "logger") if name in groups}
    if format_.service:
        columns["service"] = columns.get("service", pl.lit(None, pl.String)).fill_null(format_.service)
    levels = []
    if "level" in groups:
        levels.append(values.level(pl.col("level"), format_.levels))
    if "priority" in groups:
        levels.append(values.level_of_priority(pl.col("priority")))
    if "status" in groups:
        columns["status"] = values.status(pl.col("status"))
        levels.append(values.level_of_status(columns["status"]))
    if levels:
        columns["level"] = pl.coalesce(levels)
    if "duration" in groups:
        columns["duration"] = values.seconds(pl.col("duration"), pl.lit(values.SECONDS_IN[format_.duration_unit]))
    if "uptime" in groups:
        columns["uptime"] = pl.col("uptime").cast(pl.Float64, strict=False)
    if "partial" in groups:
        columns["partial"] = pl.col("partial").is_not_null()
    if format_.wraps and (writers := sorted(groups & {"service", "host", "lane"})):
        columns["lane"] = pl.concat_str(writers, separator=" ", ignore_nulls=True)
    tests = [pl.col(name).eq_missing(pl.col(name).shift(1)) for name in format_.same]
    if format_.follows:
        tests.append(pl.col("_line").str.contains(expand(format_.follows)))
    if tests and "opens" in groups:
        tests.append(pl.col("opens").is_null())
    if tests:
        columns["follows"] = pl.all_horizontal(tests)
    return columns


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
    inner = _peel(outer.select("row", text=uncoloured(outer["text"])), dialect.formats, dialect)
    inner = inner.drop("row").rename(lambda name: "_" + name)
    timed = pl.col("stamp").is_not_null()
    merged = outer.hstack(inner).with_columns(
        *(pl.col("_" + name).alias(name) for name in ("text", "headed", "wraps", "multiline", "partial")),
        *(pl.coalesce(name, "_" + name) for name in ("stamp", "uptime", "service", "host")),
        *(pl.coalesce("_" + name, name).alias(name) for name in ("level", "logger", "status", "duration", "stack")),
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


def uncoloured(text: pl.Series) -> pl.Series:
    """The text without terminal escapes, which syslog writes as #033."""
    if not text.str.contains("\x1b|#033").any():
        return text
    return text.str.replace_all(r"(?:\x1b|#033)(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[(=>]B?)", "")
