import subprocess
import sys
from contextlib import closing

import pytest
from rigs import free_port
from stub_server import stub_server

from logwitness.config import Settings
from logwitness.errors import InputError, UnavailableError
from logwitness.execution.llm.endpoints import is_loopback
from logwitness.execution.llm.ladder import Ladder
from logwitness.execution.llm.tiers import at_hand, downloaded_model, parse_tiers


@pytest.fixture
def bare(tmp_path):
    return Settings(home=tmp_path, ollama_host=f"127.0.0.1:{free_port()}")


@pytest.mark.parametrize(
    ("flag", "runtime", "model"),
    [
        ("tiny", "ollama", "phi3:mini"),
        ("mistral", "ollama", "mistral"),
        ("llama3", "ollama", "llama3:8b"),
        ("phi3", "ollama", "phi3:medium"),
        (" Qwen14 ", "ollama", "qwen2.5:14b"),
        ("openai", "openai", "gpt-6-luna"),
        ("ollama:gemma3:4b", "ollama", "gemma3:4b"),
        ("OpenAI:Org/Model", "openai", "Org/Model"),
        ("local:models/A.gguf", "local", "models/A.gguf"),
    ],
)
def test_each_flag_names_its_model(bare, flag, runtime, model):
    (tier,) = parse_tiers(flag, bare)
    assert (tier.runtime, tier.model) == (runtime, model)


def test_a_list_keeps_its_order(bare):
    assert [tier.name for tier in parse_tiers("local, tiny,,tiny,qwen14,", bare)] == ["local", "tiny", "qwen14"]
    assert parse_tiers("None", bare) == ()
    assert parse_tiers("auto", bare) is None


def test_the_quantisation_picks_the_file(tmp_path):
    (tier,) = parse_tiers("local", Settings(home=tmp_path, local_quantisation="Q8_0"))
    assert tier.model.endswith("qwen2.5-0.5b-instruct-q8_0.gguf")


@pytest.mark.parametrize("flag", ["", "gpt", "ollama", "ollama:", "tiny:x", "none,tiny", "auto,openai"])
def test_an_unknown_tier_lists_the_real_ones(bare, flag):
    with pytest.raises(InputError, match="tiny, mistral, llama3, phi3, qwen14"):
        parse_tiers(flag, bare)


@pytest.mark.parametrize(
    ("flag", "fix"),
    [("tiny", "ollama serve"), ("openai", "OPENAI_API_KEY"), ("local:no-such.gguf", r"path of a \.gguf")],
)
def test_a_named_tier_that_is_missing_says_how_to_fix_it(bare, flag, fix):
    with closing(Ladder(flag, bare)) as ladder, pytest.raises(UnavailableError, match=fix):
        ladder.check()


def test_a_file_that_is_no_model_is_refused(bare, tmp_path):
    (tmp_path / "notes.gguf").write_text("not weights")
    with pytest.raises(UnavailableError, match="whole GGUF"):
        Ladder(f"local:{tmp_path / 'notes.gguf'}", bare).check()


def test_auto_takes_the_best_model_that_is_really_here(tmp_path):
    models = [
        {"name": "phi3:mini"},
        {"name": "llama3:latest"},
        {"name": "qwen2.5:14b", "remote_host": "https://example.com"},
    ]
    with stub_server({"/api/tags": (200, {"models": models})}) as (url, _):
        tier, _ = at_hand(Settings(home=tmp_path, ollama_host=url))
    assert (tier.name, tier.model) == ("llama3", "llama3:latest")


def test_auto_asks_nothing_until_a_model_is_needed_and_never_pulls(tmp_path):
    with stub_server({"/api/tags": (200, {"models": [{"name": "phi3:mini"}]})}) as (url, received):
        ladder = Ladder("auto", Settings(home=tmp_path, ollama_host=url))
        ladder.check()
        assert received == []
        assert ladder.runtimes == []
    assert "ollama pull" in ladder.trouble
    assert [path for path, _ in received] == ["/api/tags", "/api/show"]


def test_auto_never_uses_a_key_or_another_machine(tmp_path, monkeypatch):
    monkeypatch.setattr("socket.create_connection", lambda *_, **__: pytest.fail("auto opened a connection"))
    assert at_hand(Settings(home=tmp_path, ollama_host="gpu.example.com", openai_api_key="key")) == []


def test_auto_falls_to_downloaded_weights(bare):
    assert at_hand(bare) == []
    downloaded_model(bare).parent.mkdir()
    downloaded_model(bare).touch()
    assert at_hand(bare)[0].name == "local"


@pytest.mark.parametrize("reply", [[], {"models": None}, {"models": [1]}, {}])
def test_auto_ignores_a_server_that_is_not_ollama(tmp_path, reply):
    with stub_server({"/api/tags": (200, reply)}) as (url, _):
        assert at_hand(Settings(home=tmp_path, ollama_host=url)) == []


def test_what_counts_as_this_machine():
    assert all(map(is_loopback, ["localhost", "0.0.0.0", ":11434", "http://[::1]:1", "127.0.0.2:80"]))
    assert not any(map(is_loopback, ["192.0.2.1", "http://127.0.0.1@example.com", "localhost.example.com", "[::"]))


@pytest.mark.parametrize("flag", ["none", "auto"])
def test_without_a_model_no_client_library_loads(flag):
    code = (
        "import sys; from logwitness.config import load_settings; from logwitness.execution.llm.ladder import Ladder;"
        f"assert Ladder({flag!r}, load_settings()).runtimes == [];"
        "assert not {'ollama', 'openai', 'llama_cpp', 'httpx', 'anthropic', 'botocore'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
