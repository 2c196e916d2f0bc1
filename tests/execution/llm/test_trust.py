import pytest

from logwitness.config import Settings
from logwitness.errors import InputError
from logwitness.execution.llm.tiers import parse_tiers
from logwitness.execution.llm.trust import is_capable
from logwitness.execution.models import models

CAPABLE = "gpt-oss:20b qwen3:30b-a3b Mixtral-8x7B us.meta.llama3-3-70b-instruct-v1:0 o3 anthropic/claude-opus-5.5"
SMALL = "gemma3:4b SmolLM2-135M Qwen2.5-7B-Instruct-1M gpt-5.4-nano gemini-3.1-flash-lite nova-micro never-heard-of"


@pytest.mark.parametrize("model", [*CAPABLE.split(), *SMALL.split()])
def test_size_and_then_family_decide(model):
    assert is_capable("tier", model, Settings()) == (model in CAPABLE.split())


def test_every_default_model_is_capable():
    assert all(is_capable("", p.model, Settings()) for p in models().providers.values() if p.model)


def test_the_runtime_knows_the_size_better_than_the_name():
    assert not is_capable("tier", "claude-70b", Settings(), parameters=10**9)


def test_the_user_has_the_last_word():
    settings = Settings(trust="Capable, ollama = small, qwen3:8b=capable,")
    assert is_capable("tiny", "phi3:mini", settings)
    assert not is_capable("ollama:qwen3:32b", "qwen3:32b", settings)
    assert is_capable("ollama:qwen3:8b", "qwen3:8b", settings)
    with pytest.raises(InputError, match="LOGWITNESS_TRUST"):
        parse_tiers("auto", Settings(trust="tiny=big"))
