"""Each provider's contract, as a user meets it: settings in, a report out."""

import json
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import provider_mocks as mocks
import pytest
from provider_mocks import completion, in_turn, ollama_chat, ollama_show
from stub_server import stub_server

from logwitness import diagnose
from logwitness.errors import UnavailableError

pytestmark = pytest.mark.usefixtures("loopback_only")

SAID = '{"answer": "Disks fill up."}'
CLAUDE = "us.anthropic.claude-sonnet-5-5"
# For each: the setting of its address, its other settings, the path of a call, and the header that proves the key.
PROVIDERS = {
    "openai": ("OPENAI_BASE_URL", {"OPENAI_API_KEY": "dummy"}, "/chat/completions", "Authorization"),
    "gemini": ("GEMINI_BASE_URL", {"GEMINI_API_KEY": "dummy"}, "/chat/completions", "Authorization"),
    "vllm": ("VLLM_BASE_URL", {"VLLM_API_KEY": "dummy"}, "/v1/chat/completions", "Authorization"),
    "azure": (
        "AZURE_OPENAI_ENDPOINT",
        {"AZURE_OPENAI_API_KEY": "dummy", "AZURE_OPENAI_DEPLOYMENT": "on-call"},
        "/openai/v1/chat/completions",
        "Authorization",
    ),
    "openrouter": (
        "OPENROUTER_BASE_URL",
        {"OPENROUTER_API_KEY": "dummy", "OPENROUTER_MODEL": "anthropic/claude-sonnet-5.5"},
        "/chat/completions",
        "Authorization",
    ),
    "anthropic": ("ANTHROPIC_BASE_URL", {"ANTHROPIC_API_KEY": "dummy"}, "/v1/messages", "Authorization"),
    "bedrock": (
        "BEDROCK_BASE_URL",
        {
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "x",
            "AWS_REGION": "eu-west-1",
            "BEDROCK_MODEL": CLAUDE,
        },
        f"/model/{CLAUDE}/converse",
        "Authorization",
    ),
    "tiny": ("OLLAMA_HOST", {}, "/api/chat", None),
}
REPLIES = {"anthropic": mocks.message, "bedrock": mocks.converse, "tiny": ollama_chat}
CHECKS = {"anthropic": mocks.check_message_request, "bedrock": mocks.check_converse_request}
VLLM_MODELS = {"data": [{"id": "Qwen/Qwen3-32B", "owned_by": "vllm", "max_model_len": 40960}]}


def saying(name, *arguments):
    return REPLIES.get(name, completion)(*arguments)


def failing(name, status, said, **headers):
    body = {"tiny": {"error": said}, "bedrock": {"message": said}}.get(name, {"error": {"message": said}})
    return status, [body] if name == "gemini" else body, {key.replace("_", "-"): v for key, v in headers.items()}


@pytest.fixture
def serve(monkeypatch):
    @contextmanager
    def serving(name, *replies, routes=(), headers=None):
        address, settings, path, _ = PROVIDERS[name]
        usual = {"/api/show": ollama_show(), "/v1/models": (200, VLLM_MODELS), path: in_turn(*replies)}
        with stub_server(usual | dict(routes), headers) as (url, received):
            for setting, value in (settings | {address: url}).items():
                monkeypatch.setenv(setting, value)
            yield lambda: [body for asked, body in received if asked == path]

    return serving


def ask(llm):
    return diagnose("why do disks fill up?", mode="single", llm=llm, classifier="none")


def answered(report):
    return "Disks fill up." in report.model_dump_json() and " failed: " not in notes(report)


def notes(report):
    return "\n".join(step.detail for step in report.steps if step.kind == "fallback")


@pytest.mark.parametrize("name", [name for name in PROVIDERS if name != "tiny"])
def test_each_provider_answers_through_its_settings(name, serve):
    headers = []
    with serve(name, saying(name, SAID), headers=headers) as sent:
        report = ask(name)
    assert answered(report), notes(report)
    assert (report.route.prompt_tokens, report.route.completion_tokens) == (11, 7)
    (body,) = sent()
    CHECKS.get(name, mocks.check_completion_request)(body)
    assert "dummy" in headers[-1][PROVIDERS[name][3]]
    assert "dummy" not in report.model_dump_json()


@pytest.mark.parametrize("name", ["gemini", "anthropic", "bedrock"])
def test_the_schema_of_a_whole_investigation_is_one_that_a_strict_mode_takes(name, serve):
    with serve(name, saying(name, "{}")) as sent:
        diagnose(llm=name, classifier="none", threshold=1)
    CHECKS.get(name, mocks.check_completion_request)(sent()[0])
    assert not any(word in json.dumps(sent()[0].get("response_format")) for word in mocks.UNSUPPORTED)


def test_openrouter_is_kept_to_hosts_that_follow_the_schema(serve, waits):
    behind = (200, {"error": {"code": 502, "message": "the host is down"}})
    with serve("openrouter", behind, completion(SAID)) as sent:
        report = ask("openrouter")
    assert answered(report) and "the host is down; waiting 1 s" in notes(report)
    assert sent()[0]["provider"] == {"require_parameters": True} and "max_tokens" in sent()[0]


