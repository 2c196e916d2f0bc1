"""Reads the logs that a request names and opens a `Case` on them."""

from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, date, timedelta
from pathlib import Path

from logwitness.analysis.case import Case
from logwitness.analysis.earlier import earlier_logs, read_offset
from logwitness.analysis.evidence.ledger import Ledger
from logwitness.analysis.fetching import Fetcher, is_query, pinned
from logwitness.analysis.hints import hints
from logwitness.analysis.inputs import has_sample, read_ignore_file, resolve
from logwitness.analysis.phrases import counted, listed
from logwitness.analysis.question.subject import read_subject
from logwitness.analysis.question.window import is_time_of_day, read_moment, read_zone
from logwitness.analysis.redaction import safe
from logwitness.analysis.scan.logset import (
    Limits,
    LogSet,
    Progress,
    ScanOptions,
    align,
    load_baseline,
    scan,
    scan_found,
)
from logwitness.config import Settings
from logwitness.domain.evidence import Side
from logwitness.domain.report import Coverage, FileRead
from logwitness.domain.request import Request
from logwitness.errors import InputError
from logwitness.sources.catalogue import load_catalogue
from logwitness.sources.inputs.stores.address import is_address, read_address
from logwitness.sources.reading import ReadOptions


def open_case(
    request: Request,
    settings: Settings,
    resources: ExitStack,
    progress: Progress | None = None,
    limits: Limits | None = None,
) -> Case:
    """Scan both sides. What has to be closed afterwards goes on `resources`."""
    inputs, ignored = resolve(request, settings), read_ignore_file(request.ignore)
    catalogue = load_catalogue(request.definitions)
    read = ReadOptions(timezone=request.timezone, definitions=request.definitions, encoding=request.encoding)
    whole = ScanOptions(read, engine=request.engine, ray_address=settings.ray_address, limits=limits or Limits())
    windowed = _with_window(whole, request, inputs.incident, progress)
    fetcher, offset = Fetcher(settings, progress), read_offset(request.baseline_offset)
    specs = tuple(pinned(spec, windowed) for spec in inputs.incident)
    found = fetcher.find(specs, windowed)
    incident = resources.enter_context(scan_found(found, windowed, progress, f"Reading {', '.join(inputs.incident)}"))
    baseline = earlier = None
    healthy: tuple[str, ...] = ()
    if inputs.baseline is None:
        if offset != timedelta() and (earlier := earlier_logs(specs, found.files, incident, windowed, offset, fetcher)):
            baseline, healthy = earlier.logs, earlier.specs
    elif offset and not is_query(inputs.baseline):
        raise InputError("--baseline-offset moves a query of a store; these healthy logs need none")
    elif inputs.baseline_is_saved:
        baseline, healthy = load_baseline(inputs.baseline, settings.home), (inputs.baseline,)
    else:
        healthy = (pinned(inputs.baseline, windowed, offset or timedelta()),)
        baseline = fetcher.scan(healthy, replace(whole, keep_records=False))
    if baseline:
        align(resources.enter_context(baseline), incident)
    if not request.since and any(is_query(spec) and not read_address(spec).since for spec in inputs.incident):
        fetcher.notes.insert(0, "Only one hour was fetched; --since sets another start.")
    paths = [file.path for file in incident.files]
    coverage = Coverage(
        incident=specs,
        baseline=healthy,
        baseline_kind="none" if baseline is None else "saved" if inputs.baseline_is_saved else "files",
        sample=has_sample(paths, settings),
        directory=str(Path.cwd()),
        since=windowed.since,
        until=windowed.until,
        baseline_since=earlier.options.since if earlier else None,
        baseline_until=earlier.options.until if earlier else None,
        timezone=request.timezone,
        encoding=request.encoding,
        definitions=tuple(map(str, request.definitions)),
        files=(*files_read(incident, "incident"), *files_read(baseline, "baseline")),
        assumptions=assumptions_of(incident),
        notes=(*hints(request, incident, ignored), *dict.fromkeys(fetcher.notes)),
    )
    newest = inputs.incident[1:] if request.compare else ()
    return Case(
        question=request.query,
        subject=read_subject(request.query, catalogue, incident.shapes["service"].unique().sort()),
        incident=incident,
        baseline=baseline,
        catalogue=catalogue,
        ledger=Ledger(incident, baseline),
        coverage=coverage,
        ignored=ignored,
        newest=frozenset(
            path for path in paths if path.startswith(tuple("<stdin>" if n == "-" else n for n in newest))
        ),
    )


def _with_window(
    options: ScanOptions, request: Request, specs: tuple[str, ...], progress: Progress | None
) -> ScanOptions:
    zone, day = read_zone(request.timezone), None
    if is_time_of_day(request.since) or is_time_of_day(request.until):
        day = _last_day(specs, options, request, progress)
    since, until = read_moment(request.since, "--since", zone, day), read_moment(request.until, "--until", zone, day)
    if since and until and since > until:
        raise InputError(f"--since {request.since} is later than --until {request.until}")
    return replace(options, since=since, until=until)


def _last_day(specs: tuple[str, ...], options: ScanOptions, request: Request, progress: Progress | None) -> date | None:
    """The day on which the logs end. A stream or a store is read only once, and is taken to end today."""
    if any(map(is_address, specs)) or not all(
        Path(spec).is_file() or Path(spec).is_dir() or "*" in spec for spec in specs
    ):
        return None
    with scan(specs, replace(options, keep_records=False), progress) as logs:
        end = max((file.last_time for file in logs.files if file.last_time), default=None)
    return end and end.replace(tzinfo=UTC).astimezone(read_zone(request.timezone)).date()


def files_read(logs: LogSet | None, side: Side) -> list[FileRead]:
    """One side's files, as a report lists them."""
    return [
        FileRead(
            path=file.path,
            side=side,
            format=file.format,
            lines=file.lines,
            not_understood=file.not_understood,
            start=file.first_time,
            end=file.last_time,
            recheckable=file.recheckable,
        )
        for file in (logs.files if logs else ())
    ]


def assumptions_of(logs: LogSet) -> tuple[str, ...]:
    """What the reader had to assume, in sentences."""
    names: dict[str, list[str]] = {}
    for file in logs.files:
        for assumption in file.assumptions:
            names.setdefault(assumption, []).append(Path(file.path).name)
    said = [safe(f"{listed(files, 3)}: {assumption}") for assumption, files in names.items()]
    if logs.folded:
        said.append(
            f"Almost every line differs, so {counted(logs.folded, 'record')} were grouped by their first words."
        )
    return tuple(said)
