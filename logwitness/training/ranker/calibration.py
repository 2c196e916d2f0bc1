"""Turns held-out scores into probabilities, and sets the bars from them."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from logwitness.analysis.rank.model import Bars
from logwitness.analysis.roles.reading import Linear
from logwitness.training.ranker.folds import Array, held_out

BEST, ANOTHER, NOT_LOGGED, NOTHING_WRONG = range(4)
# Of all incidents, the share that we accept being blamed wrongly, and being cleared wrongly.
WRONG_BLAMES, WRONG_ALL_CLEARS = 0.1, 0.025
# Of the blames called "high", the share that must be right.
HIGH_IS_RIGHT = 0.95
_PENALTY = 5.0


def fit_odds(
    rows: Array, directions: Sequence[int], truth: Array, folds: Array, weights: Array
) -> tuple[Linear, Array]:
    """A logistic regression whose weights keep their features' directions, and each row's held-out probability."""
    mean, spread = rows.mean(0), rows.std(0) + 1e-6
    scaled = np.hstack([(rows - mean) / spread, np.ones((len(rows), 1))])
    bounds = [(0 if direction > 0 else None, 0 if direction < 0 else None) for direction in (*directions, 0)]

    def fitted(kept: Array) -> Array:
        def loss(slopes: Array) -> tuple[float, Array]:
            logits, held = scaled[kept] @ slopes, np.append(slopes[:-1], 0)
            misses = weights[kept] * (1 / (1 + np.exp(-logits)) - truth[kept])
            total = weights[kept] @ (np.logaddexp(0, logits) - truth[kept] * logits) + _PENALTY * held @ held
            return total, scaled[kept].T @ misses + 2 * _PENALTY * held

        return np.asarray(minimize(loss, np.zeros(scaled.shape[1]), jac=True, bounds=bounds).x)

    chances = held_out(folds, lambda fit, score: 1 / (1 + np.exp(-scaled[score] @ fitted(fit))))
    *slopes, bias = fitted(np.ones(len(truth), bool))
    plain = (np.array(slopes) / spread).round(4)
    return Linear([plain.tolist()], [round(float(bias - plain @ mean), 4)]), chances


def set_bars(chances: Array, truth: Array, weights: Array) -> Bars:
    """The lowest bars that keep to the accepted rates. Nothing is said that is less likely than not."""
    tried = np.arange(50, 100) / 100
    blames = (chances[:, BEST] >= tried[:, None]) * weights
    wrong = blames @ (truth != BEST)
    cleared = (chances[:, NOTHING_WRONG] >= tried[:, None]) * weights @ (truth != NOTHING_WRONG)

    def lowest(holds: Array) -> float:
        return float(tried[holds][0] if holds.any() else tried[-1])

    return Bars(
        blame=lowest(wrong <= WRONG_BLAMES * weights.sum()),
        high=lowest(wrong <= (1 - HIGH_IS_RIGHT) * blames.sum(1)),
        all_clear=lowest(cleared <= WRONG_ALL_CLEARS * weights.sum()),
    )
