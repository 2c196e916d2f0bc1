import gzip
import json
from functools import partial

import pytest

from logwitness.analysis.roles.keywords import keyword_class
from logwitness.errors import InputError
from logwitness.execution.classifier.manifest import CLASSES
from logwitness.training import convert as module
from logwitness.training.generated import generate

LOG = """\
2026-03-01 10:00:00 INFO served request 1
2026-03-01 10:00:01 ERROR cannot connect to postgres://app:hunter2@db.example.com/shop
2026-03-01 10:00:02 ERROR job failed
Traceback (most recent call last):
  File "job.py", line 3, in run
    save()
OSError: [Errno 28] No space left on device
"""


def convert(log, output, per_template=None):
    module.convert([str(log)], output, per_template, lambda *_: None)
    return [json.loads(line) for line in output.read_text().splitlines()]


def test_records_become_labelled_and_redacted_rows(tmp_path):
    (tmp_path / "shop.log.gz").write_bytes(gzip.compress(LOG.encode()))
    rows = convert(tmp_path / "shop.log.gz", tmp_path / "train.jsonl")
    assert [(row["label"], row["level"].lower(), row["service"]) for row in rows] == [
        ("normal", "info", "shop"),
        ("dependency", "error", "shop"),
        ("exhaustion", "error", "shop"),
    ]
    assert rows[0]["template"] == "served request <*>"
    assert rows[2]["text"] == "job failed: OSError: [Errno 28] No space left on device"
    assert "hunter2" not in json.dumps(rows)


def test_labels_are_those_of_the_keyword_rules(tmp_path):
    texts = [template[0].text for template in generate(0, CLASSES)[::5]]
    (tmp_path / "app.log").write_text("".join(json.dumps({"level": "info", "msg": text}) + "\n" for text in texts))
    rows = convert(tmp_path / "app.log", tmp_path / "train.jsonl")
    assert [row["label"] for row in rows] == [keyword_class(row["text"]) for row in rows]
    assert {row["label"] for row in rows} == set(CLASSES)


def test_the_cap_on_a_template_holds_across_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "batches", partial(module.batches, size=1000))
    lines = [f"2026-03-01 10:00:00 INFO served request {n}\n" for n in range(1, 200)]
    (tmp_path / "app.log").write_text("".join(lines) + "2026-03-01 10:00:01 ERROR disk full\n")
    texts = [row["text"] for row in convert(tmp_path / "app.log", tmp_path / "train.jsonl", 40)]
    assert texts == [*(f"served request {n}" for n in range(1, 41)), "disk full"]


def test_converting_a_folder_twice_does_not_read_the_output(tmp_path):
    (tmp_path / "app.log").write_text(LOG)
    assert convert(tmp_path, tmp_path / "train.jsonl") == convert(tmp_path, tmp_path / "train.jsonl")


def test_a_log_is_never_overwritten(tmp_path):
    (tmp_path / "app.log").write_text(LOG)
    with pytest.raises(InputError, match="is not training data"):
        convert(tmp_path / "app.log", tmp_path / "app.log")
    assert (tmp_path / "app.log").read_text() == LOG


def test_an_output_that_cannot_be_written(tmp_path):
    (tmp_path / "app.log").write_text(LOG)
    with pytest.raises(InputError, match="cannot be written"):
        convert(tmp_path / "app.log", tmp_path / "missing/train.jsonl")
