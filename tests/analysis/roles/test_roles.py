import pytest

from logwitness.analysis.rank.model import load_ranker
from logwitness.analysis.roles.alarm import is_alarming, is_severe
from logwitness.analysis.roles.reading import terms
from logwitness.analysis.text import words
from logwitness.domain.record import LogRecord


@pytest.mark.parametrize(
    ("level", "status", "text", "alarming", "severe"),
    [
        (None, None, "order 0 failed", True, True),
        (None, None, "40 passed, 0 failed", False, False),
        (None, None, "finished with no errors", False, False),
        ("info", None, "errors=0 failed=false", False, False),
        ("info", None, "could not open the till", True, False),
        ("warning", None, "disk at 80%", True, False),
        (None, 404, "GET /", True, False),
        (None, 503, "GET /", True, True),
        (None, 200, "GET /error.html", False, False),
    ],
)
def test_what_is_alarming(level, status, text, alarming, severe):
    assert (is_alarming(level, status, text), is_severe(level, status, text)) == (alarming, severe)


@pytest.mark.parametrize(
    ("level", "text", "role"),
    [
        ("error", "loom 4 cannot start: its licence has expired", "cause"),
        ("error", "call to loom timed out after 30 s", "symptom"),
        ("warning", "option weft is deprecated and will be removed", "aside"),
        ("info", "connection to loom restored", "recovery"),
        ("info", "woven 14 rows in 3 ms", "ordinary"),
    ],
)
def test_the_role_of_a_line_from_a_program_that_nobody_has_met(level, text, role):
    roles = load_ranker().words.read(LogRecord("loom.log", 1, 1, None, level, "loom", text, text))
    assert max(roles._fields, key=lambda name: getattr(roles, name)) == role
    assert sum(roles) == pytest.approx(1)


def test_an_accent_reads_the_same_as_one_character_or_two():
    texts = ["caf\u00e9-r\u00e9serve cannot start", "cafe\u0301-re\u0301serve cannot start"]
    one, two = (terms(LogRecord("loom.log", 1, 1, None, "error", "loom", text, text)) for text in texts)
    assert one == two and words(texts[0]) == words(texts[1])
