"""One whole investigation on each real runtime, with SmolLM2-135M."""

from contextlib import closing, contextmanager

import pytest
import rigs
from langchain_core.messages import HumanMessage

from logwitness import diagnose
from logwitness.config import Settings
from logwitness.execution.llm.ladder import Ladder
from logwitness.execution.llm.runtime import ModelError, record, text_field
from logwitness.nodes.agent.actions import turn_schema
from logwitness.nodes.agent.room import room_for


@contextmanager
def on_ollama(monkeypatch):
    with rigs.ollama() as server:
        monkeypatch.setenv("OLLAMA_HOST", server.host)
        yield f"ollama:{rigs.OLLAMA_MODEL}"


@contextmanager
def on_llama_server(monkeypatch):
    with rigs.llama_server() as url:
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        yield "openai:smollm2"


@contextmanager
def in_process(monkeypatch):
    monkeypatch.setenv("LOGWITNESS_LOCAL_THREADS", "1")
    yield f"local:{rigs.gguf()}"


@pytest.mark.parametrize("runtime", [on_ollama, on_llama_server, in_process])
def test_a_tiny_model_gives_valid_actions_and_makes_nothing_worse(runtime, monkeypatch):
    monkeypatch.setenv("LOGWITNESS_MAX_STEPS", "3")
    rules = diagnose(llm="none", classifier="none")
    with runtime(monkeypatch) as tier:
        report = diagnose(llm=tier, classifier="none")
    assert report.route.prompt_tokens > 0 and report.route.completion_tokens > 0
    assert not [step.detail for step in report.steps if "it failed" in step.detail]
    assert (report.verdict, report.evidence[0]) == (rules.verdict, rules.evidence[0])


def test_a_real_ollama_refuses_a_prompt_that_the_estimate_let_through():
    # Each of these is one character to the estimate, and three bytes to a model that has never seen it.
    rare = "".join(map(chr, range(0x3400, 0x3400 + 150)))
    with rigs.ollama() as server:
        ladder = Ladder(f"ollama:{rigs.OLLAMA_MODEL}", Settings(ollama_host=server.host, context_tokens=256))
        with closing(ladder), pytest.raises(ModelError, match="would be cut"):
            ladder.runtimes[0].complete([HumanMessage(rare)], record(word=text_field(5)), max_tokens=8, seconds=120)


def test_the_longest_strings_of_a_large_model_do_not_crash_llama_cpp():
    schema = turn_schema(room_for(128_000, 12), {}, [], fact=False)
    ladder = Ladder(f"local:{rigs.gguf()}", Settings(local_threads=1))
    with closing(ladder), pytest.raises(ModelError, match=r"cut off at its length limit: .*thought"):
        ladder.runtimes[0].complete([HumanMessage("Why?")], schema, max_tokens=8, seconds=120)
