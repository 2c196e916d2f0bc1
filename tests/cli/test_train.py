"""Convert, train and classify for real, on a tiny model and a tiny log."""

import json
import subprocess
import sys
from contextlib import closing

import pytest
from tiny_distilbert import write_tiny_base
from typer.testing import CliRunner

from logwitness.cli import convert, train
from logwitness.errors import InputError, UnavailableError
from logwitness.execution.classifier import load, prepare, start

pytest.importorskip("torch")
pytest.importorskip("onnxruntime")
PHRASES = {"normal": "request served", "exhaustion": "disk full", "dependency": "connection refused"}


def run(command, *arguments):
    return CliRunner().invoke(command.app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    write_tiny_base(folder / "base")
    names = [first + second for first in "ghjklm" for second in "nopqrstuvw"]
    lines = [f"2026-03-01 10:00:00 INFO {name} {phrase}\n" for name in names for phrase in PHRASES.values()]
    (folder / "app.log").write_text("".join(lines))
    summary = json.loads(run(convert, folder / "app.log", "-o", folder / "train.jsonl", "--format", "json"))
    assert summary["labels"] == dict.fromkeys(PHRASES, 60)
    return folder


def fit(folder, output, *more):
    return run(train, folder / "train.jsonl", "--base", folder / "base", "--no-builtin", "-o", output, *more)


@pytest.fixture(scope="module")
def trained(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOGWITNESS_HOME", str(folder / "home"))
        return fit(folder, folder / "model", "--epochs", 6)


def test_the_trained_classifier_is_ready_and_has_learnt(folder, trained):
    assert "Of 18 held out, 100% get their label" in trained and "true \\ given" in trained
    classifier = load(folder / "model", folder / "home", download=False)
    predictions = classifier.classify([f"gq {phrase} 17" for phrase in PHRASES.values()])
    assert [prediction.fault_class for prediction in predictions] == list(PHRASES)


def test_the_seed_fixes_the_adapter(folder, tmp_path):
    manifests = [json.loads(fit(folder, tmp_path, "--epochs", 1, "--seed", s, "--format", "json")) for s in (1, 1, 2)]
    assert manifests[0] == manifests[1]
    assert manifests[0]["adapter_sha256"] != manifests[2]["adapter_sha256"]


def test_two_processes_prepare_one_export(folder, trained, tmp_path):
    script = (
        "import sys, pathlib; from logwitness.execution.classifier import prepare;"
        "print(prepare(*map(pathlib.Path, sys.argv[1:])).classify(['disk full'])[0].fault_class)"
    )
    command = [sys.executable, "-c", script, folder / "model", tmp_path]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    assert [process.communicate()[0] for process in processes] == [b"exhaustion\n"] * 2
    assert len([path for path in (tmp_path / "classifiers").iterdir() if path.is_dir()]) == 1


def test_a_damaged_export_is_reported_and_written_again(folder, trained, tmp_path):
    expected = prepare(folder / "model", tmp_path).classify(["disk full"])
    next(tmp_path.glob("classifiers/*/*.weights")).write_bytes(b"cut short")
    with pytest.raises(UnavailableError, match="--prepare"):
        load(folder / "model", tmp_path, download=False)
    with closing(start(folder / "model", tmp_path)) as child, pytest.raises(UnavailableError, match="--prepare"):
        load(folder / "model", tmp_path, download=False, started=child)
    assert prepare(folder / "model", tmp_path).classify(["disk full"]) == expected


def test_a_child_process_reads_as_this_one_does_and_its_end_is_reported(folder, trained, tmp_path):
    model, home, texts = folder / "model", folder / "home", [*PHRASES.values(), "12 34", "disk full"]
    here = load(model, home, download=False)
    with closing(start(model, home)) as child:
        there = load(model, home, download=False, started=child)
        assert (there.embed(texts), there.classify(texts)) == (here.embed(texts), here.classify(texts))
    with pytest.raises(UnavailableError, match="process has ended"):
        there.classify(["segfault"])
    assert start(model, tmp_path) is None


def test_one_kind_of_message_is_too_few(folder, tmp_path):
    (tmp_path / "one.jsonl").write_text('{"text": "disk full", "label": "exhaustion"}')
    with pytest.raises(InputError, match="too few kinds"):
        run(train, tmp_path / "one.jsonl", "--no-builtin", "-o", tmp_path / "model")


@pytest.mark.parametrize("arguments", [[], ["--prepare", "train.jsonl"], ["--classifier", "a", "-o", "b"]])
def test_training_and_preparing_are_not_mixed(arguments):
    with pytest.raises(InputError, match="--prepare"):
        run(train, *arguments)


@pytest.mark.slow
def test_fine_tuning_the_real_base_model(folder, tmp_path):
    report = run(train, folder / "train.jsonl", "--no-builtin", "--epochs", 2, "-o", tmp_path, "--format", "json")
    assert json.loads(report)["held_out"]["accuracy"] == 1
