"""What a run needs in order to act. A question is given none of it, so it cannot."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from logwitness.domain.action import Incident
from logwitness.domain.report import Report

if TYPE_CHECKING:
    from logwitness.remediation.repairs import Repairs


class Activity(NamedTuple):
    """A service's routine lines since an action settled, and how many a healthy one would have logged."""

    seen: int
    expected: float


@dataclass(frozen=True)
class Observation:
    """The logs after an action, up to one poll."""

    # Whether they have been watched for long enough to call it a success.
    complete: bool
    settled_after: float
    # The alarming shapes of this poll that healthy logs do not have as often, each with its service.
    unusual: frozenset[tuple[str, str]]
    # The services in which a trigger of the alert fired again.
    lingering: tuple[str, ...]
    activity: Mapping[str, Activity]
    # The programs that a supervisor has running.
    running: frozenset[str] = frozenset()


@dataclass
class Controls:
    """One alert's way to the system and back. `incident` is kept from one attempt to the next."""

    repairs: "Repairs"
    aftermath: Callable[[], Iterator[Observation]]
    on_plan: Callable[[Report], None]
    incident: Incident | None = None
