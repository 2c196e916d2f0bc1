import sys

import pytest

from logwitness.sources.catalogue import load_catalogue
from logwitness.sources.catalogue.compiled import compiled


@pytest.fixture
def compile_once(tmp_path, monkeypatch):
    """Gives what was made of `system.toml`, and whether it had to be made."""
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    source = tmp_path / "system.toml"
    source.write_text("one")

    def run(kept=tmp_path / "cache/kept"):
        made = []
        return compiled(kept, [source], lambda: made.append(True) or source.read_text()), bool(made)

    return run


def test_it_is_compiled_again_only_when_a_source_changes(compile_once, tmp_path):
    assert [compile_once(), compile_once()] == [("one", True), ("one", False)]
    (tmp_path / "system.toml").write_text("two")
    assert [compile_once(), compile_once()] == [("two", True), ("two", False)]


@pytest.mark.parametrize(
    "damage", [lambda kept: b"", lambda kept: kept[:-1], lambda kept: kept.replace(b"one", b"owl")]
)
def test_a_damaged_copy_is_replaced(compile_once, tmp_path, damage):
    compile_once()
    kept = tmp_path / "cache/kept"
    kept.write_bytes(damage(kept.read_bytes()))
    assert [compile_once(), compile_once()] == [("one", True), ("one", False)]


def test_nothing_is_kept_where_bytecode_would_not_be(compile_once, tmp_path, monkeypatch):
    assert compile_once(tmp_path / "system.toml/no folder") == ("one", True)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    assert compile_once() == ("one", True) and not (tmp_path / "cache").exists()


def test_a_line_is_recognised_alike_alone_and_among_many():
    catalogue = load_catalogue()
    phrases = [message.match[0].replace("*", " 17 ") for message in catalogue.messages[::5]]
    texts = [f"{first}: {second}" for first, second in zip(phrases, reversed(phrases), strict=True)] + ["all is well"]
    together = catalogue.recognise(texts, ["app"] * len(texts))
    assert [catalogue.recognise([text], ["app"])[0] for text in texts] == together
    assert sum(map(bool, together)) > len(texts) / 2 and together[-1] is None
