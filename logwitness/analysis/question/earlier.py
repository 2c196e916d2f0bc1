"""What a follow-up comes after. This module is light: the query engine loads only for a question that needs it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from logwitness.domain.report import Answer, Report

if TYPE_CHECKING:
    from logwitness.analysis.query.kinds import Kinds


@dataclass(frozen=True)
class Earlier:
    """The diagnosis, and each answer since. A first question has neither."""

    kinds: "Kinds"
    report: Report | None = None
    answers: tuple[Answer, ...] = ()
