"""The corpus's incidents are crowded outages. Most real ones are plainer, and many fail one request and log it once."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from random import Random

from logwitness.analysis.detect.candidate import Candidate
from logwitness.analysis.question.subject import read_subject
from logwitness.corpus.incident import RIGHT_TO_BLAME
from logwitness.training.ranker.samples import OPEN_QUESTIONS, Sample, with_candidates

# The share of the variants that is thinned, and the shares of their candidates that may be kept.
_THINNED, _KEPT = 0.7, (0.15, 0.35, 0.6)
_CAUSE_ALONE = 0.2


def plainer(samples: Iterable[Sample]) -> Iterator[Sample]:
    """The samples, most variants with fewer candidates; and where they allow it, the cause alone and a lone fault."""
    random, done = Random(0), set()
    for sample in samples:
        sample = _without_new_errors(sample) if sample.variant and sample.verdict == "no_anomaly" else sample
        yield _thinned(sample, random) if sample.variant and random.random() < _THINNED else sample
        is_plain = any(mark == "cause" and one.is_severe for one, mark in _marked(sample))
        if is_plain and not sample.comparison.runs and random.random() < _CAUSE_ALONE:
            yield _cause_alone(sample, random)
        is_new = any(mark == "cause" and one.kind == "new" and one.is_alarming for one, mark in _marked(sample))
        if is_new and not sample.comparison.runs and sample.label.name not in done:
            done.add(sample.label.name)
            yield _lone(_thinned(sample, random), random)


def _marked(sample: Sample) -> list[tuple[Candidate, str]]:
    return list(zip(sample.comparison.candidates, sample.marks, strict=True))


def _without_new_errors(sample: Sample) -> Sample:
    """The label says that the errors asked about are harmless. To an open question, a new error is no all-clear."""
    kept = [
        one
        for one, mark in _marked(sample)
        if sample.subject.words or not (mark == "decoy" and one.kind == "new" and one.is_severe)
    ]
    return with_candidates(sample, kept or sample.comparison.candidates)


def _thinned(sample: Sample, random: Random) -> Sample:
    """What the verdict rests on stays: the loudest cause and the loudest symptom, or where all is well, the decoys."""
    marked, share = _marked(sample), random.choice(_KEPT)
    stays = {
        max(
            (one for one, mark in marked if mark in wanted),
            key=lambda one: (one.is_severe, one.is_alarming),
            default=None,
        )
        for wanted in (RIGHT_TO_BLAME, ("symptom",))
    }
    decoys = sample.verdict == "no_anomaly"
    kept = [one for one, mark in marked if one in stays or (decoys if mark == "decoy" else random.random() < share)]
    return with_candidates(sample, kept or sample.comparison.candidates)


def _cause_alone(sample: Sample, random: Random) -> Sample:
    """Only the faulty service's own error, in which cause and symptom are one line."""
    kept = [
        one
        for one, mark in _marked(_thinned(sample, random))
        if mark in ("ok", "noise") or (mark == "cause" and one.is_severe)
    ]
    return replace(with_candidates(sample, kept), variant="cause alone")


def _lone(sample: Sample, random: Random) -> Sample:
    """Each line of the failure once, and a question that says nothing of it."""
    kept = [_once(one) if mark in ("cause", "symptom") else one for one, mark in _marked(sample)]
    subject = read_subject(random.choice(OPEN_QUESTIONS), sample.catalogue, ())
    extent = replace(sample.comparison.extent, asked=(), misses_asked_time=False)
    return replace(
        sample,
        variant="lone fault",
        subject=subject,
        comparison=replace(sample.comparison, candidates=kept, extent=extent),
    )


def _once(one: Candidate) -> Candidate:
    line = one.record.line if one.record else 0
    return replace(one, course=replace(one.course, count=1, last=one.time, last_line=line, rise=0.0, siblings=0))
