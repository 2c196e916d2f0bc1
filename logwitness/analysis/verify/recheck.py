"""Checks a saved report against the files again: every quote, count and absence."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from logwitness.analysis.evidence.selection import count_selected
from logwitness.analysis.redaction import safe, stands_in
from logwitness.analysis.scan.logset import LogSet, ScanOptions, align, load_baseline, scan
from logwitness.domain.evidence import Evidence, Side, Tally
from logwitness.domain.report import Coverage, Finding, IncidentSummary, Report, RuledOut
from logwitness.errors import InputError
from logwitness.sources.reading import ReadOptions, read_lines


@dataclass(frozen=True)
class Recheck:
    """Whether one piece of evidence still holds."""

    id: str
    outcome: Literal["holds", "fails", "cannot_recheck"]
    detail: str


def recheck(report: Report, home: Path, base: Path) -> list[Recheck]:
    """One result for each piece of evidence. Relative paths in the report are taken from `base`."""
    coverage = report.coverage
    streams = {file.path for file in coverage.files if not file.recheckable}
    with ExitStack() as resources:
        tallied = any(item.tallies for item in report.evidence)
        sides = _scan_again(coverage, home, base, resources) if tallied else {}
        results = [
            _quote(item, base, item.path in streams) if item.kind == "line" else _counts(item, sides, base)
            for item in report.evidence
        ]
    return [*results, *_dangling(report)]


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


def _quote(item: Evidence, base: Path, streamed: bool) -> Recheck:
    place = safe(f"{item.path}:{item.line}")
    if streamed:
        return Recheck(item.id, "cannot_recheck", f"{place} was read from a stream")
    if item.path is None or item.line is None or item.line < 1 or item.text is None:
        return Recheck(item.id, "fails", "a quote without its path, line or text")
    quotes = {item.line: item.text} | {near.line: near.text for near in item.context if near.text.strip("… ")}
    try:
        lines = read_lines(str(base / item.path), [(max(1, min(quotes)), max(quotes))])
    except InputError as error:
        return Recheck(item.id, "fails", safe(str(error)))
    for number, quote in quotes.items():
        if number not in lines:
            return Recheck(item.id, "fails", f"{safe(item.path)} has no line {number}")
        if not stands_in(quote, lines[number]) and quote != safe(lines[number], len(quote) + 1):
            return Recheck(item.id, "fails", f"{safe(item.path)}:{number} now reads: {safe(lines[number], 160)}")
    return Recheck(item.id, "holds", place)


def _counts(item: Evidence, sides: dict[Side, LogSet | InputError | None], base: Path) -> Recheck:
    results = [_count(tally, sides.get(tally.side), base) for tally in item.tallies] or [
        ("fails", "it has no count to check")
    ]
    for outcome in ("fails", "cannot_recheck"):
        if details := [detail for result, detail in results if result == outcome]:
            return Recheck(item.id, outcome, f"{details[0]} ({safe(item.summary, 120)})")
    return Recheck(item.id, "holds", safe(item.summary, 200))


def _count(tally: Tally, logs: LogSet | InputError | None, base: Path) -> tuple[str, str]:
    if logs is None:
        return "cannot_recheck", f"the {tally.side} was read from a stream"
    if isinstance(logs, InputError):
        return "fails", safe(str(logs))
    files = tuple(str(base / path) for path in tally.selector.files)
    found = count_selected(logs, tally.selector.model_copy(update={"files": files}))
    return "holds" if found == tally.count else "fails", f"the {tally.side} had {tally.count:,} and now has {found:,}"


def _scan_again(
    coverage: Coverage, home: Path, base: Path, resources: ExitStack
) -> dict[Side, LogSet | InputError | None]:
    read = ReadOptions(timezone=coverage.timezone, definitions=tuple(base / path for path in coverage.definitions))

    def side(name: Side, specs: tuple[str, ...], options: ScanOptions) -> LogSet | InputError | None:
        try:
            if name == "baseline" and coverage.baseline_kind == "saved":
                return load_baseline(specs[0], home)
            if not specs or any(file.side == name and not file.recheckable for file in coverage.files):
                return None
            return resources.enter_context(scan([str(base / spec) for spec in specs], options))
        except InputError as error:
            return error

    incident = side("incident", coverage.incident, ScanOptions(read, coverage.since, coverage.until))
    baseline = side("baseline", coverage.baseline, ScanOptions(read, keep_records=False))
    if isinstance(incident, LogSet) and isinstance(baseline, LogSet):
        align(baseline, incident)
    return {"incident": incident, "baseline": baseline}
