"""The shipped adapter on the real base model, which the first run downloads."""

import json
import subprocess
import sys

import pytest

from logwitness.errors import InputError, UnavailableError
from logwitness.execution.classifier import load, prepare, store
from logwitness.execution.classifier.manifest import CLASSES, LABELS, SHIPPED, read_manifest

pytest.importorskip("onnxruntime")
THRESHOLD = 0.40


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prepared")
    prepare(None, folder)
    return folder


def test_it_is_small_and_beats_the_keywords():
    scores = read_manifest(SHIPPED).held_out
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 10_000_000
    assert scores.accuracy > scores.keyword_accuracy
    assert tuple(scores.confusion) == LABELS


def test_messages_that_it_never_saw(home):
    messages = {
        "normal": "Nightly digest sent to 412 subscribers",
        "overload": "thumbnail queue is 9000 jobs deep and workers cannot keep up",
        "crash": "TypeError: Cannot read properties of null (reading 'sku')",
        "intrusion": "217 wrong passwords for admin from 203.0.113.9 within a minute",
        "config": "unknown option 'lisen_port' in /etc/relay/relay.toml",
        "dependency": "could not reach the tax service at 192.0.2.4:8443: connection refused",
        "exhaustion": "cannot save the draft: the volume has no free inodes",
    }
    predictions = load(None, home, download=False).classify(list(messages.values()))
    assert tuple(prediction.fault_class for prediction in predictions) == CLASSES
    assert all(THRESHOLD <= prediction.score <= 1 for prediction in predictions[1:])


@pytest.mark.parametrize(
    "text",
    [
        "My uncle grows tomatoes on his balcony every summer.",
        "Wir fahren am Wochenende zu meiner Schwester.",
        "def area(r): return math.pi * r ** 2",
        "qzvx jkwpl mnbtr",
        "12345 ---",
        "",
        "\udcff\x00",
    ],
)
def test_other_text_falls_below_the_threshold(home, text):
    assert load(None, home, download=False).classify([text])[0].score < THRESHOLD


def test_a_score_does_not_depend_on_the_batch(home):
    classifier = load(None, home, download=False)
    assert classifier.classify(["disk is full", "a much longer line about a refused connection"])[:1] == (
        classifier.classify(["disk is full"])
    )
    assert classifier.classify([]) == []


def test_a_question_imports_no_training_library(home):
    script = (
        "import sys, pathlib; from logwitness.execution.classifier import load;"
        "load(None, pathlib.Path(sys.argv[1]), download=False).classify(['disk full']);"
        "print(*{'torch', 'transformers', 'huggingface_hub', 'onnx'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script, home], capture_output=True, check=True).stdout == b"\n"


def test_a_question_never_prepares(tmp_path):
    with pytest.raises(UnavailableError, match="run logwitness train --prepare"):
        load(None, tmp_path, download=False)
    assert not list(tmp_path.iterdir())


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "find_spec", lambda _: None)
    with pytest.raises(UnavailableError, match='"fast" extra'):
        load(None, tmp_path, download=True)


def test_offline_without_the_base_model(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    command = [sys.executable, "-m", "logwitness", "train", "--prepare"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 2
    assert "cannot be downloaded" in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("change", "complaint"),
    [({"version": 2}, "version 2"), ({"temperature": 0}, "temperature"), ({}, "adapter.safetensors is missing")],
)
def test_a_damaged_folder_is_named(tmp_path, change, complaint):
    manifest = json.loads((SHIPPED / "manifest.json").read_text()) | change
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match=complaint):
        load(tmp_path, tmp_path / "home", download=True)


def test_a_folder_that_is_no_classifier(tmp_path):
    with pytest.raises(InputError, match="give a folder that logwitness train wrote"):
        load(tmp_path, tmp_path, download=False)


def test_every_manifest_version_is_still_read(request):
    manifest = read_manifest(request.config.rootpath / "tests/samples/classifier-v1")
    assert (manifest.version, manifest.base) == (1, "distilbert/distilbert-base-uncased")
