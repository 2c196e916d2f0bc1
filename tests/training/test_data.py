import json
import re
from collections import Counter

import pytest

from logwitness.errors import InputError
from logwitness.execution.classifier.manifest import CLASSES, LABELS
from logwitness.execution.classifier.text import normalise
from logwitness.training import dataset
from logwitness.training.examples import Example, split
from logwitness.training.generated import from_catalogue, generate, kinds


def read(path):
    return dataset.read_dataset([path], lambda *_: None)


@pytest.fixture(scope="module")
def generated():
    return generate(0)


def test_the_data_is_broad_and_no_kind_is_written_twice():
    assert all(len(kinds(label)) >= 200 for label in CLASSES)
    assert [kind for kind, count in Counter(k for label in LABELS for k in kinds(label)).items() if count > 1] == []


def test_every_slot_is_filled(generated):
    texts = [template[0].text for template in generated if template[0].label != "unfamiliar"]
    assert [text for text in texts if re.search(r"(?<!\{|\$)\{[a-z]+\}", text)] == []


def test_the_seed_fixes_the_data():
    assert generate(1, ["intrusion"]) == generate(1, ["intrusion"]) != generate(2, ["intrusion"])


def test_nothing_held_out_is_trained_on(generated):
    training, held_out = split(generated, 0, from_catalogue(0))
    assert len(training) > len(generated)
    seen = {normalise(example.text) for template in training for example in template}
    assert not seen & {normalise(template[0].text) for template in held_out}
    assert {template[0].label for template in held_out} == set(LABELS)


def test_templates_that_read_alike_do_not_leak():
    training, held_out = split([[Example(f"disk {n} full", "exhaustion")] for n in range(1, 21)], 0)
    assert (len(training), held_out) == (18, [])


def test_every_dataset_version_is_still_read(request):
    templates = read(request.config.rootpath / "tests/samples/classifier-data-v1.jsonl")
    assert [(template[0].label, len(template)) for template in templates] == [("normal", 2), ("exhaustion", 1)]


def test_a_file_as_a_person_saves_it(tmp_path):
    path = tmp_path / "own.jsonl"
    path.write_bytes(b'\xef\xbb\xbf{"text": "boom 1", "label": " Crash"}\r\n\r\n{"label": "crash", "text": "boom 2"}')
    assert read(path) == [[Example("boom 1", "crash"), Example("boom 2", "crash")]]


def test_a_common_template_is_capped(tmp_path):
    path = tmp_path / "own.jsonl"
    path.write_text("\n".join(json.dumps({"text": f"ok {n}", "label": "normal", "template": "ok"}) for n in range(99)))
    assert [len(template) for template in read(path)] == [dataset.PER_TEMPLATE]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "holds no examples"),
        (b"Jan 1 host app: raw log", "line 1: not one JSON object; logwitness convert"),
        (b'\n{"text": "a", "label": "bad"}', "line 2: .label. must be one of normal"),
        (b'{"label": "crash"}', '"text" must be a message'),
        (b'{"version": 2, "text": "a", "label": "crash"}', "version 2"),
        (b"\x1f\x8b\x08", "not UTF-8"),
    ],
)
def test_bad_data_is_named(tmp_path, content, complaint):
    (tmp_path / "bad.jsonl").write_bytes(content)
    with pytest.raises(InputError, match=complaint):
        read(tmp_path / "bad.jsonl")


def test_too_many_templates_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(dataset, "MOST_TEMPLATES", 2)
    (tmp_path / "wide.jsonl").write_text("\n".join(json.dumps({"text": word, "label": "normal"}) for word in "xyz"))
    with pytest.raises(InputError, match="over 2 templates"):
        read(tmp_path / "wide.jsonl")
