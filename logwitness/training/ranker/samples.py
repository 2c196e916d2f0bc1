"""An incident as the ranker meets it, and other ways to ask about it whose answers follow from its label."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from random import Random
from typing import get_args

import polars as pl

from logwitness.analysis.case import Case
from logwitness.analysis.detect.candidate import Candidate
from logwitness.analysis.detect.coverage import find_extent
from logwitness.analysis.detect.differences import Comparison, compare
from logwitness.analysis.detect.runs import find_runs
from logwitness.analysis.evidence.ledger import Ledger
from logwitness.analysis.question.subject import Subject, read_subject
from logwitness.analysis.scan.logset import LogSet, ScanOptions, scan
from logwitness.corpus.incident import LONGEST_CITATION, RIGHT_TO_BLAME, Label, Mark
from logwitness.domain.report import Coverage, Verdict
from logwitness.domain.request import DEFAULT_QUESTION
from logwitness.sources.catalogue import Catalogue, load_catalogue

OPEN_QUESTIONS = (DEFAULT_QUESTION, "Is anything wrong, and why?", "What is wrong?", "Is everything all right?")
# Most programs are in no catalogue, so some variants are read without it.
_WITHOUT_CATALOGUE = 0.35
_HEALTHY_DAYS = 0.3


@dataclass(frozen=True)
class Sample:
    """One way of asking about an incident. `variant` is empty for the way that it is labelled."""

    label: Label
    variant: str
    verdict: Verdict
    subject: Subject
    comparison: Comparison
    folder: str
    knows_catalogue: bool = True

    @property
    def catalogue(self) -> Catalogue:
        return load_catalogue() if self.knows_catalogue else Catalogue()

    @cached_property
    def marks(self) -> list[Mark]:
        """For each candidate, the weightiest mark on its lines."""
        marked = {place: mark for mark in reversed(get_args(Mark)) for place in self.label.lines(mark)}

        def mark(candidate: Candidate) -> Mark:
            if (record := candidate.record) is None or not record.file.startswith(self.folder):
                return "ok"
            lines = range(record.line, min(record.end_line, record.line + LONGEST_CITATION) + 1)
            found = {marked.get((record.file.removeprefix(self.folder), line)) for line in lines}
            return next((one for one in get_args(Mark) if one in found), "ok")

        return [mark(candidate) for candidate in self.comparison.candidates]


def samples_of(label: Label, folder: Path, logs: LogSet, healthy: LogSet | None) -> Iterator[Sample]:
    """The incident that was laid out in `folder`, and its variants."""
    random, root = Random(label.name), f"{folder / 'logs'}/"
    sides = {False: None, True: healthy}
    compared = {given: compare(_case(label.question, logs, sides[given])) for given in {False, healthy is not None}}

    def varied(made: Sample) -> Sample:
        return without_catalogue(made) if random.random() < _WITHOUT_CATALOGUE else made

    def sample(variant: str, given: bool, question: str, verdict: Verdict, lost: Collection[str] = ()) -> Sample:
        paths, given = {root + name for name in lost}, given and healthy is not None
        case, whole = _case(question, _without(logs, paths), sides[given]), compared[given]
        kept = [one for one in whole.candidates if not (one.record and one.record.file in paths)]
        runs = {path: run for path, run in whole.runs.items() if path not in paths}
        comparison = Comparison([], kept, [], find_extent(case), runs, whole.commonness)
        made = Sample(label, variant, verdict, case.subject, comparison, root)
        return varied(made) if variant else made

    yield sample("", label.healthy, label.question, label.verdict)
    # Without its question, an incident with no symptom line is one that only the asker knows of.
    is_plain = label.verdict == "no_anomaly" or label.lines("symptom", "cause")
    open_question = random.choice(OPEN_QUESTIONS) if is_plain else label.question
    yield sample("other side", not label.healthy, random.choice((label.question, open_question)), label.verdict)
    yield sample("open question", label.healthy, open_question, label.verdict)
    faulty = {file for file, _ in label.lines(*RIGHT_TO_BLAME)}
    if faulty and {file for file, _ in label.lines("symptom")} - faulty:
        question = random.choice((label.question, open_question))
        yield sample("cause withheld", random.random() < 0.5, question, "insufficient_evidence", faulty)
    if faulty and (innocent := sorted(set(label.marks) - faulty)):
        yield sample("other withheld", True, open_question, "diagnosed", [random.choice(innocent)])
    if excerpt := _excerpt(label, logs, root, random):
        case = _case(random.choice((label.question, open_question)), excerpt, None)
        with excerpt:
            comparison = replace(compare(case), events=[], dismissed=[])
        yield varied(Sample(label, "excerpt", label.verdict, case.subject, comparison, root))
    if healthy and random.random() < _HEALTHY_DAYS:
        case = _case(random.choice(OPEN_QUESTIONS), healthy, None)
        comparison = replace(compare(case), events=[], dismissed=[])
        yield Sample(label, "healthy day", "no_anomaly", case.subject, comparison, root)


def without_catalogue(sample: Sample) -> Sample:
    """The sample as it is where none of its programs or messages is known."""
    plain = [replace(one, known=None, blames=None) for one in sample.comparison.candidates]
    return replace(with_candidates(sample, plain), knows_catalogue=False)


def with_candidates(sample: Sample, candidates: list[Candidate]) -> Sample:
    return replace(sample, comparison=replace(sample.comparison, candidates=candidates))


def _excerpt(label: Label, logs: LogSet, root: str, random: Random) -> LogSet | None:
    """The logs from just before the trouble on, as people often cut them. They have no calm stretch."""
    marked = label.lines(*RIGHT_TO_BLAME) or label.lines("symptom") or label.lines("decoy", "change")
    times = logs.at([(root + file, line) for file, line in sorted(marked)])["time"].drop_nulls()
    if times.is_empty() or find_runs(logs):
        return None
    return scan([root], ScanOptions(since=times[0] - timedelta(seconds=random.choice((0, 2, 20)))))


def _case(question: str, logs: LogSet, healthy: LogSet | None) -> Case:
    catalogue = load_catalogue()
    subject = read_subject(question, catalogue, logs.shapes["service"].unique().sort())
    return Case(question, subject, logs, healthy, catalogue, Ledger(logs, healthy), Coverage())


def _without(logs: LogSet, paths: Collection[str]) -> LogSet:
    """Only its list of files and its shapes lose them, which is all that `find_extent` reads."""
    tables = replace(logs.tables, shapes=logs.shapes.filter(~pl.col("file").cast(pl.String).is_in(list(paths))))
    return (
        replace(logs, files=[file for file in logs.files if file.path not in paths], tables=tables) if paths else logs
    )
