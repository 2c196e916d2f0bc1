"""What a question can refer to: the logs, the diagnosis, and the answers so far."""

from dataclasses import dataclass

from logwitness.analysis.query.kinds import Kinds
from logwitness.domain.report import Report


@dataclass(frozen=True)
class Thread:
    """For a first question there are no `earlier` answers."""

    kinds: Kinds
    earlier: tuple[Report, ...] = ()
