"""Splits the corpus by program, so that every score which a later stage learns from is of a program not trained on."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from logwitness.corpus.incident import Label

Array = NDArray[Any]
FOLDS = 5


def program_of(label: Label) -> str:
    """What an incident is split by. The recordings of one stack share most of their lines, so they stay together."""
    return (
        label.programs[0]
        if label.kind == "written"
        else "-".join(label.name.split("-")[: 1 + label.name.startswith("builds")])
    )


def assign_folds(programs: Sequence[str]) -> dict[str, int]:
    """A fold for each program, the folds being about equally large."""
    sizes, folds = [0] * FOLDS, {}
    for program, count in sorted(Counter(programs).items(), key=lambda pair: (-pair[1], pair[0])):
        folds[program] = sizes.index(min(sizes))
        sizes[folds[program]] += count
    return folds


def held_out(folds: Array, predict: Callable[[Array, Array], Array]) -> Array:
    """Each row's score by a model that did not see its fold. `predict` gets masks of the rows to fit and to score."""
    parts = [predict(folds != fold, folds == fold) for fold in np.unique(folds)]
    return np.concatenate(parts)[np.argsort(np.argsort(folds, kind="stable"))]
