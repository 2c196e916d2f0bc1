"""A set of logs that has been read once: its profile, and exact queries on its records."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self, TypedDict, Unpack

import polars as pl

from logwitness.analysis.scan import baselines
from logwitness.analysis.scan.batch import Job, Summary, summarise
from logwitness.analysis.scan.engines import on_threads, threads
from logwitness.analysis.scan.folding import MAX_SHAPES
from logwitness.analysis.scan.pages import PAGE_BYTES, join_pages
from logwitness.analysis.scan.profile import MAX_TIMELINE_ROWS, Merger
from logwitness.analysis.scan.selection import Selection, naive_utc
from logwitness.analysis.scan.stores import InFiles, InMemory, Store, no_records
from logwitness.analysis.scan.summaries import FileSummary, summarise_files
from logwitness.analysis.scan.tables import GROUP_COLUMNS, Tables, finish
from logwitness.domain.evidence import Origin
from logwitness.errors import InputError
from logwitness.sources.inputs.files import Discovery, Problem, discover
from logwitness.sources.reading import BLOCK_BYTES, ReadOptions, Source, batches, gathered, read_lines, recognise

if TYPE_CHECKING:
    from logwitness.analysis.scan.skim.memory import Memory
    from logwitness.sources.parse.headers import Dialect

__all__ = ["FileSummary", "Limits", "LogSet", "Progress", "ScanOptions", "align", "load_baseline", "scan"]

Progress = Callable[[str, int, int], None]

DEFAULT_LIMIT = 1000


@dataclass(frozen=True)
class Limits:
    """The sizes that bound a scan's memory."""

    batch_bytes: int = BLOCK_BYTES
    page_bytes: int = PAGE_BYTES
    shapes: int = MAX_SHAPES
    timeline_rows: int = MAX_TIMELINE_ROWS
    kept_bytes: int = 64 << 20
    """The records of an input up to this size stay in memory, where they take about three times as much.

    Without them, a diagnosis parses such an input once or twice more.
    """
    skim_bytes: int = 64 << 20
    """An input larger than this is skimmed. A smaller one would not repay the learning of its stencils."""
    skimmed_bytes: int = 64 << 20
    """How much all threads together skim at once. Each job has a fixed cost, that of parsing some 2 MB."""


@dataclass(frozen=True)
class ScanOptions:
    """How to read. Records outside `since` and `until` are left out; those with no time are kept."""

    read: ReadOptions = field(default_factory=ReadOptions)
    since: datetime | None = None
    until: datetime | None = None
    engine: Literal["local", "ray"] = "local"
    ray_address: str | None = None
    keep_records: bool = True
    limits: Limits = Limits()
    memories: "dict[Dialect, Memory]" = field(default_factory=dict, compare=False, repr=False)
    """What skimming has learned of the lines, which copies of these options share."""


class Filters(TypedDict, total=False):
    """The fields of a Selection."""

    shapes: Collection[str] | None
    files: Collection[str] | None
    services: Collection[str] | None
    levels: Collection[str] | None
    statuses: Collection[int] | None
    since: datetime | None
    until: datetime | None
    contains: Collection[str]
    where: pl.Expr | None


