import csv
import dataclasses
import subprocess
import sys
from pathlib import Path

import pytest

from logwitness.config import load_settings
from logwitness.errors import UnavailableError
from logwitness.rag import embedding, indexing, sources
from logwitness.rag.knowledge import Knowledge
from logwitness.rag.opening import open_search

PARAPHRASES = list(csv.reader(Path(__file__).with_name("paraphrases.tsv").read_text().splitlines(), delimiter="\t"))


def files_under(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_each_runbook_is_one_passage_with_a_reason_a_check_and_a_fix():
    entries = sources.runbooks().entries
    assert {Path(entry.place.partition(":")[0]).stem for entry in entries} == {name for name, _ in PARAPHRASES}
    assert len(entries) == len({entry.title for entry in entries}) >= 20
    for entry in entries:
        assert all(f"\n{part}: " in entry.text for part in ("Why", "Check", "Fix")), entry.title
        assert "<redacted>" not in entry.text


def test_a_paraphrase_finds_its_runbook_in_the_top_three(indexed):
    knowledge = Knowledge(indexed)
    found = [(name, knowledge.find(query)) for name, query in PARAPHRASES]
    assert all(result.by_meaning and not result.notes and len(result.passages) <= 3 for _, result in found)
    right = sum(any(f"/{name}.md" in passage.source for passage in result.passages) for name, result in found)
    assert len(PARAPHRASES) >= 40
    assert right >= 0.8 * len(PARAPHRASES)


def test_an_unrelated_question_finds_nothing(indexed):
    assert Knowledge(indexed).find("how do I bake sourdough bread?").passages == ()


def test_before_any_index_keywords_answer_and_say_so():
    settings = load_settings()
    found = Knowledge(settings).find("What does ImagePullBackOff mean?")
    assert (found.passages[0].id, found.passages[0].title) == ("K1", "A pod cannot pull its image")
    assert found.notes == ("searched by keyword only: run logwitness index to search by meaning too",)
    assert files_under(settings.home) == {}


def test_without_the_extra_an_index_is_still_read_by_keyword(indexed):
    script = (
        "import sys; sys.modules.update(faiss=None, llama_index=None, pypdf=None, numpy=None)\n"
        "from logwitness.config import load_settings\n"
        "from logwitness.rag.knowledge import Knowledge\n"
        "found = Knowledge(load_settings()).find('NoValidHost')\n"
        "print(found.passages[0].title, found.notes)"
    )
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert output.startswith("Nova finds no valid host")
    assert 'pip install "logwitness[rag]"' in output


def test_a_question_never_downloads_a_model(indexed):
    absent = dataclasses.replace(indexed, embedding_model="example/not-on-this-machine")
    found = Knowledge(absent).find("NoValidHost")
    assert not found.by_meaning
    assert "is not on this machine" in found.notes[-1]
    with pytest.raises(UnavailableError, match="run logwitness index"):
        embedding.embed(["text"], absent.embedding_model)


def test_a_stale_document_is_read_again_and_a_deleted_one_is_never_cited(indexed, tmp_path):
    notes = tmp_path / "ledger.md"
    notes.write_text("# Ledger export\n\nWhen the frobnicator jams, drain queue alpha.\n")
    indexing.update("knowledge", indexed, [sources.documents(notes)])
    before = files_under(indexed.home)

    notes.write_text("# Ledger export\n\n\n\nWhen the frobnicator jams, never drain a queue.\n")
    found = Knowledge(indexed).find("frobnicator jammed")
    assert found.passages[0].text == "When the frobnicator jams, never drain a queue."
    assert found.passages[0].source == f"{notes}:5"
    assert "has changed" in found.notes[0]

    notes.unlink()
    found = Knowledge(indexed).find("frobnicator jammed")
    assert all("frobnicator" not in passage.text for passage in found.passages)
    assert "is missing" in found.notes[0]
    assert files_under(indexed.home) == before


def test_templates_are_searched_by_meaning_in_memory(indexed):
    templates = ["Accepted publickey for <*>", "No space left on device", "GET <*> status: <*>", "Lease renewed"]
    before = files_under(indexed.home)
    opened = open_search(templates, "runtime", indexed)
    assert [hit.position for hit in opened.search.top("the disk is full", 1)] == [1]
    assert open_search([], "runtime", indexed).search.top("anything") == []
    assert files_under(indexed.home) == before


def test_embeddings_have_length_one(indexed):
    vectors = embedding.embed(["out of memory", ""], indexed.embedding_model)
    assert [sum(value * value for value in vector) for vector in vectors] == pytest.approx([1, 1], abs=1e-4)
