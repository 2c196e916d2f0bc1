import re
from functools import cache
from pathlib import Path

import pytest
import rigs
from dotenv import dotenv_values

from logwitness.cli.main import main
from logwitness.config import NAMES, load_settings


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test needs a rig if it drives a browser, or if its file starts a real part or downloads a model."""
    for item in items:
        if "browser" in item.fixturenames or _needs_rig(item.path):
            item.add_marker("rigs")


def pytest_ignore_collect(collection_path, config):
    """A run without rigs need not import their clients, which takes seconds."""
    terms = config.getoption("markexpr").split(" and ")
    is_left_out = "not rigs" in terms and not any(" or " in term for term in terms)
    return (is_left_out and collection_path.match("test_*.py") and _needs_rig(collection_path)) or None


@cache
def _needs_rig(path):
    return bool(re.search(r"\b(?:kube_rig|rigs|prepare\(None)\b", path.read_text(encoding="utf-8")))


@pytest.fixture(autouse=True)
def private_settings(monkeypatch, tmp_path_factory):
    """Keep every test away from the user's own folder, keys and Ollama server."""
    for name in NAMES:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("LOGWITNESS_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("OLLAMA_HOST", "http://127.0.0.1:9")
    monkeypatch.setattr("logwitness.config.dotenv_values", lambda path, **options: _own_file_only(path, options))


def _own_file_only(path, options):
    return {} if Path.cwd() == Path(__file__).parent.parent else dotenv_values(path, **options)


@pytest.fixture
def home():
    return load_settings().home


@pytest.fixture
def cli(capsys):
    """Run the command line in this process. Gives the exit status, stdout and stderr."""

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return (ended.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def shop_packages():
    """Skip a test of the lab's shop on a machine that cannot run its servers."""
    from lab.servers import LabError, stacks
    from lab.servers.packages import require

    try:
        require(stacks.named("shop"))
    except LabError as lacking:
        pytest.skip(str(lacking))


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=rigs.chromium(), args=quiet)
