"""Who may talk to the server, and how much they may send."""

import hmac
from ipaddress import ip_address

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# These hold nothing of the user's, and a browser must fetch them before it can ask for the token.
_PUBLIC = ("/", "/app.js", "/app.css", "/health")
LARGEST_JSON = 1 << 20
# Alertmanager sends a group of alerts whole, and never again if it is refused as too large.
LARGEST_GROUP = 32 << 20
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Frame-Options": "DENY",
}


def is_loopback(host: str) -> bool:
    """Whether a name or address can only mean this machine."""
    try:
        return host.lower() == "localhost" or ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


class Guard:
    """Without a token, a request must name a loopback host, which a page that rebinds its DNS name cannot."""

    def __init__(self, app: ASGIApp, token: str | None, largest_upload: int) -> None:
        self._app, self._token, self._largest_upload = app, token, largest_upload

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, received = Headers(scope=scope), 0
        limit = LARGEST_GROUP if scope["path"] == "/api/alertmanager" else LARGEST_JSON
        limit = self._largest_upload if scope["path"].endswith("/uploads") else limit
        too_large = 413, f"the request is over the limit of {limit / 2**20:g} MiB"

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > limit:
                raise HTTPException(*too_large)
            return message

        async def hardened(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        length = headers.get("content-length", "")
        refusal = self._refusal(scope, headers) or (too_large if length.isdecimal() and int(length) > limit else None)
        if refusal:
            asks = {"WWW-Authenticate": "Bearer"} if refusal[0] == 401 else None
            return await JSONResponse({"detail": refusal[1]}, refusal[0], asks)(scope, receive, hardened)
        return await self._app(scope, counted, hardened)

    def _refusal(self, scope: Scope, headers: Headers) -> tuple[int, str] | None:
        host, origin = headers.get("host", ""), headers.get("origin")
        name = host if host.endswith("]") else host.rpartition(":")[0] or host
        if self._token is None and not is_loopback(name):
            return 403, "without LOGWITNESS_TOKEN, the server answers only to localhost"
        if scope["path"] in _PUBLIC and scope["method"] in ("GET", "HEAD"):
            return None
        foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if foreign or (origin is not None and origin.partition("://")[2] != host):
            return 403, "another site's page may not use this server"
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if self._token and not (
            scheme.lower() == "bearer" and hmac.compare_digest(given.encode(), self._token.encode())
        ):
            return 401, "send the token, as Authorization: Bearer TOKEN"
        return None
