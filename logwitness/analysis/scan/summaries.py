"""What was read of each file."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl

from logwitness.sources.reading import Source


@dataclass(frozen=True)
class FileSummary:
    """`lines` counts the whole file. The records and times are those inside the scan's window."""

    path: str
    stream: str
    service: str
    format: str
    size: int
    lines: int
    records: int
    not_understood: int
    first_time: datetime | None
    last_time: datetime | None
    assumptions: tuple[str, ...]
    recheckable: bool


def summarise_files(sources: list[Source], pages: pl.DataFrame) -> list[FileSummary]:
    """A summary of each source, from the table of its pages."""
    totals = pages.group_by("file").agg(
        pl.sum("lines", "records", "not_understood"), pl.min("first_time"), pl.max("last_time")
    )
    by_path = {row[0]: row[1:] for row in totals.iter_rows()}
    summaries = []
    for source in sources:
        file = source.file
        lines, records, not_understood, first, last = by_path.get(file.path, (0, 0, 0, None, None))
        summaries.append(
            FileSummary(
                file.path,
                file.stream,
                file.service,
                source.format,
                file.size,
                lines,
                records,
                not_understood,
                first,
                last,
                source.assumptions,
                file.recheckable,
            )
        )
    return summaries
