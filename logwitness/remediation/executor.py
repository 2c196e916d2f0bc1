"""What every system that can be repaired offers."""

from typing import Protocol

from logwitness.domain.action import Action, Change
from logwitness.errors import LogwitnessError


class RefusedError(LogwitnessError):
    """The action makes no sense here, or is not safe. Nothing was changed."""


class ExecutionError(LogwitnessError):
    """The system denied a request, or did not answer. It is never retried."""


class Executor(Protocol):
    """Makes and reverts changes on one system. It is handed only what has passed the safety schema."""

    @property
    def scope(self) -> str:
        """Names the system. Limits, lessons and undo apply within one scope and never across two."""

    def prepare(self, action: Action, target: str) -> Change:
        """Work out the change without making it. Raises `RefusedError` or `ExecutionError`."""

    def apply(self, change: Change) -> None:
        """Make the change. Raises `ExecutionError`."""

    def undo(self, change: Change) -> str:
        """Revert a change that may or may not have been made, and say what was done. Raises either error."""
