"""The role of a line, from its words alone. DistilBERT, where it is installed, gives a second reading."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import mul
from typing import NamedTuple

from logwitness.analysis.roles.alarm import speaks_of_trouble
from logwitness.analysis.text import stem, words
from logwitness.domain.record import LogRecord

# What happened is at the start of a record and why at its end, so a long one is read at both.
_HEAD, _TAIL, _DETAIL = 260, 120, 160
_ID = re.compile(r"\b(?=[a-f-]*\d)[0-9a-f-]{7,}\b|Mozilla/[^\"]*")
_TELLING_NUMBER = re.compile(r"[01]|1[34]\d|[2-5][02]\d")
_SOURCE_PLACE = re.compile(r"\w\.[A-Za-z]{1,5}(?::\[?|\(|\", line | line )\d")
# "expire" and "expiry", or "config" and "configuration", meet in their first letters.
_ROOT = 5


class Roles(NamedTuple):
    """The probability of each role. The last three are the ways of being harmless."""

    cause: float
    trigger: float
    symptom: float
    recovery: float
    change: float
    aside: float
    ordinary: float

    @property
    def origin(self) -> float:
        """That it states a cause, or announces the change that set things off."""
        return self.cause + self.trigger

    @property
    def trouble(self) -> float:
        """That it is part of a failure."""
        return self.cause + self.symptom


@dataclass(frozen=True)
class Linear:
    """A row of weights and a bias for each class."""

    weights: Sequence[Sequence[float]]
    bias: Sequence[float]

    def logits(self, row: Sequence[float]) -> list[float]:
        return [bias + sum(map(mul, weights, row)) for weights, bias in zip(self.weights, self.bias, strict=True)]


def logistic(logit: float) -> float:
    """A probability from the log of its odds."""
    return 1 / (1 + math.exp(-max(logit, -50.0)))


def softmax(logits: Sequence[float]) -> list[float]:
    """Probabilities from the logs of their odds."""
    top = max(logits, default=0.0)
    odds = [math.exp(logit - top) for logit in logits]
    total = sum(odds)
    return [one / total for one in odds]


def gist(record: LogRecord) -> str:
    """As much of a record as its role depends on."""
    # The line above a stack trace only says what was going on.
    text = unicodedata.normalize("NFC", record.message if record.heading else record.headline)
    text = text if len(text) <= _HEAD + _TAIL else f"{text[:_HEAD]} {text[-_TAIL:]}"
    if record.detail and not record.heading:
        text += "\n" + " ".join(record.detail[: 4 * _DETAIL].split())[:_DETAIL]
    return _ID.sub("", text)


def terms(record: LogRecord) -> set[str]:
    """Its words, pairs of words, and marks of its form, such as the place in a source file that a compiler gives."""
    text = gist(record)
    stems = [stem(word) for word in words(text) if not word.isdigit() or _TELLING_NUMBER.fullmatch(word)]
    form = re.sub(r"[^\W_]+", "a", text[:60]).split()
    marks = [f"level {record.level}", f"status {(record.status or 0) // 100}", f"opens {''.join(form[:1])[:6]}"]
    marks += [f"first {word}" for word in stems[:1]] + [f"last {word}" for word in stems[-1:]]
    tests = {"trace": record.heading, "block": record.detail, "place": _SOURCE_PLACE.search(text)}
    marks += [name for name, holds in (tests | {"trouble": speaks_of_trouble(text)}).items() if holds]
    marks += [f"root {word[:_ROOT]}" for word in stems if len(word) >= _ROOT]
    return {*stems, *map(" ".join, pairwise(stems)), *(f"#{mark}" for mark in marks)}


@dataclass(frozen=True)
class WordModel:
    """A multinomial logistic regression over `terms`."""

    weights: Mapping[str, Sequence[float]]
    bias: Sequence[float]

    def read(self, record: LogRecord) -> Roles:
        found = terms(record)
        rows = [row for term in sorted(found) if (row := self.weights.get(term))]
        sums = [sum(column) for column in zip(*rows, strict=True)] or [0.0] * len(self.bias)
        scale = term_scale(len(found))
        return Roles(*softmax([bias + scale * total for bias, total in zip(self.bias, sums, strict=True)]))


def term_scale(count: int) -> float:
    """What each of this many terms counts for, so that a long line is not surer than a short one."""
    return float(count**-0.35)