@dataclass
class LogSet:
    """Logs that were read, or a saved baseline, which has a profile but no records."""

    files: list[FileSummary]
    problems: list[Problem]
    tables: Tables
    _store: Store | None = None
    _in_files: InFiles | None = None
    _resources: ExitStack = field(default_factory=ExitStack)

    @property
    def shapes(self) -> pl.DataFrame:
        """A row for each file, service, level, status and shape, by file and first line."""
        return self.tables.shapes

    @property
    def timeline(self) -> pl.DataFrame:
        """The same groups counted by `bucket`, the start of `bucket_seconds` of time, in no fixed order."""
        return self.tables.timeline

    @property
    def bucket_seconds(self) -> int:
        return self.tables.bucket_seconds

    @property
    def has_records(self) -> bool:
        return self._store is not None

    @property
    def folded(self) -> int:
        """How many records are known only by their first characters, because there were too many shapes."""
        return self.tables.folded

    def records(self, *, limit: int = DEFAULT_LIMIT, **filters: Unpack[Filters]) -> pl.DataFrame:
        """The first selected records by time (those without one last), file and line."""
        return self._store.first(self.tables, Selection(**filters), limit) if self._store else no_records(self.tables)

    def at(self, places: Sequence[tuple[str, int]]) -> pl.DataFrame:
        """The records that start at these places (path, line), like those of `records`."""
        frame = pl.DataFrame(list(places), {"file": pl.String, "line": pl.Int64}, orient="row")
        return self._store.at(self.tables, frame) if self._store else no_records(self.tables)

    def stream(self, **filters: Unpack[Filters]) -> Iterator[pl.DataFrame]:
        """Every selected record, in frames of bounded size and in no fixed order."""
        return self._store.all(self.tables, Selection(**filters)) if self._store else iter(())

    def count(self, *, by: Sequence[str | pl.Expr] = (), **filters: Unpack[Filters]) -> pl.DataFrame:
        """The exact `count` of selected records for each value of `by`. Without `by` it is one row: use `.item()`."""
        keys = [pl.col(key) if isinstance(key, str) else key for key in by]
        names = [key.meta.output_name() for key in keys]
        total = None
        for part in self._counted(Selection(**filters), keys):
            part = part.group_by(keys).agg(pl.sum("count")) if keys else part.select(pl.sum("count"))
            total = part if total is None else pl.concat([total, part])
            total = total.group_by(names).agg(pl.sum("count")) if keys else total.select(pl.sum("count"))
        assert total is not None
        return total.sort(names) if keys else total

    def lines(self, path: str, first: int, last: int) -> list[str]:
        """The lines from `first` (at least 1) to `last` that the file has, as they stand in it."""
        if self._in_files is None or path not in self._in_files.sources:
            return []
        before = self._in_files.pages.table.filter(pl.col("file") == path, pl.col("first_line") <= first)
        start = before.select(pl.max("offset", "first_line")).row(0) if before.height else (0, 1)
        return list(read_lines(self._in_files.sources[path].file, [(max(1, first), last)], start=start).values())

    def origin(self, path: str, line: int) -> Origin | None:
        """Where a line is kept, if it was fetched from a store."""
        source = self._in_files.sources.get(path) if self._in_files else None
        if source is None or (provenance := source.file.provenance) is None:
            return None
        id = read_lines(replace(source.file, extent=provenance.ids), [(line, line)])[line]
        return Origin(store=provenance.store, id=id, link=provenance.link + id if provenance.link else None)

    def close(self) -> None:
        """Release what was spooled from archives and streams."""
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _counted(self, selection: Selection, keys: list[pl.Expr]) -> Iterator[pl.DataFrame]:
        """At least one frame of rows with a `count`. Records are read only for what the profile cannot answer."""
        needed = {name for key in keys for name in key.meta.root_names()}
        in_profile = needed <= set(GROUP_COLUMNS) and not selection.contains and selection.where is None
        if in_profile and selection.since is None and selection.until is None:
            yield self.shapes.filter(selection.of_groups())
            return
        if self._store is None:
            raise InputError("a saved baseline keeps counts but no lines; give its files to search them")
        rest = [selection]
        if in_profile and isinstance(self._store, InFiles):
            whole, rest = self._whole_buckets(selection)
            yield whole
        one = pl.lit(1, pl.Int64)
        yield no_records(self.tables).with_columns(count=one)
        for part in rest:
            yield from (records.with_columns(count=one) for records in self._store.all(self.tables, part))

    def _whole_buckets(self, selection: Selection) -> tuple[pl.DataFrame, list[Selection]]:
        """The timeline's rows that lie wholly inside the window, and the selections for its two ragged ends."""
        epoch, width, tick = datetime(1970, 1, 1), timedelta(seconds=self.bucket_seconds), timedelta(microseconds=1)
        rows, ends = self.timeline.filter(selection.of_groups()), []
        start = epoch - (epoch - naive_utc(selection.since)) // width * width if selection.since else None
        end = epoch + (naive_utc(selection.until) + tick - epoch) // width * width if selection.until else None
        if start and end and start >= end:
            return rows.clear(), [selection]
        if start:
            rows = rows.filter(pl.col("bucket") >= start)
            ends.append(replace(selection, until=start - tick))
        if end:
            rows = rows.filter(pl.col("bucket") < end)
            ends.append(replace(selection, since=end))
        return rows, ends


