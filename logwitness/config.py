"""Settings, from the environment and a `.env` file in the working folder. Nothing else reads the environment."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from dotenv import dotenv_values

from logwitness.errors import InputError


@dataclass(frozen=True)
class Server:
    """Where a store of logs or metrics is, and how to be let in."""

    url: str | None = field(default=None, repr=False)
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    token: str | None = field(default=None, repr=False)
    tenant: str | None = None
    ca_file: str | None = None


@dataclass(frozen=True)
class Settings:
    """Every setting with its default. `.env.example` explains each."""

    home: Path = field(default_factory=lambda: Path.home() / ".local/share/logwitness")
    data: Path = Path("data")
    feedback: Path = Path("logwitness-feedback.toml")
    ollama_host: str = "http://127.0.0.1:11434"
    openai_api_key: str | None = field(default=None, repr=False)
    openai_base_url: str | None = None
    openai_model: str | None = None
    local_quantisation: str = "Q4_K_M"
    local_model: Path | None = None
    local_threads: int | None = None
    context_tokens: int | None = None
    max_steps: int = 12
    max_tokens: int = 400_000
    max_seconds: int = 300
    embedding_model: str = "sentence-transformers/all-MiniLM-L6-v2"
    memory_model: str = "Xenova/all-MiniLM-L6-v2"
    jury_policy: Path | None = None
    jury_adapter: Path | None = None
    ray_address: str | None = None
    token: str | None = field(default=None, repr=False)
    webhook_url: str | None = field(default=None, repr=False)
    notify_url: str | None = field(default=None, repr=False)
    opensearch: Server = Server()
    elasticsearch: Server = Server()
    loki: Server = Server()
    prometheus: Server = Server()
    ssh_config: Path | None = None
    max_records: int = 5_000_000
    triage_task: str = "log_classification"
    triage_url: str | None = None
    triage_model: str | None = None
    triage_key: str | None = field(default=None, repr=False)
    anthropic_api_key: str | None = field(default=None, repr=False)
    anthropic_base_url: str | None = None
    anthropic_model: str | None = None
    gemini_api_key: str | None = field(default=None, repr=False)
    gemini_base_url: str | None = None
    gemini_model: str | None = None
    openrouter_api_key: str | None = field(default=None, repr=False)
    openrouter_base_url: str | None = None
    openrouter_model: str | None = None
    vllm_api_key: str | None = field(default=None, repr=False)
    vllm_base_url: str | None = None
    vllm_model: str | None = None
    azure_openai_api_key: str | None = field(default=None, repr=False)
    azure_openai_endpoint: str | None = None
    azure_openai_deployment: str | None = None
    bedrock_base_url: str | None = None
    bedrock_model: str | None = None
    aws_region: str | None = None
    trust: str | None = None

    @property
    def notify_urls(self) -> tuple[str, ...]:
        return tuple((self.notify_url or "").split())

    def named(self, name: str) -> str | None:
        """A text setting, by its name in the environment."""
        return getattr(self, _TEXTS[name]) if name else None


_TEXTS = {
    "OLLAMA_HOST": "ollama_host",
    "OPENAI_API_KEY": "openai_api_key",
    "OPENAI_BASE_URL": "openai_base_url",
    "OPENAI_MODEL": "openai_model",
    "ANTHROPIC_API_KEY": "anthropic_api_key",
    "ANTHROPIC_BASE_URL": "anthropic_base_url",
    "ANTHROPIC_MODEL": "anthropic_model",
    "GEMINI_API_KEY": "gemini_api_key",
    "GEMINI_BASE_URL": "gemini_base_url",
    "GEMINI_MODEL": "gemini_model",
    "OPENROUTER_API_KEY": "openrouter_api_key",
    "OPENROUTER_BASE_URL": "openrouter_base_url",
    "OPENROUTER_MODEL": "openrouter_model",
    "VLLM_API_KEY": "vllm_api_key",
    "VLLM_BASE_URL": "vllm_base_url",
    "VLLM_MODEL": "vllm_model",
    "AZURE_OPENAI_API_KEY": "azure_openai_api_key",
    "AZURE_OPENAI_ENDPOINT": "azure_openai_endpoint",
    "AZURE_OPENAI_DEPLOYMENT": "azure_openai_deployment",
    "BEDROCK_BASE_URL": "bedrock_base_url",
    "BEDROCK_MODEL": "bedrock_model",
    "AWS_REGION": "aws_region",
    "LOGWITNESS_TRUST": "trust",
    "LOGWITNESS_LOCAL_QUANTISATION": "local_quantisation",
    "LOGWITNESS_EMBEDDING_MODEL": "embedding_model",
    "LOGWITNESS_MEMORY_MODEL": "memory_model",
    "RAY_ADDRESS": "ray_address",
    "LOGWITNESS_TOKEN": "token",
    "LOGWITNESS_WEBHOOK_URL": "webhook_url",
    "LOGWITNESS_NOTIFY_URL": "notify_url",
    "MY_ENV_V4_TASK": "triage_task",
    "API_BASE_URL": "triage_url",
    "MODEL_NAME": "triage_model",
    "HF_TOKEN": "triage_key",
}
_PATHS = {
    "LOGWITNESS_HOME": "home",
    "LOGWITNESS_DATA": "data",
    "LOGWITNESS_FEEDBACK": "feedback",
    "LOGWITNESS_LOCAL_MODEL": "local_model",
    "LOGWITNESS_JURY_POLICY": "jury_policy",
    "LOGWITNESS_JURY_ADAPTER": "jury_adapter",
    "LOGWITNESS_SSH_CONFIG": "ssh_config",
}
_NUMBERS = {
    "LOGWITNESS_LOCAL_THREADS": "local_threads",
    "LOGWITNESS_CONTEXT_TOKENS": "context_tokens",
    "LOGWITNESS_MAX_STEPS": "max_steps",
    "LOGWITNESS_MAX_TOKENS": "max_tokens",
    "LOGWITNESS_MAX_SECONDS": "max_seconds",
    "LOGWITNESS_MAX_RECORDS": "max_records",
}
# What follows a server's name in its settings. Loki's are those of logcli.
_LOGIN = {"USERNAME": "username", "PASSWORD": "password"}
_SERVERS = {
    "opensearch": {"URL": "url", **_LOGIN, "CA_CERT": "ca_file"},
    "elasticsearch": {"URL": "url", **_LOGIN, "API_KEY": "token", "CA_CERT": "ca_file"},
    "loki": {"ADDR": "url", **_LOGIN, "BEARER_TOKEN": "token", "ORG_ID": "tenant", "CA_CERT_PATH": "ca_file"},
    "prometheus": {"URL": "url", **_LOGIN, "BEARER_TOKEN": "token", "ORG_ID": "tenant", "CA_CERT": "ca_file"},
}
_OF_SERVERS = {f"{name.upper()}_{end}": (name, key) for name, ends in _SERVERS.items() for end, key in ends.items()}
NAMES = (*_TEXTS, *_PATHS, *_NUMBERS, *_OF_SERVERS)


def load_settings() -> Settings:
    """Read the settings. The environment wins over `.env`, and an empty value means the default."""
    try:
        written = dotenv_values(".env", encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f".env cannot be read as UTF-8 text: {error}") from error
    given = {name.upper(): value for name, value in written.items()} | os.environ
    return _parse({name: value.strip() for name in NAMES if (value := given.get(name)) and value.strip()})


def _parse(given: Mapping[str, str]) -> Settings:
    values: dict[str, str | Path | int] = {}
    servers: dict[str, dict[str, str]] = {name: {} for name in _SERVERS}
    for name, value in given.items():
        if name in _TEXTS:
            values[_TEXTS[name]] = value
        elif name in _OF_SERVERS:
            server, key = _OF_SERVERS[name]
            servers[server][key] = value
        elif name in _PATHS:
            values[_PATHS[name]] = Path(value).expanduser()
        elif value.isdecimal() and int(value) > 0:
            values[_NUMBERS[name]] = int(value)
        else:
            raise InputError(f"{name} must be a whole number above 0, not {value!r}")
    return Settings(**values, **{name: Server(**keys) for name, keys in servers.items()})  # type: ignore[arg-type]
