import json
from dataclasses import replace

import numpy as np
import pytest

from logwitness.analysis.rank.model import SHIPPED, load_ranker
from logwitness.analysis.roles.reading import WordModel
from logwitness.corpus.parts import read_part
from logwitness.execution.classifier.manifest import SHIPPED as ADAPTER
from logwitness.execution.classifier.manifest import read_manifest
from logwitness.training.ranker import building
from logwitness.training.ranker.boosting import Rows, best_of_each, boost
from logwitness.training.ranker.calibration import BEST, NOT_LOGGED, set_bars
from logwitness.training.ranker.folds import held_out


def test_a_saved_ranker_has_the_same_weights(tmp_path):
    words = WordModel({"full": [2.07, -0.01], "#level error": [-11.5, 0.0], "größe": [0.3, 0.29]}, [0.125, -1.0])
    ranker = replace(load_ranker(), words=words)
    ranker.save(tmp_path / "ranker.json.gz")
    loaded = load_ranker(tmp_path / "ranker.json.gz")
    assert loaded == ranker and not {"", "fu", "zebra"} & loaded.words.weights.keys()


def test_a_held_out_score_never_sees_its_own_fold():
    folds = np.array([2, 0, 1, 0, 2])
    assert held_out(folds, lambda fit, score: np.flatnonzero(score) + 10 * (fit & score).sum()).tolist() == [*range(5)]


def test_written_trees_pick_the_right_row_and_say_why():
    values = np.random.default_rng(0).random((4000, 2))
    samples = np.arange(4000) // 4
    truth = (values[:, 1].reshape(-1, 4) == values[:, 1].reshape(-1, 4).max(1, keepdims=True)).ravel() * 1.0
    rows = Rows(values, ["idle", "telling"], [0, 1], samples, samples % 2, np.ones(4000))
    trees, scores = boost(rows, truth, best_of_each, rounds=60, rate=0.3)
    assert (scores.reshape(-1, 4).argmax(1) == truth.reshape(-1, 4).argmax(1)).mean() > 0.8
    assert trees.score([0.5, 0.9]) > trees.score([0.5, 0.1]) + 2
    assert trees.gains([0.5, 0.9]).most_common(1)[0][0] == "telling"


def test_the_bar_rises_until_few_blames_are_wrong():
    chances = np.zeros((100, 4))
    chances[:, BEST] = [0.7] * 50 + [0.9] * 50
    bars = set_bars(chances, np.array([NOT_LOGGED] * 30 + [BEST] * 70), np.ones(100))
    assert (bars.blame, bars.high) == (0.71, 0.71)


def test_the_role_head_fits_the_shipped_adapter():
    assert load_ranker().adapter == read_manifest(ADAPTER).adapter_sha256
    assert SHIPPED.stat().st_size < 2 << 20


def test_evaluate_scores_the_corpus(cli):
    status, out, _ = cli("evaluate", "--corpus", "open", "--every", "200", "--llm", "none", "--format", "json")
    right = json.loads(out)["kinds"]["all"]["is_right"]
    assert status == 0 and 0 < right["count"] <= right["of"] and right["interval"][0] < right["count"] / right["of"]


@pytest.mark.slow
def test_the_ranker_can_be_built_again(tmp_path, home, monkeypatch):
    messages = list(building.read_messages())[::10]
    monkeypatch.setattr(building, "read_messages", lambda: messages)
    fitted = building.build(list(read_part("open"))[::10], tmp_path / "ranker.json.gz", home, lambda *_: None)
    assert load_ranker(tmp_path / "ranker.json.gz").cause.features == load_ranker().cause.features
    assert (fitted.chances.argmax(1) == fitted.truth).mean() > 0.5
