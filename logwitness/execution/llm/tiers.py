"""What `--llm` names. Reading it imports no client library."""

import ipaddress
import json
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from logwitness.config import Settings
from logwitness.errors import InputError

# Best first, each with the other tags under which Ollama's library serves the same weights.
OLLAMA_TIERS = {
    "qwen14": ("qwen2.5:14b", "qwen2.5:14b-instruct"),
    "phi3": ("phi3:medium", "phi3:14b"),
    "llama3": ("llama3:8b", "llama3:latest"),
    "mistral": ("mistral", "mistral:latest", "mistral:7b"),
    "tiny": ("phi3:mini", "phi3:latest", "phi3:3.8b"),
}
LOCAL_REPOSITORY = "Qwen/Qwen2.5-0.5B-Instruct-GGUF"
_OLLAMA_PORT = 11434
# A server on this machine lists its models in milliseconds; `auto` does not wait for a stuck one.
_PROBE_SECONDS = 1.0


@dataclass(frozen=True)
class Tier:
    """One model on one runtime. For `local`, `model` is the path of a GGUF file."""

    name: str
    runtime: Literal["ollama", "openai", "local"]
    model: str


def parse_tiers(llm: str, settings: Settings) -> tuple[Tier, ...] | None:
    """The tiers to try, in order: none for `none`, and `None` for `auto`, which is settled later."""
    names = [name for part in llm.split(",") if (name := part.strip())]
    if len(names) == 1 and names[0].lower() in ("auto", "none"):
        return None if names[0].lower() == "auto" else ()
    return tuple(dict.fromkeys(_tier(name, settings) for name in names or [llm]))


def _tier(name: str, settings: Settings) -> Tier:
    head, colon, rest = name.partition(":")
    match head.lower(), colon, rest.strip():
        case short, "", _ if short in OLLAMA_TIERS:
            return Tier(short, "ollama", OLLAMA_TIERS[short][0])
        case "openai", "", _:
            return Tier(f"openai:{settings.openai_model}", "openai", settings.openai_model)
        case "local", "", _:
            return Tier("local", "local", str(settings.local_model or downloaded_model(settings)))
        case "ollama", _, model if model:
            return Tier(f"ollama:{model}", "ollama", model)
        case "openai", _, model if model:
            return Tier(f"openai:{model}", "openai", model)
        case "local", _, model if model:
            return Tier(f"local:{Path(model).name}", "local", str(Path(model).expanduser()))
    raise InputError(
        f"--llm {name!r} is not a tier: use auto or none alone, or a list of {', '.join(reversed(OLLAMA_TIERS))}, "
        "local, openai, ollama:NAME, openai:NAME and local:PATH"
    )


def downloaded_model(settings: Settings) -> Path:
    """Where the `local` tier keeps its weights."""
    return settings.home / "models" / f"qwen2.5-0.5b-instruct-{settings.local_quantisation.lower()}.gguf"


def is_loopback(url: str) -> bool:
    """Whether an address, with or without a scheme, is this machine. `0.0.0.0` is, when one connects to it."""
    try:
        host = urlsplit(url if "://" in url else f"//{url}").hostname or "localhost"
        return host == "localhost" or (address := ipaddress.ip_address(host)).is_loopback or address.is_unspecified
    except ValueError:
        return False


def models_on_this_machine(ollama_host: str) -> list[str]:
    """The models whose weights a loopback Ollama holds. One that it only relays to a cloud is left out."""
    from http.client import HTTPConnection, HTTPException

    if not is_loopback(ollama_host):
        return []
    try:
        address = urlsplit(ollama_host if "://" in ollama_host else f"//{ollama_host}")
        port = address.port or (80 if address.scheme else _OLLAMA_PORT)
        connection = HTTPConnection(address.hostname or "127.0.0.1", port, timeout=_PROBE_SECONDS)
        try:
            connection.request("GET", f"{address.path.rstrip('/')}/api/tags")
            listed = json.load(connection.getresponse())["models"]
        finally:
            connection.close()
        return [model["name"] for model in listed if not (model.get("remote_host") or model.get("remote_model"))]
    except (OSError, HTTPException, ValueError, LookupError, TypeError, AttributeError):
        return []


def best_at_hand(settings: Settings) -> Tier | None:
    """What `auto` means here and now: the best tier that needs no download and keeps the logs on this machine."""
    present = models_on_this_machine(settings.ollama_host)
    for name, tags in OLLAMA_TIERS.items():
        for tag in tags:
            if tag in present:
                return Tier(name, "ollama", tag)
    local = _tier("local", settings)
    return local if Path(local.model).is_file() and find_spec("llama_cpp") else None
