"""What an MCP client can come back to: each report by a handle, and the open logs of the latest investigations."""

import secrets
from dataclasses import dataclass
from threading import Lock

from logwitness.domain.report import Report
from logwitness.errors import InputError
from logwitness.investigation import Investigation

MOST_REPORTS, MOST_OPEN = 100, 3


@dataclass(frozen=True)
class Held:
    report: Report
    investigation: Investigation


class Handles:
    """In memory, for as long as the server runs."""

    def __init__(self) -> None:
        self._held: dict[str, Held] = {}
        self._open: list[Investigation] = []
        self._lock = Lock()

    def add(self, report: Report, investigation: Investigation) -> str:
        with self._lock:
            handle = secrets.token_hex(4)
            self._held = dict([*self._held.items(), (handle, Held(report, investigation))][-MOST_REPORTS:])
            self._open = [*(one for one in self._open if one is not investigation), investigation]
            if len(self._open) > MOST_OPEN:
                self._open.pop(0).close()
            return handle

    def __contains__(self, handle: str) -> bool:
        return handle in self._held

    def __getitem__(self, handle: str) -> Held:
        if (held := self._held.get(handle)) is None:
            raise InputError(f"there is no such handle: only the last {MOST_REPORTS} are kept; diagnose again")
        return held
