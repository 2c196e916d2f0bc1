import pytest

from logwitness.analysis.question.subject import read_subject
from logwitness.sources.catalogue import load_catalogue


def read(question):
    return read_subject(question, load_catalogue(), ["checkout"])


@pytest.mark.parametrize(
    ("question", "minutes"),
    [
        ("down since 14:10", [[850]]),
        ("down around 3am, back at 4:05 pm", [[180], [965]]),
        ("broke at 3:15", [[195, 915]]),
        ("at 2026-03-10T09:26:41Z", [[566]]),
        ("since noon, or 11ish", [[720], [660, 1380]]),
        ("3 nodes give 502 on 10.0.0.1:8080 since v1.12", []),
    ],
)
def test_the_times_that_a_question_names(question, minutes):
    assert [[time.seconds // 60 for time in readings] for readings in read(question).times] == minutes


def test_its_subject_and_symptom():
    subject = read("why does checkout give 502s when postgres is up?")
    assert (subject.families, subject.statuses) == ({"checkout", "postgresql"}, {502})


@pytest.mark.parametrize(
    ("question", "trouble", "worried"),
    [
        ("uploads hang since the deploy. was it the proxy?", True, False),
        ("the boot log has failed lines, is that harmless?", False, True),
        ("Is anything wrong?", False, False),
    ],
)
def test_whether_the_asker_has_seen_a_failure(question, trouble, worried):
    assert (read(question).describes_trouble, read(question).is_worried) == (trouble, worried)
