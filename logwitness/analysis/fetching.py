"""Finds the logs that names stand for: on disk, or in a store, from which they are fetched into a temporary file."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from logwitness.analysis.phrases import clock
from logwitness.analysis.question.window import read_moment, read_zone
from logwitness.analysis.redaction import safe
from logwitness.analysis.scan.logset import LogSet, Progress, ScanOptions, scan_found
from logwitness.config import Settings
from logwitness.errors import InputError, UnavailableError
from logwitness.sources.inputs.contents import Found
from logwitness.sources.inputs.encodings import known_encoding
from logwitness.sources.inputs.files import Discovery, LogFile, Problem, discover
from logwitness.sources.inputs.spool import Spool
from logwitness.sources.inputs.stores.address import Address, is_address, read_address
from logwitness.sources.inputs.stores.filing import Filing, file_records
from logwitness.sources.inputs.stores.paging import read_span
from logwitness.sources.inputs.stores.store import Entry, Span, StoreError, nanoseconds, stamp

# A store may hold years. Most incidents that someone is paged for began within the hour.
DEFAULT_WINDOW = timedelta(hours=1)
_PROGRESS_RECORDS = 1000
_WAITING = "Waiting, as the store is busy"


class NoRecordsError(InputError):
    """A store answered, and had nothing for the query."""


def is_query(spec: str) -> bool:
    """Whether a name is that of records which a store selects by time, and not of whole files."""
    return is_address(spec) and not read_address(spec).has_files


def window_of(spec: str, options: ScanOptions) -> tuple[datetime, datetime]:
    """The first and last moment of a query: its own, or else those of the options, or else the last hour."""
    address, zone = read_address(spec), read_zone(options.read.timezone)
    until = read_moment(address.until, "--until", zone) or options.until or datetime.now(UTC).replace(microsecond=0)
    since = read_moment(address.since, "--since", zone) or options.since or until - DEFAULT_WINDOW
    if since > until:
        raise InputError(f"{address.timeless}: it would begin at {clock(since)}, which is after its end")
    return max(since, datetime.fromtimestamp(0, UTC)), until


def pinned(spec: str, options: ScanOptions, earlier: timedelta = timedelta()) -> str:
    """A query with its times spelled out, so that it means the same tomorrow. Any other name is itself."""
    if not is_query(spec):
        return spec
    since, until = (stamp(nanoseconds(moment - earlier)) for moment in window_of(spec, options))
    return str(replace(read_address(spec), since=since, until=until))


@dataclass
class Fetcher:
    """`notes` gathers the waits that a store asked for."""

    settings: Settings
    progress: Progress | None = None
    notes: list[str] = field(default_factory=list)

    def scan(self, specs: Sequence[str], options: ScanOptions) -> LogSet:
        """Read the logs that `specs` name."""
        return scan_found(self.find(specs, options), options, self.progress, f"Reading {', '.join(specs)}")

    def find(self, specs: Sequence[str], options: ScanOptions) -> Discovery:
        """The caller closes it. A query with no records is a problem beside other logs, and an error alone."""
        with ExitStack() as on_failure:
            local = [spec for spec in specs if not is_address(spec)]
            found = on_failure.enter_context(discover(local, encoding=options.read.encoding))
            paths = {file.path for file in found.files}
            for spec in dict.fromkeys(filter(is_address, specs)):
                for item in self._fetch(spec, options, found.spool):
                    if isinstance(item, LogFile):
                        found.files.append(item := _apart(item, paths))
                        paths.add(item.path)
                    elif item not in found.problems:
                        found.problems.append(item)
            if found.problems and not found.files:
                raise NoRecordsError(safe(f"{found.problems[0].path}: {found.problems[0].reason}"))
            on_failure.pop_all()
        return found

    def records(self, address: Address, span: Span) -> list[Entry | Problem]:
        """The records of a short span. Raises `UnavailableError` if none can be had."""
        from logwitness.sources.inputs.stores.connections import connect

        try:
            with closing(connect(address, self.settings)) as store:
                return list(read_span(store, str(address), span, self._note, self.settings.max_records))
        except StoreError as error:
            raise UnavailableError(safe(f"{address}: {error}")) from error

    def _fetch(self, spec: str, options: ScanOptions, spool: Spool) -> list[Found]:
        from logwitness.sources.inputs.stores.connections import connect
        from logwitness.sources.inputs.stores.ssh import copy_files

        address = read_address(spec)
        name = str(address.timeless)
        if address.has_files:
            if address.since or address.until:
                raise InputError(f"{spec}: files are read whole; bound them with --since and --until")
            copied = copy_files(address, self.settings.ssh_config, spool, known_encoding(options.read.encoding))
            return [*copied] or [Problem(name, "it holds no files")]
        since, until = window_of(spec, options)
        span = Span(nanoseconds(since), nanoseconds(until) + 1000)
        try:
            with closing(connect(address, self.settings)) as store:
                items = read_span(store, name, span, self._note, self.settings.max_records)
                found = list(file_records(self._shown(items, name, span), Filing(address, store.link), spool))
        except StoreError as error:
            raise UnavailableError(safe(f"{name}: {error}")) from error
        empty = f"no records from {clock(since)} to {clock(until)}; check the query, or widen --since"
        return found or [Problem(name, empty)]

    def _shown(self, items: Iterable[Entry | Problem], name: str, span: Span) -> Iterator[Entry | Problem]:
        """The bar moves with the time of the records, as few stores say how many there are."""
        for number, item in enumerate(items):
            if self.progress and not number % _PROGRESS_RECORDS and isinstance(item, Entry):
                self.progress(f"Fetching {name}", item.time - span.start, span.end - span.start)
            yield item
        if self.progress:
            self.progress(f"Fetching {name}", 1, 1)
            self.progress(_WAITING, 1, 1)

    def _note(self, said: str) -> None:
        self.notes.append(safe(said))
        if self.progress:
            self.progress(_WAITING, 0, 1)


def _apart(file: LogFile, taken: set[str]) -> LogFile:
    """Two queries may each have a writer of one name."""
    path, number = file.path, 1
    while path in taken:
        number += 1
        path = f"{file.path} ({number})"
    return replace(file, path=path)
