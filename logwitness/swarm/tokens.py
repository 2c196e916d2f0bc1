"""Signed, expiring, single-use tokens, each for one action on one target. The key never leaves the control plane."""

import hmac
import json
import secrets
import time
from collections.abc import Callable

from logwitness.domain.action import Plan

# The executor asks the system a few questions between the decision and the change.
LIFE_SECONDS = 120.0


class Tokens:
    """A token is good only in the process that issued it."""

    def __init__(self, now: Callable[[], float] = time.monotonic) -> None:
        self._key, self._now = secrets.token_bytes(32), now
        self._used: dict[str, float] = {}

    def issue(self, plan: Plan) -> str:
        claims = json.dumps([plan.id, plan.title, self._now() + LIFE_SECONDS, secrets.token_hex(8)])
        return f"{claims}.{self._sign(claims)}"

    def redeem(self, plan: Plan, token: str | None) -> str | None:
        """Use the token up, or return the objection."""
        claims, _, signature = (token or "").rpartition(".")
        if not hmac.compare_digest(signature.encode(), self._sign(claims).encode()):
            return "it has no token that the control plane signed"
        id, title, expires, nonce = json.loads(claims)
        if (id, title) != (plan.id, plan.title):
            return f"its token is for {title} ({id})"
        if (now := self._now()) > expires:
            return "its token has expired"
        if nonce in self._used:
            return "its token has already been used"
        self._used = {old: until for old, until in self._used.items() if until >= now} | {nonce: expires}
        return None

    def _sign(self, claims: str) -> str:
        return hmac.new(self._key, claims.encode(), "sha256").hexdigest()