def test_the_default_model_is_not_one_that_is_being_shut_down(serve):
    with serve("openai", completion(SAID)) as sent:
        ask("openai")
    assert not sent()[0]["model"].startswith(("gpt-3", "gpt-4"))


@pytest.mark.parametrize(
    ("name", "status", "said", "setting"),
    [
        ("openai", 404, "The model does not exist", "OPENAI_MODEL"),
        ("gemini", 404, "models/x is not found", "GEMINI_MODEL"),
        ("azure", 404, "The API deployment for this resource does not exist", "AZURE_OPENAI_DEPLOYMENT"),
        ("openrouter", 400, "x is not a valid model ID", "OPENROUTER_MODEL"),
        ("anthropic", 404, "model: x", "ANTHROPIC_MODEL"),
        ("bedrock", 400, "The provided model identifier is invalid.", "BEDROCK_MODEL"),
        ("openai", 401, "Incorrect key", "OPENAI_API_KEY"),
        ("gemini", 400, "API key not valid", "GEMINI_API_KEY"),
        ("anthropic", 401, "invalid x-api-key", "ANTHROPIC_API_KEY"),
    ],
)
def test_an_unknown_model_or_key_names_its_setting(name, status, said, setting, serve):
    with serve(name, failing(name, status, said)) as sent:
        assert setting in notes(ask(name))
    assert len(sent()) == 1


def test_a_shutdown_date_warns_before_and_refuses_after(serve):
    days = {"old": "2020-01-01", "new": "2999-01-01"}
    listed = {"data": [{"id": name, "shutdown_date": day} for name, day in days.items()]}
    with serve("openai", completion(SAID), routes={"/models": (200, listed)}):
        assert "new will be retired on 2999-01-01: set OPENAI_MODEL" in notes(ask("openai:new"))
        with pytest.raises(UnavailableError, match="old was retired on 2020-01-01: set OPENAI_MODEL"):
            ask("openai:old")


@pytest.mark.parametrize("name", ["openai", "gemini", "anthropic", "bedrock", "tiny"])
def test_a_busy_server_is_waited_for_as_it_asks_and_in_sight(name, serve, waits):
    busy = failing(name, 429, "slow down", Retry_After="7"), failing(name, 503, "overloaded")
    with serve(name, *busy, saying(name, SAID)) as sent:
        report = ask(name)
    assert answered(report)
    assert (waits, len(sent())) == ([7, 2], 3)
    assert "status 429: slow down; waiting 7 s before try 2" in notes(report)
    assert "status 503: overloaded; waiting 2 s before try 3" in notes(report)


def test_a_wait_in_the_loop_is_a_step_before_it_begins(serve, waits):
    seen = []
    with serve("openai", failing("openai", 500, "oops", Retry_After_Ms="1500"), completion("{}")):
        diagnose(llm="openai", classifier="none", threshold=1, on_step=lambda step: seen.append((step, len(waits))))
    assert [(step.node, slept) for step, slept in seen if "waiting 1.5 s" in step.detail] == [("diagnose", 0)]


def test_retry_after_may_be_a_date_or_nonsense(serve, waits):
    soon = format_datetime(datetime.now(UTC) + timedelta(seconds=200), usegmt=True)
    busy = [failing("openai", 429, "busy", Retry_After=value) for value in (soon, "nan", "later")]
    with serve("openai", *busy, completion(SAID)):
        assert answered(ask("openai"))
    assert 100 < waits[0] <= 200 and waits[1:] == [2, 4]


@pytest.mark.parametrize(
    ("reply", "calls", "said"),
    [
        (failing("openai", 429, "busy", Retry_After="3600"), 1, "a wait of 3600 s is over the"),
        (failing("openai", 500, "broken"), 4, "on the last of 4 tries"),
        ((429, {"error": {"message": "pay", "code": "insufficient_quota"}}), 1, "quota is used up"),
    ],
)
def test_waiting_has_its_limits(reply, calls, said, serve, waits):
    with serve("openai", reply) as sent:
        assert said in notes(ask("openai"))
    assert (len(sent()), len(waits)) == (calls, calls - 1)


@pytest.mark.parametrize(
    ("name", "ending"),
    [("openai", "length"), ("tiny", "length"), ("anthropic", "max_tokens"), ("bedrock", "max_tokens")],
)
def test_a_reply_that_was_cut_is_called_that(name, ending, serve):
    with serve(name, saying(name, SAID[:15], ending)):
        assert "cut off at its length limit" in notes(ask(name))


@pytest.mark.parametrize(
    "form", ["```json\n%s\n```", "Here it is:\r\n```\r\n%s\r\n```\r\nDone.", "<think>{}</think>%s"]
)
def test_json_in_a_fence_or_after_thoughts_is_read(form, serve):
    with serve("openai", completion(form % SAID)):
        assert answered(ask("openai"))


