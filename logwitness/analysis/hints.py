"""Says so when an option had no effect, left nothing to read, or was needed."""

from collections.abc import Iterator, Sequence

import polars as pl

from logwitness.analysis.feedback.lessons import says
from logwitness.analysis.phrases import counted, listed
from logwitness.analysis.redaction import safe
from logwitness.analysis.scan.logset import LogSet
from logwitness.domain.request import Request


def hints(request: Request, logs: LogSet, ignored: Sequence[str]) -> Iterator[str]:
    """A sentence for each such option."""
    garbled = logs.shapes.filter(pl.col("example").str.contains("\ufffd", literal=True))
    if places := [
        f"{path}:{line}" for path, line in garbled.group_by("file").agg(pl.min("first_line")).sort("file").rows()
    ]:
        yield safe(
            f"Some bytes, as at {listed(places, 3)}, are not {request.encoding or 'UTF-8'} and are shown as \ufffd. "
            "If the logs are in another encoding, give it, as in --encoding latin-1."
        )
    lines = sum(file.lines for file in logs.files)
    bounds = [f"{flag} {text}" for flag, text in (("--since", request.since), ("--until", request.until)) if text]
    if bounds and lines and not any(file.first_time for file in logs.files):
        said = " and ".join(bounds)
        if any(file.records for file in logs.files):
            yield safe(f"No line with a time is within {said}; lines with no time are always read.")
        else:
            yield safe(f"All {counted(lines, 'line')} lie outside {said}. Check the date, and --timezone.")
    elif request.ignore and not ignored:
        yield safe(f"--ignore {request.ignore} has no phrases in it.")
    elif ignored and not any(logs.shapes.select(says(phrase).any()).item() for phrase in ignored):
        phrases = listed([f'"{phrase}"' for phrase in ignored], 3)
        yield safe(f"--ignore {request.ignore} matched nothing: no message has {phrases}. Leave out time and level.")
