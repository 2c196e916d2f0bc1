"""The docs' commands run, and what the docs list is what the code has."""

import dataclasses
import re
import shlex
import shutil
from pathlib import Path

import pytest

import logwitness
from logwitness.domain.evidence import Evidence
from logwitness.evaluation.scores import Scores
from logwitness.graph.wiring import build_graph
from logwitness.sources.parse.definitions import Format

ROOT = Path(__file__).parent.parent
PAGES = {path.name: path for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}


def text(page):
    return PAGES[page].read_text(encoding="utf-8")


def blocks(page, kind):
    return re.findall(rf"^```{kind}\n(.*?)^```", text(page), re.DOTALL | re.MULTILINE)


def arguments(line):
    found = re.search(r"(?:^|\| )(?:logwitness|python run\.py) (.*)", line)
    return found and shlex.split(found[1], comments=True)


@pytest.fixture
def clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")
    return tmp_path


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")])
def test_a_session_prints_what_is_shown(page, cli, clone):
    for session in re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.MULTILINE)[1:]:
        command, *shown = session.splitlines()
        status, out, err = cli(*arguments(command))
        assert status == 0, (command, err)
        for line in shown:
            assert " ".join(line.removesuffix("…").split()) in " ".join(out.split()), command


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")])
def test_other_commands_and_their_flags_exist(page, cli, clone):
    for words in filter(None, map(arguments, "".join(blocks(page, "sh")).splitlines())):
        status, out, err = cli(*words, "--help")
        assert status == 0 and "Usage" in out, (words, err)


def test_the_python_example_runs(clone, capsys):
    exec(blocks("diagnose.md", "python")[0], {})
    assert capsys.readouterr().out.startswith("diagnosed data/sources/abnormal/syslog:")


def test_the_example_definitions_explain_a_log(clone):
    Path("till.toml").write_text("\n".join(blocks("formats.md", "toml")))
    Path("shop.log").write_text("20250301/095900 <I> till: ready\n20250301/100000 <E> scanner: lens is blocked\n")
    report = logwitness.diagnose(current_logs="shop.log", definitions="till.toml")
    assert report.findings[0].service == "scanner" and "Clean the lens." in report.next_steps


@pytest.mark.parametrize("page", PAGES)
def test_links_and_paths_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text(page)):
        path = PAGES[page].parent / (target or page)
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings], anchor
    for path in re.findall(r"`((?:logwitness|tests|benchmarks)/[\w/.]+(?:/|\.py))`", text(page)):
        assert (ROOT / path).exists(), path


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("report.md", [*logwitness.Report.model_fields, *Evidence.model_fields]),
        ("watch.md", [*Scores.model_fields]),
        ("formats.md", [key.name for key in dataclasses.fields(Format) if key.name != "own"]),
    ],
)
def test_a_reference_has_each_field(page, names):
    assert [name for name in names if f"`{name}`" not in text(page)] == []


def test_the_drawn_graph_is_the_real_one():
    drawn = set()
    for line in blocks("architecture.md", "mermaid")[0].splitlines()[1:]:
        nodes = re.split(r" (?:-[-.] [\w ]+ [-.]->|-\.?->) ", line.strip().replace("([start])", ""))
        drawn |= {(nodes[at], nodes[at + 1]) for at in range(len(nodes) - 1)}
    real = {(edge.source.strip("_"), edge.target) for edge in build_graph().get_graph().edges}
    assert drawn == real - {("report", "__end__")}
