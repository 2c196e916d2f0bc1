"""Checks a saved report against the files and stores again: every quote, count, absence and series."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from logwitness.analysis.evidence.selection import count_selected
from logwitness.analysis.fetching import Fetcher
from logwitness.analysis.redaction import safe, stands_in
from logwitness.analysis.scan.logset import LogSet, ScanOptions, align, load_baseline, scan_found
from logwitness.analysis.verify.refetch import Refetcher
from logwitness.analysis.verify.sentences import check_sentences
from logwitness.config import Settings
from logwitness.domain.evidence import Evidence, Origin, Side, Tally
from logwitness.domain.report import Coverage, Finding, IncidentSummary, Report, RuledOut
from logwitness.errors import LogwitnessError, UnavailableError
from logwitness.sources.catalogue import load_catalogue
from logwitness.sources.inputs.stores.address import is_address
from logwitness.sources.reading import ReadOptions, read_lines


@dataclass(frozen=True)
class Recheck:
    """Whether one piece of evidence still holds."""

    id: str
    outcome: Literal["holds", "fails", "cannot_recheck"]
    detail: str


def recheck(report: Report, settings: Settings, base: Path) -> list[Recheck]:
    """One result for each piece of evidence. Relative paths in the report are taken from `base`."""
    coverage = report.coverage
    streams = {file.path for file in coverage.files if not file.recheckable}
    with ExitStack() as resources:
        tallied = any(item.tallies for item in report.evidence)
        fetcher = Fetcher(settings)
        sides, stores = (
            _scan_again(coverage, fetcher, base, resources) if tallied else {},
            Refetcher(fetcher, resources),
        )

        def check(item: Evidence) -> Recheck:
            try:
                if item.series:
                    change = stores.differs(item.series)
                    return Recheck(item.id, "fails" if change else "holds", safe(change or item.summary, 200))
                if item.kind != "line":
                    return _counts(item, sides, base)
                if item.origin:
                    return _fetched(item, item.origin, stores)
                return _quote(item, base, streams, stores, coverage.encoding)
            except LogwitnessError as error:
                return Recheck(item.id, _outcome(error), safe(str(error)))

        results = [check(item) for item in report.evidence]
    return [*results, *_dangling(report), *_sentences(report)]


def _sentences(report: Report) -> Iterator[Recheck]:
    """A report from before probabilities has the catalogue's general wording, which names no line's own facts."""
    if "probability" in report.confidence.model_fields_set and report.coverage.files:
        for reason in check_sentences(report, load_catalogue().names)[1]:
            yield Recheck("-", "fails", safe(reason))


def _outcome(error: LogwitnessError) -> Literal["fails", "cannot_recheck"]:
    """A store that does not answer has shown nothing to be wrong."""
    return "cannot_recheck" if isinstance(error, UnavailableError) else "fails"


def _dangling(report: Report) -> Iterator[Recheck]:
    known = {item.id for item in report.evidence}
    parts: list[Finding | IncidentSummary | RuledOut] = [*report.findings, *report.incidents, *report.ruled_out]
    cited = [id for part in parts for id in part.evidence]
    cited += [link.evidence for link in report.chain] + list(report.answer.evidence if report.answer else ())
    for id in dict.fromkeys(cited):
        if id not in known:
            yield Recheck(safe(id, 40), "fails", "it is cited, but the report has no such evidence")
    for finding in report.findings:
        if not finding.evidence:
            yield Recheck("-", "fails", f"a finding cites nothing: {safe(finding.claim, 200)}")


def _reads_as(quote: str, line: str) -> bool:
    return stands_in(quote, line) or quote == safe(line, len(quote) + 1)


def _fetched(item: Evidence, origin: Origin, stores: Refetcher) -> Recheck:
    """A late arrival moves the lines after it, so a record is found by its id, and its context by its times."""
    place, quote = safe(f"{origin.id} in {origin.store}"), item.text or ""
    if not (lines := stores.lines(origin.store, quote, origin.id)):
        return Recheck(item.id, "fails", f"there is no longer a record {place} at that time")
    if not any(_reads_as(quote, line) for line in lines):
        return Recheck(item.id, "fails", f"{place} now reads: {safe(lines[0], 160)}")
    for near in item.context:
        if not any(_reads_as(near.text, line) for line in stores.lines(origin.store, near.text)):
            return Recheck(item.id, "fails", f"a line near {place} is no longer there: {safe(near.text, 160)}")
    return Recheck(item.id, "holds", place)


def _quote(item: Evidence, base: Path, streams: set[str], stores: Refetcher, encoding: str | None) -> Recheck:
    place = safe(f"{item.path}:{item.line}")
    if item.path in streams:
        return Recheck(item.id, "cannot_recheck", f"{place} was read from a stream")
    if item.path is None or item.line is None or item.line < 1 or item.text is None:
        return Recheck(item.id, "fails", "a quote without its path, line or text")
    quotes = {item.line: item.text} | {near.line: near.text for near in item.context if near.text.strip("… ")}
    wanted = [(max(1, min(quotes)), max(quotes))]
    file = stores.file(item.path, encoding) if is_address(item.path) else str(base / item.path)
    lines = read_lines(file, wanted, encoding=encoding)
    for number, quote in quotes.items():
        if number not in lines:
            return Recheck(item.id, "fails", f"{safe(item.path)} has no line {number}")
        if not _reads_as(quote, lines[number]):
            return Recheck(item.id, "fails", f"{safe(item.path)}:{number} now reads: {safe(lines[number], 160)}")
    return Recheck(item.id, "holds", place)


def _counts(item: Evidence, sides: dict[Side, LogSet | LogwitnessError | None], base: Path) -> Recheck:
    results = [_count(tally, sides.get(tally.side), base) for tally in item.tallies] or [
        ("fails", "it has no count to check")
    ]
    for outcome in ("fails", "cannot_recheck"):
        if details := [detail for result, detail in results if result == outcome]:
            return Recheck(item.id, outcome, f"{details[0]} ({safe(item.summary, 120)})")
    return Recheck(item.id, "holds", safe(item.summary, 200))


def _count(tally: Tally, logs: LogSet | LogwitnessError | None, base: Path) -> tuple[str, str]:
    if logs is None:
        return "cannot_recheck", f"the {tally.side} was read from a stream"
    if isinstance(logs, LogwitnessError):
        return _outcome(logs), safe(str(logs))
    files = tuple(_under(base, path) for path in tally.selector.files)
    found = count_selected(logs, tally.selector.model_copy(update={"files": files}))
    return "holds" if found == tally.count else "fails", f"the {tally.side} had {tally.count:,} and now has {found:,}"


def _under(base: Path, name: str) -> str:
    return name if is_address(name) else str(base / name)


def _scan_again(
    coverage: Coverage, fetcher: Fetcher, base: Path, resources: ExitStack
) -> dict[Side, LogSet | LogwitnessError | None]:
    definitions = tuple(base / path for path in coverage.definitions)
    read = ReadOptions(timezone=coverage.timezone, definitions=definitions, encoding=coverage.encoding)

    def side(name: Side, specs: tuple[str, ...], options: ScanOptions) -> LogSet | LogwitnessError | None:
        try:
            if name == "baseline" and coverage.baseline_kind == "saved":
                return load_baseline(specs[0], fetcher.settings.home)
            if not specs or any(file.side == name and not file.recheckable for file in coverage.files):
                return None
            found = fetcher.find([_under(base, spec) for spec in specs], options)
            if name == "baseline" and coverage.baseline_since:
                used = {_under(base, file.path) for file in coverage.files if file.side == name}
                found.files = [file for file in found.files if file.provenance or file.path in used]
            return resources.enter_context(scan_found(found, options))
        except LogwitnessError as error:
            return error

    incident = side("incident", coverage.incident, ScanOptions(read, coverage.since, coverage.until))
    healthy = ScanOptions(read, coverage.baseline_since, coverage.baseline_until, keep_records=False)
    baseline = side("baseline", coverage.baseline, healthy)
    if isinstance(incident, LogSet) and isinstance(baseline, LogSet):
        align(baseline, incident)
    return {"incident": incident, "baseline": baseline}
