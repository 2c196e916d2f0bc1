"""Where a run stands on its ladder of models. This module is light: the agent loads only when there is a model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from logwitness.domain.draft import Draft
from logwitness.domain.report import Route, Step

if TYPE_CHECKING:
    from logwitness.execution.llm.runtime import Runtime
    from logwitness.nodes.agent.inquiry import Inquiry


@dataclass
class Investigation:
    """The rules' draft, which every claim is held against, and each tier's inquiry so far."""

    rules: Draft
    waiting: Sequence[Runtime]
    current: Inquiry | None = None
    ended: list[Inquiry] = field(default_factory=list)

    @property
    def needs(self) -> Literal["diagnose", "tools", "verify"]:
        """The node that has work to do next."""
        if self.current is None:
            return "diagnose" if self.waiting else "verify"
        if self.current.call:
            return "tools"
        return "verify" if self.current.claim else "diagnose"

    def leave_open(self, node: str, why: str) -> Step:
        """End this tier's inquiry with the question unsettled, and say what happens next."""
        name = self.end().model.name
        then = f"asking {self.waiting[0].name}" if self.waiting else "the answer from the evidence stands"
        return Step(node=node, kind="fallback", detail=f"{name} left the question open ({why}); {then}")

    def end(self) -> Inquiry:
        """End this tier's inquiry."""
        assert self.current is not None
        self.ended.append(self.current)
        self.current = None
        return self.ended[-1]

    def spent(self, route: Route) -> Route:
        """The route, with the tiers that were asked and the tokens that they used."""
        cost = {
            "tier": ",".join(inquiry.model.name for inquiry in self.ended),
            "prompt_tokens": sum(inquiry.prompt_tokens for inquiry in self.ended),
            "completion_tokens": sum(inquiry.completion_tokens for inquiry in self.ended),
        }
        return route.model_copy(update=cost)
