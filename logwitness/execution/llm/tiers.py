"""What `--llm` names. Reading it imports no client library."""

import json
import re
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

from logwitness.config import Settings
from logwitness.errors import InputError, UnavailableError
from logwitness.execution.llm.endpoints import is_loopback
from logwitness.execution.llm.trust import overrides, parameters_in
from logwitness.execution.models import models

_OLLAMA_PORT = 11434
# A server on this machine lists its models in milliseconds; `auto` does not wait for a stuck one.
_PROBE_SECONDS = 1.0
# Models that embed, rank or moderate, by name or architecture. Ollama lists the last two as able to write.
_NOT_FOR_CHAT = r"(?i)embed|bert|rerank|guard|shield"


@dataclass(frozen=True)
class Tier:
    """One model on `ollama`, `local` or a provider. For `local`, `model` is the path of a GGUF file."""

    name: str
    runtime: str
    model: str
    by_default: bool = False
    """Whether the user named only the provider."""


def parse_tiers(llm: str, settings: Settings) -> tuple[Tier, ...] | None:
    """The tiers to try, in order: none for `none`, and `None` for `auto`, which is settled later."""
    overrides(settings)  # A mistake in it is refused before any log is read.
    names = [name for part in llm.split(",") if (name := part.strip())]
    if len(names) == 1 and names[0].lower() in ("auto", "none"):
        return None if names[0].lower() == "auto" else ()
    return tuple(dict.fromkeys(_tier(name, settings) for name in names or [llm]))


def _tier(name: str, settings: Settings) -> Tier:
    known = models()
    head, colon, rest = name.partition(":")
    match head.lower(), colon, rest.strip():
        case short, "", _ if short in known.ollama:
            return Tier(short, "ollama", known.ollama[short].tags[0])
        case provider, "", _ if provider in known.providers:
            return _default_of(provider, settings)
        case "local", "", _:
            return Tier("local", "local", str(settings.local_model or downloaded_model(settings)))
        case runtime, _, model if model and runtime in ("ollama", *known.providers):
            return Tier(f"{runtime}:{model}", runtime, model)
        case "local", _, model if model:
            return Tier(f"local:{Path(model).name}", "local", str(Path(model).expanduser()))
    raise InputError(
        f"--llm {name!r} is not a tier: use auto or none alone, or a list of {', '.join(known.ollama)}, local, "
        f"{', '.join(known.providers)}, ollama:NAME, PROVIDER:NAME and local:PATH"
    )


def _default_of(name: str, settings: Settings) -> Tier:
    provider = models().providers[name]
    chosen = settings.named(provider.settings.model)
    if (model := chosen or provider.model) is None:
        raise UnavailableError(f"--llm {name} needs a model: set {provider.settings.model}, or use --llm {name}:NAME")
    return Tier(f"{name}:{model}".removesuffix(":"), name, model, by_default=not chosen)


def downloaded_model(settings: Settings) -> Path:
    """Where the `local` tier keeps its weights."""
    return settings.home / "models" / models().local.file.format(quantisation=settings.local_quantisation.lower())


def stated_parameters(model: str) -> int | None:
    """An Ollama model's size, as far as its tag tells."""
    listed = (int(known.billions * 10**9) for known in models().ollama.values() if model in known.tags)
    return next(listed, None) or parameters_in(model)


def models_on_this_machine(ollama_host: str) -> list[str]:
    """The chat models that a loopback Ollama holds, largest first. One that it only relays to a cloud is left out."""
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
        sizes = {}
        for model in listed:
            name, details = model["name"], model.get("details") or {}
            relayed = model.get("remote_host") or model.get("remote_model")
            if not (relayed or re.search(_NOT_FOR_CHAT, f"{name} {details.get('family')}")):
                sizes[name] = parameters_in(details.get("parameter_size") or "") or stated_parameters(name) or 0
    except (OSError, HTTPException, ValueError, LookupError, TypeError, AttributeError):
        return []
    # Ollama lists the newest first, which settles a tie.
    return sorted(sizes, key=lambda name: -sizes[name])


def at_hand(settings: Settings) -> list[Tier]:
    """What `auto` may use, best first: the tiers that need no download and keep the logs on this machine."""
    short = {tag: name for name, known in models().ollama.items() for tag in known.tags}
    held = models_on_this_machine(settings.ollama_host)
    tiers = [Tier(short.get(tag, f"ollama:{tag}"), "ollama", tag) for tag in held]
    local = _tier("local", settings)
    return [*tiers, local] if Path(local.model).is_file() and find_spec("llama_cpp") else tiers
