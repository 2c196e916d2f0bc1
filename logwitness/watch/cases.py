"""Opens a `Case` on a window of the stream, through the same reader and profile as a question's."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Literal

from logwitness.analysis.case import Case
from logwitness.analysis.evidence.ledger import Ledger
from logwitness.analysis.fetching import Fetcher, pinned
from logwitness.analysis.opening import assumptions_of, files_read
from logwitness.analysis.question.subject import read_subject
from logwitness.analysis.scan import baselines
from logwitness.analysis.scan.logset import LogSet, ScanOptions, align, load_baseline, scan_found
from logwitness.domain.evidence import Evidence
from logwitness.domain.report import Coverage, Report
from logwitness.domain.request import DEFAULT_QUESTION
from logwitness.sources.catalogue import Catalogue
from logwitness.sources.inputs.logfile import Problem
from logwitness.sources.reading import ReadOptions
from logwitness.watch.feed import Chunk
from logwitness.watch.window import spool

# A phrase with less fixed text than this would set aside lines that it was not made from.
_FEWEST_LETTERS = 8


@dataclass(frozen=True)
class Baseline:
    """Healthy logs, and the names that they were given by."""

    logs: LogSet
    names: tuple[str, ...]
    kind: Literal["files", "saved"] = "files"


def open_baseline(names: Sequence[str], fetcher: Fetcher, read: ReadOptions) -> Baseline:
    """A saved baseline, or else files and stores. The caller closes its logs."""
    if baselines.exists(names[0], home := fetcher.settings.home):
        return Baseline(load_baseline(names[0], home), tuple(names), "saved")
    pins = tuple(pinned(name, ScanOptions(read)) for name in names)
    return Baseline(fetcher.scan(pins, ScanOptions(read)), pins)


def scan_chunks(chunks: Sequence[Chunk], read: ReadOptions) -> LogSet:
    """The caller closes it."""
    return scan_found(spool(chunks).found, ScanOptions(read))


@contextmanager
def open_window(
    chunks: Sequence[Chunk],
    baseline: Baseline | None,
    catalogue: Catalogue,
    read: ReadOptions,
    ignored: Sequence[str],
    problems: Sequence[Problem] = (),
) -> Iterator[tuple[Case, Mapping[str, int]]]:
    """The case, and for each of its files the number of lines that came before the window."""
    spooled = spool(chunks)
    spooled.found.problems += problems
    with scan_found(spooled.found, ScanOptions(read)) as incident:
        # A copy, since aligning may fold its shapes and the next window must not inherit that.
        healthy = replace(baseline.logs) if baseline else None
        if healthy:
            align(healthy, incident)
        coverage = Coverage(
            incident=tuple(spooled.skipped),
            baseline=baseline.names if baseline else (),
            baseline_kind=baseline.kind if baseline else "none",
            timezone=read.timezone,
            definitions=tuple(map(str, read.definitions)),
            files=(*files_read(incident, "incident"), *files_read(healthy, "baseline")),
            assumptions=assumptions_of(incident),
        )
        subject = read_subject(DEFAULT_QUESTION, catalogue, incident.shapes["service"].unique().sort())
        ledger = Ledger(incident, healthy)
        case = Case(DEFAULT_QUESTION, subject, incident, healthy, catalogue, ledger, coverage, tuple(ignored))
        yield case, spooled.skipped


def phrases_for(examples: Iterable[str]) -> list[str]:
    """Phrases, as in an ignore file, that match these messages whatever their numbers."""
    phrases = (re.sub(r"\S*\d\S*", "*", example[:200].lower()) for example in examples)
    return [phrase for phrase in phrases if len(re.findall(r"\w", phrase)) >= _FEWEST_LETTERS]


def renumbered(report: Report, skipped: Mapping[str, int]) -> Report:
    """The report with each line numbered as in its source, not as in the window."""

    def moved(item: Evidence) -> Evidence:
        if item.line is None or not (by := skipped.get(item.path or "")):
            return item
        context = tuple(near.model_copy(update={"line": near.line + by}) for near in item.context)
        end = item.end_line and item.end_line + by
        return item.model_copy(update={"line": item.line + by, "end_line": end, "context": context})

    return report.model_copy(update={"evidence": tuple(map(moved, report.evidence))})
