from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from logwitness.execution.classifier.network import MAX_TOKENS, token_ids
from logwitness.execution.classifier.text import normalise


# The shipped adapter was trained on exactly these forms.
@pytest.mark.parametrize(
    ("message", "words"),
    [
        ("java.lang.NullPointerException", "null pointer exception"),
        ("dial tcp 192.0.2.7:5432: refused by db-1.example.com", "dial tcp refused by"),
        ("job 0fd1525f-96fc-fefe-356d-ba32a8b074f1 at 0x7f3a pid 4411", "job at pid"),
        ("GET /a returned 503 in 12ms", "get a returned 503 in ms"),
        ("took 12000 ms", "took seconds"),
        ("disk at 97%, cpu at 3%", "disk at high percent cpu at percent"),
        ("Can't open /var/lib/app/data/state.db", "cannot open data state db"),
        ("GET /%2e%2e/%2e%2e/etc/passwd", "get dot etc passwd"),
        ("KeyError: 'DATABASE_URL'", "key error variable database url"),
    ],
)
def test_normal_form(message, words):
    assert normalise(message) == words


def test_a_long_message_keeps_both_ends():
    words = normalise(f"upload failed: {'x1 y ' * 1_000_000}: no space left")
    assert words.startswith("upload failed") and words.endswith("no space left") and len(words) < 1500
    tokenizer = SimpleNamespace(encode=lambda _: SimpleNamespace(ids=list(range(500))))
    ids = token_ids(tokenizer, words)
    assert (len(ids), ids[0], ids[-1]) == (MAX_TOKENS, 0, 499)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(st.characters(exclude_categories=())))
def test_any_text_becomes_printable_words(text):
    assert normalise(text).isprintable()