def scan(specs: Sequence[str], options: ScanOptions | None = None, progress: Progress | None = None) -> LogSet:
    """Read the logs that `specs` name."""
    options = options or ScanOptions()
    found = discover(specs, encoding=options.read.encoding)
    return scan_found(found, options, progress, f"Reading {', '.join(specs)}")


def scan_found(found: Discovery, options: ScanOptions, progress: Progress | None = None, label: str = "") -> LogSet:
    """Read files that were already found. Closing the result closes `found`."""
    limits = options.limits
    window = Selection(since=options.since, until=options.until)
    with ExitStack() as resources:
        resources.enter_context(found)
        sources, problems = recognise(found.files, options.read), list(found.problems)
        kept: list[pl.DataFrame] = []
        merger, pages = None, []
        done, total = 0, sum(file.size for file in found.files)
        for summary in _run(_jobs(sources, problems, window, options), total, options):
            if merger is None:
                merger = Merger(summary.profile, limits.shapes, limits.timeline_rows)
            else:
                merger.add(summary.profile)
            pages.append(summary.pages)
            kept = [] if summary.records is None else [*kept, summary.records]
            done += int(summary.pages.table["length"].sum())
            if progress:
                progress(label, done, max(total, done + 1))
        assert merger is not None
        tables = finish(merger.result()).in_time_order([s.file.path for s in sources if s.clock.newest_first])
        in_files = InFiles({source.file.path: source for source in sources}, join_pages(pages), window)
        if progress:
            progress(label, max(total, done + 1), max(total, done + 1))
        store = InMemory(pl.concat(kept)) if kept else in_files
        files = summarise_files(sources, in_files.pages.table)
        return LogSet(files, problems, tables, store, in_files, resources.pop_all())


def load_baseline(name: str, home: Path) -> LogSet:
    """The baseline that was saved under this name."""
    saved = baselines.load(name, home)
    return LogSet(saved.files, saved.problems, saved.tables)


def align(baseline: LogSet, incident: LogSet) -> None:
    """Make the shapes of two sets comparable: where one had too many and folded some, the other folds the same."""
    ours, theirs = baseline.tables, incident.tables
    baseline.tables, incident.tables = ours.folded_like(theirs), theirs.folded_like(ours)


def _jobs(sources: list[Source], problems: list[Problem], window: Selection, options: ScanOptions) -> Iterator[Job]:
    """At least one job. A compressed file's size is known only as it is read, so keeping may stop part of the way."""
    limits, read = options.limits, 0
    keep = options.keep_records and sum(source.file.size for source in sources) <= limits.kept_bytes
    for blocks in batches(sources, problems, limits.batch_bytes):
        read += sum(len(block.data) for block in blocks)
        yield Job(blocks, window, keep and read <= limits.kept_bytes, limits.page_bytes)
    if not read:
        yield Job([], window)


def _run(jobs: Iterator[Job], size: int, options: ScanOptions) -> Iterator[Summary]:
    if options.engine == "ray":
        from logwitness.analysis.scan.cluster import on_ray

        return on_ray(jobs, options.ray_address)
    return chain.from_iterable(on_threads(lambda work: work(), _work(jobs, size, options)))


def _work(jobs: Iterator[Job], size: int, options: ScanOptions) -> Iterator[Callable[[], list[Summary]]]:
    """The skimmer, and NumPy with it, is loaded once the input is known to be large."""
    limits, read = options.limits, 0
    for job in jobs:
        read += sum(len(block.data) for block in job.blocks)
        if job.keep_records or not job.blocks or max(size, read) <= limits.skim_bytes:
            yield partial(_parse, job)
            continue
        from logwitness.analysis.scan.skim.skimmer import Skimmer

        skimmer = Skimmer(options.memories)
        rest = (block for each in chain([job], jobs) for block in each.blocks)
        for blocks in gathered(rest, limits.skimmed_bytes // threads()):
            yield partial(skimmer.summarise, replace(job, blocks=blocks))


def _parse(job: Job) -> list[Summary]:
    return [summarise(job)]