def test_plain_http_to_another_machine_is_remote(monkeypatch):
    """The other machine is a name that only the test's own proxy ever hears."""
    remote = "http://models.invalid/v1"
    with stub_server({f"{remote}/chat/completions": completion(SAID)}) as (proxy, received):
        for name, value in {"http_proxy": proxy, "HTTP_PROXY": proxy, "OPENAI_BASE_URL": remote}.items():
            monkeypatch.setenv(name, value)
        report = diagnose("why does password=hunter2secret fail?", mode="single", llm="openai", classifier="none")
    body = received[-1][1]
    assert "is remote: redacted text goes to models.invalid, unencrypted" in notes(report)
    assert "max_completion_tokens" in body and "temperature" not in body
    assert "hunter2" not in json.dumps(body)


@pytest.mark.parametrize(("architecture", "think"), [("gptoss", "low"), ("qwen3", False)])
def test_ollama_is_told_to_think_as_little_as_the_model_allows(architecture, think, serve):
    shown = ollama_show(21, architecture, ("completion", "thinking"))
    with serve("tiny", ollama_chat(SAID), routes={"/api/show": shown}) as sent:
        assert answered(ask("ollama:renamed"))
    assert sent()[0]["think"] == think
    assert (sent()[0]["options"]["num_predict"] > 2000) == bool(think)


def test_ollama_may_not_cut_a_prompt(serve):
    def as_ollama_does(body):
        refused = 400, {"error": "the input length exceeds the context length"}
        return ollama_chat(SAID, prompt=4000) if body.get("truncate", True) else refused

    with serve("tiny", routes={"/api/chat": as_ollama_does}):
        assert "would be cut: raise LOGWITNESS_CONTEXT_TOKENS" in notes(ask("tiny"))
    with serve("tiny", ollama_chat(SAID, prompt=8191)):
        assert "would be cut" in notes(ask("tiny"))


def test_auto_takes_the_largest_chat_model_that_ollama_has(serve):
    held = {"phi3:mini": "3.8B", "team/own:latest": "27.4B", "qwen3-embedding:x": "80B", "pictures:x": "30B"}
    tags = {"models": [{"name": name, "details": {"parameter_size": size}} for name, size in held.items()]}

    def show(body):
        return ollama_show(abilities=["image" if body["model"] == "pictures:x" else "completion"])

    with serve("tiny", ollama_chat(SAID), routes={"/api/tags": (200, tags), "/api/show": show}):
        report = ask("auto")
    assert report.route.tier == "ollama:team/own:latest"
    assert "pictures:x does not write text" in notes(report)


@pytest.mark.parametrize(
    ("name", "setting", "value"),
    [
        ("gemini", "GEMINI_API_KEY", ""),
        ("anthropic", "ANTHROPIC_API_KEY", "“dummy”"),
        ("azure", "AZURE_OPENAI_ENDPOINT", "on-call.invalid"),
        ("azure", "AZURE_OPENAI_DEPLOYMENT", ""),
        ("vllm", "VLLM_BASE_URL", "http://127.0.0.1:port"),
        ("vllm", "VLLM_MODEL", "another"),
        ("bedrock", "AWS_REGION", ""),
    ],
)
def test_a_missing_or_wrong_setting_is_named_before_any_call(name, setting, value, serve, monkeypatch):
    with serve(name, completion(SAID)) as sent, pytest.raises(UnavailableError, match=setting):
        monkeypatch.setenv(setting, value)
        ask(name)
    assert sent() == []


def test_bedrock_never_asks_a_metadata_service_for_credentials(serve, monkeypatch):
    with serve("bedrock", completion(SAID)), stub_server({}) as (stand_in, asked):
        monkeypatch.delenv("AWS_ACCESS_KEY_ID")
        monkeypatch.setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", stand_in)
        with pytest.raises(UnavailableError, match="needs AWS credentials"):
            ask("bedrock")
    assert asked == []


def test_a_bedrock_api_key_counts_as_credentials_and_never_goes_unencrypted(serve, monkeypatch):
    with serve("bedrock", mocks.converse(SAID)) as sent:
        monkeypatch.delenv("AWS_ACCESS_KEY_ID")
        monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "dummy")
        assert "requires an HTTPS endpoint" in notes(ask("bedrock"))
    assert sent() == []


def test_doctor_gives_each_tier_its_trust(serve, cli, monkeypatch):
    monkeypatch.setenv("LOGWITNESS_TRUST", "mistral=capable")
    with serve("vllm"), serve("openai"), serve("azure"), serve("tiny"):
        checks = {
            check["name"]: check["detail"] for check in json.loads(cli("doctor", "--format", "json")[1])["checks"]
        }
    assert checks["vllm"] == "Qwen3-32B, capable, 40,960 tokens of context"
    trusts = [checks[name].split(", ")[1] for name in ("openai", "azure", "llama3", "mistral")]
    assert trusts == ["small", "capable", "small", "capable"]
    assert "GEMINI_API_KEY" in checks["gemini"]
