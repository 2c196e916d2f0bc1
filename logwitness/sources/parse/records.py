"""Gather lines into records: a stack trace, or a message with its follow-on lines, is one record."""

import polars as pl

from logwitness.sources.parse import traces
from logwitness.sources.parse.values import LEVEL, level

# Enough for the exceptions of a long chain and the frames next to them. The middle is dropped.
DETAIL_CHARACTERS = 4000

# Past this, lines make a new record. A runaway dump must not hide the rest of a file or outgrow a block.
RECORD_LINES = 2000

# A message's lines are written at once, but a wrapper that stamps whole seconds may put them in two.
_MESSAGE_SECONDS = 1

# Without a level in its header, a message may open with one, as those of sshd, git and compilers do.
_SAYS_LEVEL = r"^(?i-u:(fatal|critical|error|warning|warn))(?::|\[| -)"

# oslo.log puts the instance's id in front of every line of a traceback.
_INSTANCE = r"^\[instance: [0-9a-f-]{36}\] ?"


def gather(lines: pl.DataFrame) -> pl.DataFrame:
    """One row for each record, from rows of HEADER with `block`, `line` and `raw`.

    Adds `end_line`, `message_line`, `message`, `heading`, `detail` and `understood`.
    """
    laned = lines["lane"].null_count() < lines.height
    if laned:
        lines = lines.sort("block", "lane", maintain_order=True)
    lines = lines.with_columns(
        first=pl.col("block").ne_missing(pl.col("block").shift(1)) | pl.col("lane").ne_missing(pl.col("lane").shift(1))
    )
    lines = _mark_starts(lines).with_columns(record=pl.col("starts").cum_sum() - 1)
    records = _with_details(lines.filter("starts"), lines.filter(~pl.col("starts")))
    if records["level"].has_nulls():
        records = records.with_columns(
            level=pl.col("level").fill_null(level(pl.col("message").str.extract(_SAYS_LEVEL)))
        )
    records = records.filter((pl.col("message") != "") | pl.col("headed") | pl.col("detail").is_not_null())
    return records.sort("row") if laned else records


def may_join() -> pl.Expr:
    """Whether a line without a header has anything by which `_joins` could put it and a neighbour in one record."""
    signs = (traces.PYTHON_OPENS, traces.EXCEPTION, traces.FRAME, traces.NODE_OPENS, traces.GOES_ON, traces.UNCAUGHT)
    return ~pl.col("headed") & pl.col("text").str.contains("|".join((r"^(?:\s|\^|$)", *signs)))


def _mark_starts(lines: pl.DataFrame) -> pl.DataFrame:
    joins = lines["follows"].clone()
    if not lines["headed"].all():
        body = lines.select(_in_message()).to_series()
        bare = ~lines["headed"] & ~body
        if bare.any():
            # Only lines without a header, and their neighbours, need a closer look.
            near = bare | bare.shift(-1, fill_value=False) | bare.shift(1, fill_value=False)
            joins.scatter(near.arg_true(), _joins(lines.filter(near)))
        if body.any():
            joins.scatter(body.arg_true(), ~lines["text"].filter(body).str.contains(traces.UNCAUGHT))
    lines = lines.with_columns(joins=joins)
    starts = pl.col("first") | ~pl.col("joins")
    place = pl.int_range(pl.len())
    return lines.with_columns(starts=(place - pl.when(starts).then(place).forward_fill()) % RECORD_LINES == 0)


def _in_message() -> pl.Expr:
    """Whether a line is in the body of a message of several lines, rather than later output of the same writer."""
    opens = pl.when(pl.col("headed") | pl.col("first"))
    seconds = pl.coalesce("uptime", pl.col("stamp").dt.epoch("ms") / 1000)
    later = (seconds - opens.then(seconds).forward_fill() > _MESSAGE_SECONDS).fill_null(False)
    return opens.then("multiline").forward_fill() & ~pl.col("headed") & ~later


