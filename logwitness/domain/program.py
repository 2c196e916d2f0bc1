"""A supervised program, as its supervisor and the kernel describe it. A dead or frozen program logs nothing itself."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

Condition = Literal[
    "running",
    "starting",
    "finished",  # A job ended as it should, or was stopped. Nobody was connecting to it.
    "stopped",  # Somebody told the supervisor to stop a server.
    "exited",  # It ended, and nobody had told the supervisor to stop it.
    "failing",  # It ends as soon as it is started.
    "suspended",  # It holds its ports, and gets no processor time.
    "out_of_files",
]


@dataclass(frozen=True)
class Program:
    """`detail` says the condition in words that follow the name, and `since` is when that began."""

    name: str
    condition: Condition
    detail: str
    since: datetime
    group: str = ""
    # The services that its log files are named for, and the names of what it runs.
    logs: frozenset[str] = frozenset()
    commands: frozenset[str] = frozenset()

    @property
    def is_unwell(self) -> bool:
        return self.condition not in ("running", "starting", "finished")

    @property
    def path(self) -> str:
        """Where a report cites its condition from."""
        return f"supervisor:{self.name}"
