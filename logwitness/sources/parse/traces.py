"""Stack traces of Python, Java, .NET, Go and Node: which lines are part of one, and which is its root exception."""

import polars as pl

from logwitness.sources.parse.definitions import expand

PYTHON_OPENS = r"^(?: *\+ Exception Group )?Traceback \(most recent call last\):"
PYTHON_CHAINS = r"^(?:During handling of the above exception|The above exception was the direct cause)"
GO_OPENS = r"^(?:panic|fatal error): "
# An uncaught exception. No logger wrote it, so it is never part of the record before it.
UNCAUGHT = rf"{GO_OPENS}|^Exception in thread |^Unhandled [Ee]xception"
# Node shows where it was thrown first: a file and line, the source, and a caret.
NODE_OPENS = expand(r"^(?:node:|file://|/)\S+:\d+$")
FRAME = expand(r'^[ \t]+(?:at \S|File "|\.\.\. \d+ |/\S+\.go:\d+)')
GO_FRAME_FILE = expand(r"^[ \t]+\S+\.(?:go|s):\d+")
GOES_ON = expand(
    PYTHON_CHAINS + r"|^(?:Caused by: |goroutine \d+ |\[signal |created by |runtime stack:|Node\.js v\d|[}\])][,;]?$)"
)

_NAME = r"[A-Za-z_][\w.$]*"
EXCEPTION = expand(rf"^(?:{_NAME})?(?:Error|Exception|Throwable)\w*(?: \[\w+\]| \(\w+\))?(?::|$)")
_CAUSE = r"^(?:Caused by: | *\[cause\]: | *---> )"
# `docker build` draws the same arrow as .NET does.
_IMAGE_LAYER = r"^ ---> (?:[0-9a-f]{12}|Running in |Using cache|Removed |\[Warning\])"
_PYTHON_EXCEPTION = expand(rf"^{_NAME}(?:: |:?$)")
# Python code uses these as branches. When another is raised while handling one, the other is the news.
_CONTROL_FLOW = expand(r"^(?:KeyError|AttributeError|IndexError|StopIteration|_?queue\.Empty)\b")


def roots(lines: pl.DataFrame) -> pl.DataFrame:
    """For each `record` among these lines (`record`, `line`, `text`) that is a trace: `root` and `root_line`."""
    text, record = pl.col("text"), pl.col("record")
    lines = lines.filter(text != "").with_columns(frame=text.str.contains(FRAME), opens=text.str.contains(PYTHON_OPENS))
    if not (lines["frame"].any() or lines["text"].str.contains(UNCAUGHT).any()):
        return lines.clear().select("record", root="text", root_line="line")
    python = pl.when(pl.col("opens")).then(record).forward_fill().eq_missing(record)
    after_frames = text.shift(1).str.starts_with(" ") & (record.shift(1) == record)
    handled = text.str.contains(_CONTROL_FLOW) & text.shift(-1).str.starts_with("During handling").fill_null(False)
    place = pl.int_range(pl.len())
    framed = pl.when(pl.col("frame")).then(record).backward_fill().eq_missing(record)
    # Python prints the root first; the others print it last, as a cause. The lowest rank wins.
    ranked = lines.with_columns(
        rank=pl.when(python & after_frames & text.str.contains(_PYTHON_EXCEPTION) & ~handled)
        .then(0)
        .when(text.str.contains(_CAUSE) & ~text.str.contains(_IMAGE_LAYER))
        .then(-place - 1)
        .when(text.str.contains(UNCAUGHT) | (text.str.contains(EXCEPTION) & framed & ~python))
        .then(1)
    )
    best = ranked.drop_nulls("rank").sort("rank", maintain_order=True).unique("record", keep="first")
    lead_in = rf'{_CAUSE}|^Exception in thread "[^"]*" |^Unhandled [Ee]xception[.:] '
    return best.select("record", root=text.str.replace(lead_in, "").str.strip_chars(), root_line="line")
