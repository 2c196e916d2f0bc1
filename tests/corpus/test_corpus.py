from collections import Counter

import pytest
from scenes import lay_out

from logwitness.analysis.roles.reading import Roles
from logwitness.corpus.messages import read_messages
from logwitness.corpus.parts import read_part
from logwitness.sources.catalogue import load_catalogue


def test_the_corpus_is_large_and_mixed_and_its_parts_share_no_program():
    parts = {part: [incident.label for incident in read_part(part)] for part in ("open", "locked")}
    labels = [*parts["open"], *parts["locked"]]
    programs = [{program for label in part for program in label.programs} for part in parts.values()]
    assert not programs[0] & programs[1] and len(programs[0]) >= 40
    assert not programs[1] & {message.program for message in read_messages()}
    assert len({label.name for label in labels}) == len(labels) >= 400
    assert Counter(label.kind for label in labels)["recorded"] >= 120
    assert 0.3 < sum(label.verdict != "diagnosed" for label in labels) / len(labels) < 0.4
    assert 0.45 < sum(label.healthy for label in labels) / len(labels) < 0.55


def test_every_labelled_message_has_a_role():
    assert {message.role for message in read_messages()} == {*Roles._fields, "ok"} - {"ordinary"}


def test_a_script_gives_each_side_its_lines(tmp_path):
    entries = "*-10:10:00/600 ok {t} tick\n=10:05:00 ok both\n<10:06:00 ok healthy\n"
    entries += "10:20:00 cause broke\n| because\nx2 ok {seq}"
    lay_out(tmp_path, {"a.log": entries})
    now, healthy = ((tmp_path / side / "a.log").read_text().split("\n")[:-1] for side in ("logs", "baseline"))
    assert [line for line in now if "tick" not in line] == ["both", "broke", "because", "1", "2"]
    assert Counter(line[:10] for line in healthy) == {"2026-06-01": 3, "both": 1, "healthy": 1}


def test_a_script_with_a_fault_names_it(tmp_path):
    with pytest.raises(ValueError, match="11:00:00 is outside the span"):
        lay_out(tmp_path, {"a.log": "11:00:00 ok late"})


def test_no_two_entries_of_the_catalogue_have_one_id():
    assert not [id for id, count in Counter(entry.id for entry in load_catalogue().messages).items() if count > 1]
