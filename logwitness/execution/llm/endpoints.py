"""Where a provider is, with which key, and whether that is off this machine."""

import ipaddress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from logwitness.analysis.redaction import safe
from logwitness.config import Settings
from logwitness.errors import UnavailableError
from logwitness.execution.llm.notices import announce
from logwitness.execution.models import Provider, models


def is_loopback(url: str) -> bool:
    """Whether an address, with or without a scheme, is this machine. `0.0.0.0` is, when one connects to it."""
    try:
        host = urlsplit(url if "://" in url else f"//{url}").hostname or "localhost"
        return host == "localhost" or (address := ipaddress.ip_address(host)).is_loopback or address.is_unspecified
    except ValueError:
        return False


def announce_destination(name: str, url: str) -> None:
    """Say where a run's prompts go, if they leave this machine. With no TLS it is a warning, which every view shows."""
    if is_loopback(url):
        return
    address = urlsplit(url if "://" in url else f"//{url}")
    said = f"{name} is remote: redacted text goes to {safe(address.hostname or '', 100)}"
    if address.scheme == "https":
        announce(said, "step", once=True)
    else:
        announce(f"{said}, unencrypted", once=True)


@dataclass(frozen=True)
class Endpoint:
    """One provider as the settings give it."""

    name: str
    provider: Provider
    url: str
    key: str | None = field(repr=False)

    @classmethod
    def of(cls, name: str, settings: Settings) -> "Endpoint":
        """Raises `UnavailableError`, naming the setting that is missing or wrong."""
        provider = models().providers[name]
        names = provider.settings
        key, given = settings.named(names.key), settings.named(names.url)
        if not key and (provider.hosted or (provider.url and not given)):
            instead = "" if provider.hosted else f", or {names.url} for a server of your own"
            raise UnavailableError(f"--llm {name} needs {names.key}{instead}")
        if not (url := (given or provider.url or "").rstrip("/")):
            raise UnavailableError(f"--llm {name} needs {names.url}")
        if key and not (key.isascii() and key.isprintable()):
            raise UnavailableError(f"{names.key} holds a character that no key has: paste it again")
        try:
            address = urlsplit(url)
            valid = address.scheme in ("http", "https") and address.hostname and address.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise UnavailableError(f"{names.url} must be an http:// or https:// address, not {safe(url)!r}")
        return cls(name, provider, url.removesuffix(provider.path) + provider.path, key)

    @property
    def refused_key(self) -> str:
        """What to say when the key is not accepted."""
        return f"{safe(self.url)} refused the key: check {self.provider.settings.key}"


def model_fix(provider: str) -> str:
    """What to do about a model that is unknown or retired."""
    return f"set {models().providers[provider].settings.model} or --llm {provider}:NAME to one that is served"
