"""A team's runbooks, and weak matches, as they are without the `rag` extra."""

import subprocess
import sys

import pytest

from logwitness import diagnose
from logwitness.rag import embedding

RUNBOOKS = {
    "disk.md": "# Orders database is out of disk\n\nPostgreSQL logs `No space left on device`. Grow the volume.\n",
    "login.md": "# Orders cannot log in\n\nAn error about a password means that the database secret was rotated.\n",
}


@pytest.fixture
def runbooks(tmp_path, monkeypatch):
    monkeypatch.setattr(embedding, "installed", lambda: False)
    (folder := tmp_path / "runbooks").mkdir()
    for name, text in RUNBOOKS.items():
        (folder / name).write_text(text)
    return folder


def incident(folder, error):
    calm = "".join(f"2025-03-01 10:00:{second:02} INFO served order {second}\n" for second in range(40))
    failing = "".join(f"2025-03-01 10:01:{second:02} ERROR {error}\n" for second in range(5))
    for name, text in {"before": calm, "after": calm + failing}.items():
        (folder / name).mkdir(exist_ok=True)
        (folder / name / "orders.log").write_text(text)
    report = diagnose(compare=(folder / "before", folder / "after"), llm="none", classifier="none")
    assert report.verdict == "diagnosed"
    return report


def test_they_are_indexed_and_found_with_no_optional_package(runbooks):
    script = (
        "import sys; sys.modules.update(faiss=None, llama_index=None, pypdf=None, numpy=None)\n"
        "from logwitness.cli.main import main; main(sys.argv[1:])"
    )
    built = subprocess.run([sys.executable, "-c", script, "index", "build", runbooks], capture_output=True, text=True)
    assert "up to date, searched by keyword" in built.stdout, built.stderr
    report = diagnose("the database secret was rotated", domain="knowledge", llm="none")
    assert report.background.passages[0].title == "Orders cannot log in"
    assert "stale" not in report.model_dump_json()


def test_the_one_that_fits_is_a_next_step_and_no_other(runbooks, cli, tmp_path, home):
    cli("index", "build", runbooks)
    full = 'could not extend file "base/16384/2619": No space left on device'
    assert incident(tmp_path, full).next_steps[-1] == (
        f'See your runbook "Orders database is out of disk" ({runbooks}/disk.md:3).'
    )
    other = "database error: java.lang.OutOfMemoryError: Java heap space"
    assert "runbook" not in " ".join(incident(tmp_path, other).next_steps)

    (home / "indexes/knowledge/index.json").write_text("{")
    assert any("no runbook was looked up" in step.detail for step in incident(tmp_path, full).steps)


def test_an_index_made_without_the_extra_says_what_it_lacks_once_that_is_installed(runbooks, cli, monkeypatch):
    cli("index")
    monkeypatch.setattr(embedding, "installed", lambda: True)
    assert "it has no vectors yet). To fix: run logwitness index update" in cli("index", "status")[1]


def test_a_weak_match_says_so_or_is_left_out():
    weak = diagnose("the printer has no paper and its queue is stuck", domain="knowledge", llm="none").background
    assert weak.passages and all(passage.title.endswith("(weak match)") for passage in weak.passages)
    assert weak.text.startswith("No document fits well")
    close = diagnose("Too many open files", domain="knowledge", llm="none").background
    assert close.passages[0].title == "A process runs out of file descriptors"
