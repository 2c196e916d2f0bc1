"""The one function that every engine runs: a batch of blocks in, a small summary out."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from logwitness.analysis.scan.pages import PAGE_BYTES, Pages, paginate
from logwitness.analysis.scan.profile import Profile, profile
from logwitness.analysis.scan.selection import Selection
from logwitness.analysis.scan.shaping import shape_records
from logwitness.sources.reading import Block, parse


@dataclass(frozen=True)
class Job:
    """A batch, and what to make of it."""

    blocks: Sequence[Block]
    window: Selection
    keep_records: bool = False
    page_bytes: int = PAGE_BYTES


@dataclass(frozen=True)
class Summary:
    """All that is kept of a batch."""

    profile: Profile
    pages: Pages
    records: pl.DataFrame | None


def summarise(job: Job) -> Summary:
    """Parse and profile a batch."""
    records = shape_records(parse(job.blocks))
    pages = paginate(job.blocks, records, job.window.of_scan(), job.page_bytes)
    if job.window.since or job.window.until:
        records = records.filter(job.window.of_scan())
    return Summary(profile(records), pages, records.drop("block") if job.keep_records else None)
