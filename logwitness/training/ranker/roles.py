"""Fits the two readers of a line's role: the word model, and the head on DistilBERT's vectors."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from logwitness.analysis.roles.assigning import Embed, line_of
from logwitness.analysis.roles.reading import Linear, Roles, WordModel, gist, term_scale, terms
from logwitness.corpus.messages import Labelled
from logwitness.domain.record import LogRecord
from logwitness.training.ranker.folds import FOLDS, Array, held_out
from logwitness.training.ranker.samples import Sample

_ROLE_OF_MARK = {"decoy": "aside", "noise": "aside", "ok": "ordinary"}
_UNLABELLED = -1
# Most lines of an incident are ordinary, and telling them from each other is of no use.
_WEIGHTS = np.array(Roles(cause=1.5, trigger=2, symptom=1.2, recovery=1.5, change=1.5, aside=1, ordinary=0.5))
_WORD_FREEDOM, _HEAD_FREEDOM = 5.0, 0.01
# A term must be in this many lines, and move the odds by this much, to be worth its room in the shipped file.
_FEWEST_LINES, _LEAST_WEIGHT = 2, 0.04


@dataclass(frozen=True)
class Lines:
    """Every line that is a candidate in some sample, and the labelled messages."""

    records: list[LogRecord]
    roles: Array
    folds: Array
    # A message that the corpus repeats is learnt from once in each fold.
    teaches: Array
    terms: list[frozenset[str]]


def gather(
    samples: Sequence[Sample], folds: Iterable[int], messages: Iterable[Labelled], programs: dict[str, int]
) -> Lines:
    found: dict[LogRecord, tuple[int, int]] = {}
    for sample, fold in zip(samples, folds, strict=True):
        for candidate, mark in zip(sample.comparison.candidates, sample.marks, strict=True):
            # A line that stands out by its value says nothing of the kind in its words.
            is_labelled = sample.variant != "healthy day" and candidate.kind in ("new", "surge", "uncompared")
            # Beside an incident, a decoy is often a real fault, and only the ranker can tell that it is another one.
            is_labelled &= mark != "decoy" or sample.label.verdict == "no_anomaly"
            if (record := line_of(candidate)) and (is_labelled or record not in found):
                found[record] = _index(mark) if is_labelled else _UNLABELLED, fold
    for at, (program, role, level, text) in enumerate(messages):
        fold = programs.setdefault(program, len(programs) % FOLDS)
        found[LogRecord("", at, at, None, level, program, text, text)] = _index(role), fold
    read = [frozenset(terms(record)) for record in found]
    roles, placed = np.array(list(found.values())).T
    teaches = np.zeros(len(found), bool)
    teaches[list({key: at for at, key in enumerate(zip(read, roles, placed, strict=True))}.values())] = True
    return Lines(list(found), roles, placed, teaches & (roles != _UNLABELLED), read)


def fit_words(lines: Lines) -> tuple[WordModel, dict[LogRecord, Roles]]:
    """The model, and each line's roles by a model that did not see its program."""
    counts = Counter(term for at in np.flatnonzero(lines.teaches) for term in lines.terms[at])
    vectoriser = DictVectorizer()
    rows = vectoriser.fit_transform(
        {term: term_scale(len(found)) for term in sorted(found) if counts[term] >= _FEWEST_LINES}
        for found in lines.terms
    )
    model, read = _fit(rows, lines.roles, lines.folds, lines.teaches, _WORD_FREEDOM)
    pairs = zip(vectoriser.feature_names_, model.coef_.T.round(2).tolist(), strict=True)
    weights = {term: row for term, row in pairs if max(map(abs, row)) >= _LEAST_WEIGHT}
    return WordModel(weights, model.intercept_.round(3).tolist()), dict(zip(lines.records, read, strict=True))


def fit_head(lines: Lines, wanted: set[LogRecord], embed: Embed) -> tuple[Linear, dict[LogRecord, Roles]]:
    """The same for DistilBERT, which reads the `wanted` lines and the labelled messages."""
    chosen = [at for at, record in enumerate(lines.records) if record in wanted or not record.file]
    vectors = np.array(embed([gist(lines.records[at]) for at in chosen]), np.float32)
    mean, spread = vectors.mean(0), vectors.std(0) + 1e-6
    rows = (vectors - mean) / spread
    model, read = _fit(rows, lines.roles[chosen], lines.folds[chosen], lines.teaches[chosen], _HEAD_FREEDOM)
    weights = (model.coef_ / spread).astype(float).round(4)
    head = Linear(weights.tolist(), (model.intercept_ - weights @ mean).round(4).tolist())
    return head, {lines.records[at]: roles for at, roles in zip(chosen, read, strict=True)}


def _fit(
    rows: Array, roles: Array, folds: Array, teaches: Array, freedom: float
) -> tuple[LogisticRegression, list[Roles]]:
    def fitted(kept: Array) -> LogisticRegression:
        model = LogisticRegression(C=freedom, max_iter=300, tol=3e-4)
        return model.fit(rows[kept], roles[kept], sample_weight=_WEIGHTS[roles[kept]])

    read = held_out(folds, lambda fit, score: fitted(fit & teaches).predict_proba(rows[score]))
    return fitted(teaches), [Roles(*row) for row in read.tolist()]


def _index(mark: str) -> int:
    return Roles._fields.index(_ROLE_OF_MARK.get(mark, mark))
