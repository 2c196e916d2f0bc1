"""What a model may conclude, and what the checks make of it."""

from dataclasses import dataclass
from typing import Literal

from logwitness.domain.draft import Draft
from logwitness.domain.report import Verdict


@dataclass(frozen=True)
class Claim:
    """A model's conclusion, unchecked. `answer` replies to a question other than "why"."""

    kind: Verdict | Literal["answer"]
    explanation: str
    cause: str = ""
    effects: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()
    # Why the line that the rules chose is not the cause.
    about_rules: str = ""
    missing: tuple[str, ...] = ()


@dataclass(frozen=True)
class Accepted:
    """The draft that stands now, and whatever was left out of the model's words, with the reason."""

    draft: Draft
    dropped: tuple[str, ...] = ()


class RejectedError(Exception):
    """A claim failed a check. The message tells the model, and the trace, which one."""
