"""What a model may conclude, and what the checks make of it."""

from dataclasses import dataclass
from typing import Literal

from logwitness.domain.draft import Draft
from logwitness.domain.report import Verdict

# docs/llm.md says what each of these holds a claim to.
Check = Literal["exists", "shown", "line", "order", "healthy", "coverage", "outcome", "names", "count", "form", "quote"]


@dataclass(frozen=True)
class Claim:
    """A model's conclusion, unchecked. `answer` replies to a question other than "why"."""

    kind: Verdict | Literal["answer"]
    explanation: str = ""
    cause: str = ""
    effects: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()


@dataclass(frozen=True)
class Accepted:
    """The draft that stands now, and whatever was left out of the model's words, with the reason."""

    draft: Draft
    # Whether the model decided, gave the ranker's answer, or gave another that it is not trusted with.
    outcome: Literal["decides", "agrees", "dissents"]
    dropped: tuple[str, ...] = ()


class RejectedError(Exception):
    """A claim failed a check. The message tells the model, and the trace, which check, which item and why."""

    def __init__(self, check: Check, reason: str) -> None:
        super().__init__(f"[{check}] {reason}")