def _joins(lines: pl.DataFrame) -> pl.Series:
    """Whether each line goes on from the one before it."""
    text, headed = pl.col("text"), pl.col("headed")
    blank = text.str.strip_chars() == ""

    def before(value: pl.Expr) -> pl.Expr:
        return pl.when(headed | ~blank).then(value).forward_fill().shift(1).fill_null(False)

    def after(value: pl.Expr, lines: int = 1) -> pl.Expr:
        return (value & ~headed & ~pl.col("first")).shift(-lines, fill_value=False)

    indented = ~headed & text.str.contains("^[ \t]")
    python_opens = text.str.contains(traces.PYTHON_OPENS)
    exception = text.str.contains(traces.EXCEPTION)
    frame = text.str.contains(traces.FRAME)
    node_opens = text.str.contains(traces.NODE_OPENS) & after(text.str.contains(r"^ *\^+$"), 2)
    in_python = pl.when(~indented & ~blank).then(python_opens).forward_fill().shift(1).fill_null(False)
    part_of_trace = headed | python_opens | exception | text.str.contains(traces.GOES_ON + "|" + traces.UNCAUGHT)
    in_trace = pl.when(~indented & ~blank).then(part_of_trace | node_opens).forward_fill().fill_null(False)
    # A logger that was given an exception prints it under its own line.
    announced = before(headed & ((pl.col("level") >= "warning").fill_null(False) | text.str.ends_with(":")))
    # Java's loggers do so at any level, but not under an access line or a JSON one.
    plain = headed & pl.col("status").is_null() & ~pl.col("raw").str.ends_with('"}')
    java = after(text.str.starts_with("\tat ")) & before(plain)
    go_call = after(text.str.contains(traces.GO_FRAME_FILE))
    joins = (
        pl.when(headed | pl.col("follows"))
        .then("follows")
        .when(text.str.contains(traces.UNCAUGHT) | node_opens)
        .then(False)
        .when(python_opens)
        .then(announced | before(text.str.contains(traces.PYTHON_CHAINS + "|^Exception in thread ")))
        .when(blank | frame | text.str.contains(traces.GOES_ON) | (in_python & before(indented)))
        .then(True)
        .when(indented)
        # Inside a wrapper, sudo and build tools indent lines that stand alone. After a blank line, so do test runners.
        .then((pl.col("format").is_null() & ~blank.shift(1, fill_value=False)) | in_trace)
        .when(exception)
        .then(java | (announced & after(frame | ~headed)) | before(text.str.contains(r"^ *\^+$")))
        .otherwise(go_call | before(node_opens) | (after(frame) & before(exception)))
    )
    return lines.select(joins).to_series()


def _with_details(records: pl.DataFrame, rest: pl.DataFrame) -> pl.DataFrame:
    records = records.with_columns(
        end_line="line",
        message_line="line",
        message=pl.col("text").str.strip_chars(),
        heading=pl.lit(None, pl.String),
        detail=pl.lit(None, pl.String),
        understood=pl.col("format").is_not_null(),
    )
    stacks = [frame.drop_nulls("stack") for frame in (records, rest)]
    if rest.is_empty() and stacks[0].is_empty():
        return records
    held = pl.concat(frame.select("record", "line", text=pl.col("stack").str.split("\n")) for frame in stacks)
    rest = pl.concat([rest.select("record", "line", "text"), held.explode("text")])
    rest = rest.sort("record", "line", maintain_order=True)
    rest = rest.with_columns(pl.col("text").str.replace(_INSTANCE, "").str.strip_chars_end())
    long = records[rest["record"].unique(maintain_order=True)]
    whole = pl.concat([long.select("record", "line", "text"), rest]).sort("record", maintain_order=True)
    more = rest.group_by("record").agg(last=pl.col("line").max(), lines=pl.col("text").filter(pl.col("text") != ""))
    long = long.join(more, on="record", maintain_order="left")
    long = long.join(traces.roots(whole), on="record", how="left", maintain_order="left")
    traced = pl.col("root").is_not_null()
    fatal = pl.when(pl.col("text").str.contains(traces.GO_OPENS)).then(pl.lit("critical")).otherwise(pl.lit("error"))
    long = long.with_columns(detail=pl.col("lines").list.join("\n")).select(
        end_line="last",
        message_line=pl.coalesce("root_line", "line"),
        message=pl.coalesce("root", "message"),
        heading=pl.when(traced).then("message"),
        detail=_capped(pl.col("detail")),
        understood=pl.col("understood") | traced,
        # A wrapper's level is that of the pipe, not of a crash that was written to it.
        level=pl.when(traced & ~pl.col("headed")).then(fatal.cast(LEVEL)).otherwise("level"),
    )
    places = more["record"].sort()
    return records.with_columns(records[column.name].scatter(places, column) for column in long)


def _capped(detail: pl.Expr) -> pl.Expr:
    half = DETAIL_CHARACTERS // 2
    ends = detail.str.head(half) + "\n...\n" + detail.str.tail(half)
    return pl.when(detail.str.len_chars() > DETAIL_CHARACTERS).then(ends).when(detail != "").then(detail)
