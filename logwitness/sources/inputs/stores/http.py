"""What the stores that speak HTTP share: their address, their refusals, and a client for those that have none."""

import ssl
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from logwitness.config import Server
from logwitness.errors import InputError, UnavailableError
from logwitness.sources.inputs.stores.store import ANSWER_SECONDS, CONNECT_SECONDS, BusyError, StoreError

_BUSY = (429, 502, 503)
_LONGEST_CAUSE = 300


def located(server: Server, setting: str, asker: str) -> tuple[str, tuple[str, str] | None]:
    """The server's URL, with no credentials in it, and the user and password if there are any."""
    if not server.url:
        raise UnavailableError(f"{asker}: set {setting} to the server's URL")
    try:
        url = httpx.URL(server.url)
    except httpx.InvalidURL as error:
        raise InputError(f"{setting} is not a URL") from error
    if url.scheme not in ("http", "https") or not url.host:
        raise InputError(f"{setting} must begin with http:// or https://")
    user, password = server.username or url.username, server.password or url.password
    bare = url.copy_with(username=None, password=None, query=None, fragment=None)
    return str(bare).rstrip("/"), (user, password) if user else None


def refusal(status: int, said: str, retry_after: str | None = None) -> StoreError:
    """The error for an answer with this status."""
    if status == 401:
        # The body is left out, as a proxy may echo what it was sent.
        return StoreError("the credentials are missing or wrong (HTTP 401)")
    cause = f"{' '.join(said.split())[:_LONGEST_CAUSE]} (HTTP {status})".strip()
    return BusyError(cause, _seconds(retry_after or "")) if status in _BUSY else StoreError(cause)


def _seconds(retry_after: str) -> float | None:
    if retry_after.strip().isdecimal():
        return float(retry_after)
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return None


class JsonApi:
    """An API in the manner of Prometheus, which Loki follows. Redirects are not followed."""

    def __init__(self, server: Server, setting: str, asker: str) -> None:
        self.url, login = located(server, setting, asker)
        headers = {"Authorization": server.token and f"Bearer {server.token}", "X-Scope-OrgID": server.tenant}
        try:
            trusted = ssl.create_default_context(cafile=server.ca_file) if server.ca_file else True
        except OSError as error:
            raise InputError(f"{asker}: the certificates in {server.ca_file} cannot be read") from error
        self._client = httpx.Client(
            auth=login,
            headers={name: value for name, value in headers.items() if value},
            verify=trusted,
            timeout=httpx.Timeout(ANSWER_SECONDS, connect=CONNECT_SECONDS),
        )

    def get(self, path: str, **parameters: str | float) -> tuple[Any, list[str]]:
        """The `data` of the answer, and its warnings."""
        try:
            answer = self._client.get(self.url + path, params=parameters)
        except httpx.TransportError as error:
            cause = "a setting cannot be sent as a header" if isinstance(error, httpx.LocalProtocolError) else error
            raise StoreError(f"{self.url} did not answer ({cause})") from error
        body = None
        with suppress(ValueError):
            body = answer.json()
        body = body if isinstance(body, dict) else {}
        if not answer.is_success:
            raise refusal(answer.status_code, str(body.get("error") or answer.text), answer.headers.get("Retry-After"))
        if not isinstance(body.get("data"), dict):
            raise StoreError(f"{self.url} answers, but not as this API does")
        return body["data"], body.get("warnings") or []

    def close(self) -> None:
        self._client.close()
