"""Waits for a busy server, in sight of the user and within the call's time."""

import math
import time
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import TypeVar

from logwitness.analysis.redaction import safe
from logwitness.execution.llm.notices import announce
from logwitness.execution.llm.runtime import ModelError

T = TypeVar("T")

# With no Retry-After the waits are 1, 2 and 4 s. A server that fails four times running is down, not busy.
MOST_TRIES = 4


class BusyError(ModelError):
    """The same call may work later. `headers` are the reply's, by lower-case name."""

    def __init__(self, said: str, headers: Mapping[str, str]) -> None:
        super().__init__(said)
        self.wait = _retry_after(headers)


def refusal(status: int, said: object, headers: Mapping[str, str]) -> ModelError:
    """The error for a failed HTTP call."""
    text = safe(f"status {status}: {said}", 200)
    passing = status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
    return BusyError(text, headers) if passing or status >= HTTPStatus.INTERNAL_SERVER_ERROR else ModelError(text)


def patiently(name: str, seconds: float, call: Callable[[float], T]) -> T:
    """The result of `call`, which is given the seconds that are left. Each wait is announced before it begins."""
    deadline, tries = time.monotonic() + seconds, 1
    while True:
        try:
            return call(max(deadline - time.monotonic(), 0.001))
        except BusyError as error:
            wait = 2.0 ** (tries - 1) if error.wait is None else error.wait
            if tries == MOST_TRIES:
                raise ModelError(f"{error}, on the last of {tries} tries") from error
            if wait >= (left := deadline - time.monotonic()):
                raise ModelError(f"{error}; a wait of {wait:g} s is over the {max(left, 0):.0f} s left") from error
            tries += 1
            announce(f"{name} answered {error}; waiting {wait:g} s before try {tries} of {MOST_TRIES}")
            time.sleep(wait)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    """The standard header holds seconds or a date; OpenAI and Azure add one in milliseconds."""
    given = headers.get("retry-after", "")
    readings: tuple[Callable[[], float], ...] = (
        lambda: float(headers.get("retry-after-ms", "")) / 1000,
        lambda: float(given),
        lambda: (parsedate_to_datetime(given) - datetime.now(UTC)).total_seconds(),
    )
    for read in readings:
        try:
            if math.isfinite(wait := read()):
                return round(max(wait, 0.0), 3)
        except (ValueError, TypeError, OverflowError):
            continue
    return None
