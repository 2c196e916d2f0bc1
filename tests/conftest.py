import pytest

from logwitness.config import NAMES


@pytest.fixture(autouse=True)
def private_settings(monkeypatch, tmp_path_factory):
    """Keep every test away from the user's own folder, keys and Ollama server."""
    for name in NAMES:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("LOGWITNESS_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("OLLAMA_HOST", "http://127.0.0.1:9")
