"""Turn the named groups of one format into typed columns."""

import polars as pl

from logwitness.sources.parse import values
from logwitness.sources.parse.definitions import Format, expand
from logwitness.sources.parse.fields import read_fields
from logwitness.sources.parse.pairs import json_pairs, logfmt_pairs, unquote
from logwitness.sources.time.stamps import read_stamps, zone_minutes

# Where both a header and the fields after it give one of these, the header's counts.
_FROM_HEADER = ("stamp", "written", "offset", "level", "service", "host", "logger")


def extract(lines: pl.DataFrame, format_: Format, day_first: bool) -> pl.DataFrame:
    """Header columns for lines (`row`, `text`) that all match the format."""
    groups = format_.groups
    found = lines["text"].str.extract_groups(f"(?P<_header>{format_.regex})").struct.unnest()
    found = found.select("_header", *groups).with_columns(row=lines["row"], _line=lines["text"])
    text = pl.col("_line").str.strip_prefix(pl.col("_header"))
    if "level" in groups:
        found = found.with_columns(level=values.levels(found["level"], format_.levels))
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
        frame = frame.hstack(read_stamps(found["time"], format_.time_format, day_first))
        if "zone" in groups:
            frame = frame.with_columns(offset=zone_minutes(found["zone"]).fill_null(frame["offset"]))
    if format_.body == "json-string":
        whole = pl.col("text").str.ends_with("\n")
        frame = frame.with_columns(text=unquote(frame["text"]))
        return frame.with_columns(text=pl.col("text").str.strip_chars_end("\r\n"), partial=~whole)
    if format_.body != "text":
        pairs = (json_pairs if format_.body == "json" else logfmt_pairs)(frame["text"])
        fields = read_fields(pairs, frame.height, day_first)
        if format_.wraps:
            lane = pl.concat_str("host", "service", separator=" ", ignore_nulls=True)
            fields = fields.with_columns(text=pl.coalesce("message", "text"), lane=lane)
        known = [pl.coalesce(frame[name], name).alias(name) for name in frame.columns if name in _FROM_HEADER]
        fields = fields.with_columns(column for column in known if column.meta.output_name() in fields.columns)
        frame = frame.with_columns(fields.drop("message"))
    return frame


def _named(format_: Format) -> dict[str, pl.Expr]:
    """The columns that a format's named groups give."""
    groups = format_.groups
    columns: dict[str, pl.Expr] = {name: pl.col(name) for name in ("service", "host", "logger") if name in groups}
    if format_.service:
        columns["service"] = columns.get("service", pl.lit(None, pl.String)).fill_null(format_.service)
    if format_.program:
        columns["program"] = pl.lit(format_.program)
    if "time" in groups:
        columns["written"] = pl.col("time")
    levels = []
    if "level" in groups:
        levels.append(pl.col("level"))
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
