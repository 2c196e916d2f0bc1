import dataclasses
import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from logwitness.cli.index import app
from logwitness.config import load_settings
from logwitness.errors import InputError, UnavailableError
from logwitness.rag import embedding, indexing, store
from logwitness.rag.knowledge import Knowledge
from logwitness.rag.status import status

SAMPLES = Path(__file__).parent.parent / "samples"


def index(*arguments):
    return CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False).output


def states():
    return [entry["state"] for entry in json.loads(index("status", "--format", "json"))]


def stored(settings):
    return b"".join(path.read_bytes() for path in sorted(settings.home.rglob("*")) if path.is_file())


@pytest.fixture
def notes(tmp_path):
    folder = tmp_path / "notes"
    folder.mkdir()
    (folder / "one.md").write_text("# Frobnicator\n\nIt jams when cold.\n")
    return folder


def test_build_status_update_and_remove(indexed, notes):
    assert "1 newly embedded" in index("build", notes)
    assert states() == ["current", "not_built"]

    (notes / "two.md").write_text("# Widget\n\nIt squeaks.\n")
    assert f"stale ({notes} has changed). To fix: run logwitness index update" in index("status")
    assert "up to date; 1 newly embedded" in index("update")
    assert "0 newly embedded" in index("build", notes)

    assert str(notes) not in index("remove", notes)
    assert b"squeaks" not in stored(indexed)
    assert len(list(indexed.home.rglob("*.faiss"))) == 1
    with pytest.raises(InputError, match="is in no index"):
        index("remove", notes)


def test_a_missing_folder_is_reported_and_kept(indexed, notes):
    index("build", notes)
    moved = notes.rename(notes.with_name("away"))
    assert f"{notes} is missing" in index("update")
    moved.rename(notes)
    assert states()[0] == "current"


def test_only_named_log_sets_are_indexed_as_redacted_templates(indexed, tmp_path, monkeypatch):
    monkeypatch.setenv("LOGWITNESS_DATA", str(tmp_path))
    for name, text in {
        "sources/normal/app.log": "".join(
            f"2025-03-01 10:00:{n:02} INFO served order {n + 100} with password=hunterhunter\n" for n in range(50)
        ),
        "incidents/current.log": "2025-03-01 11:00:00 ERROR the flux capacitor melted\n",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    assert "runtime: 1 templates, up to date" in index()
    assert b"served order" in stored(indexed)
    assert b"hunter" not in stored(indexed)
    assert b"capacitor" not in stored(indexed)

    with (tmp_path / "sources/normal/app.log").open("a") as log:
        log.write("2025-03-01 10:01:00 WARNING cache is cold\n")
    assert states() == ["current", "stale"]
    assert "runtime: 2 templates, up to date; 1 newly embedded" in index("build", "normal")
    assert "runtime: 0 templates" in index("remove", "normal")


@pytest.mark.parametrize("given", ["-", "", "journal:", "nowhere.md"])
def test_streams_and_missing_paths_are_refused(given):
    with pytest.raises(InputError, match="is not a file, a folder or a log set"):
        index("build", given)
    assert states() == ["not_built", "not_built"]


def test_a_mixed_folder_needs_a_domain(notes):
    (notes / "app.log").write_text("started\n")
    with pytest.raises(InputError, match="add --domain"):
        index("build", notes)


def test_a_failed_build_leaves_the_index_as_it_was(indexed, notes, monkeypatch):
    before = stored(indexed)
    monkeypatch.setattr(indexing, "MAX_ENTRIES", 3)
    with pytest.raises(InputError, match="over its limit of 3"):
        index("build", notes)
    monkeypatch.setattr(embedding, "installed", lambda: False)
    with pytest.raises(UnavailableError, match=r"logwitness\[rag\]"):
        index("build", notes, "--domain", "runtime")
    assert stored(indexed) == before


def test_damaged_vectors_and_another_model_are_noticed(indexed):
    assert "made with" in status(dataclasses.replace(indexed, embedding_model="other"))[0].detail
    next(indexed.home.rglob("*.faiss")).write_bytes(b"cut short")
    assert "vectors are damaged" in index("status")
    index("update")
    assert states()[0] == "current"


@pytest.mark.parametrize(("text", "words"), [('{"version": 2}', "version 2"), ("[]", "damaged"), ("{", "damaged")])
def test_an_unreadable_index_says_what_to_do(indexed, text, words):
    (store.folder_of("knowledge", indexed) / "index.json").write_text(text)
    assert states()[0] == "unusable"
    with pytest.raises(InputError, match=f"{words}.*delete that folder"):
        Knowledge(indexed)


@pytest.mark.parametrize("version", range(1, store.INDEX_VERSION + 1))
def test_every_saved_version_still_answers(built_home, version):
    settings = load_settings()
    shutil.copytree(SAMPLES / f"index-v{version}", store.folder_of("knowledge", settings))
    found = Knowledge(settings).find("callers trying again make an outage last longer")
    assert (found.by_meaning, found.notes, found.passages[0].title) == (True, (), "Retry storms (weak match)")
    assert indexing.update("knowledge", settings) == 0
