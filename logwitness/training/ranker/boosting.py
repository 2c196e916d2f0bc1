"""Fits sums of small trees with LightGBM, and writes them as plain data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np

from logwitness.analysis.rank.trees import Node, Trees
from logwitness.training.ranker.folds import Array, held_out

# Small trees, held to each feature's direction: the corpus is small, and unseen logs are unlike it.
_SETTINGS = {
    "num_leaves": 10,
    "max_depth": 5,
    "min_data_in_leaf": 40,
    "min_sum_hessian_in_leaf": 2.0,
    "feature_fraction": 0.3,
    "lambda_l2": 20,
    "max_bin": 31,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}
# Few candidates are the cause, so every score starts low.
_START = -3.0
_Loss = Callable[[Array, Array, Array], Callable[[Array, Any], tuple[Array, Array]]]


@dataclass(frozen=True)
class Rows:
    """A row for each candidate of each sample."""

    values: Array
    names: Sequence[str]
    directions: Sequence[int]
    samples: Array
    folds: Array
    weights: Array


def each_by_itself(truth: Array, _: Array, weights: Array) -> Callable[[Array, Any], tuple[Array, Array]]:
    """The logistic loss."""

    def slopes(scores: Array, _: Any) -> tuple[Array, Array]:
        chance = 1 / (1 + np.exp(-scores))
        return weights * (chance - truth), weights * chance * (1 - chance)

    return slopes


def best_of_each(truth: Array, samples: Array, weights: Array) -> Callable[[Array, Any], tuple[Array, Array]]:
    """A softmax over a sample's candidates, which any right line may win. The logistic loss sets the level."""
    rights = np.bincount(samples, truth)[samples]
    # An incident whose cause takes twenty lines must not count twenty times.
    alone = each_by_itself(truth, samples, weights * np.where(truth, 1 / np.sqrt(np.maximum(rights, 1)), 1))

    def slopes(scores: Array, _: Any) -> tuple[Array, Array]:
        odds, counts = np.exp(scores), weights * (rights > 0)
        chance, right = odds / np.bincount(samples, odds)[samples], truth * np.sqrt(odds)
        slope, curve = alone(scores, None)
        target = right / (np.bincount(samples, right) + 1e-30)[samples]
        return slope + counts * (chance - target), curve + counts * chance * (1 - chance)

    return slopes


def boost(rows: Rows, truth: Array, loss: _Loss, rounds: int, rate: float) -> tuple[Trees, Array]:
    """The trees, and each row's score by trees that did not see its program."""

    def fitted(kept: Array) -> Any:
        settings = _SETTINGS | {"learning_rate": rate, "monotone_constraints": list(rows.directions)}
        settings["objective"] = loss(truth[kept], rows.samples[kept], rows.weights[kept])
        data = lightgbm.Dataset(rows.values[kept], truth[kept], init_score=np.full(kept.sum(), _START))
        return lightgbm.train(settings, data, rounds)

    scores = held_out(rows.folds, lambda fit, score: fitted(fit).predict(rows.values[score], raw_score=True))
    dumped = fitted(np.ones(len(truth), bool)).dump_model()["tree_info"]
    return Trees(list(rows.names), [[_START], *(_node(tree["tree_structure"]) for tree in dumped)]), scores + _START


def _node(dumped: dict[str, Any]) -> Node:
    if "leaf_value" in dumped:
        return [round(dumped["leaf_value"], 4)]
    fork = round(dumped["internal_value"], 4), dumped["split_feature"], round(dumped["threshold"], 6)
    return [*fork, _node(dumped["left_child"]), _node(dumped["right_child"])]
