"""Work out how to read each file from a sample of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl

from logwitness.sources.clocks import Clock
from logwitness.sources.definitions import load_formats
from logwitness.sources.headers import Dialect, read_headers, uncoloured
from logwitness.sources.logfile import LogFile, open_bytes
from logwitness.sources.parsing import Source


@dataclass(frozen=True)
class ReadOptions:
    """What the user can say about the logs that they do not say themselves."""

    timezone: str | None = None
    now: datetime | None = None
    definitions: tuple[str | Path, ...] = ()


def recognise(files: Sequence[LogFile], options: ReadOptions | None = None) -> list[Source]:
    options = options or ReadOptions()
    dialect = Dialect(load_formats(options.definitions))
    heads = []
    for file in files:
        with open_bytes(file) as stream:
            heads.append(stream.read1(4096).decode(errors="replace"))
    lines = (
        pl.DataFrame({"raw": heads}, {"raw": pl.String})
        .with_row_index("file")
        .with_columns(pl.col("raw").str.split("\n"))
        .explode("raw")
    )
    found = read_headers(uncoloured(lines["raw"]), dialect).hstack(lines)
    names = dict(found.drop_nulls("format").group_by("file").agg(pl.col("format").mode().min()).iter_rows())
    last = found["stamp"].max()
    sources = []
    for index, file in enumerate(files):
        latest = datetime.fromtimestamp(file.modified, UTC).replace(tzinfo=None) + timedelta(days=2)
        if isinstance(last, datetime) and last.year > 1970:
            latest = last + timedelta(days=180)
        sources.append(Source(file, names.get(index, "text"), (), replace(dialect), Clock(latest)))
    return sources
