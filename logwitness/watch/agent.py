"""Who diagnoses and who plans. A real watch, a simulated one and an evaluation all build theirs here."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from logwitness.config import Settings
from logwitness.domain.action import Change, Plan
from logwitness.domain.request import Request
from logwitness.execution.llm.ladder import Ladder
from logwitness.memory.ledger import Ledger
from logwitness.memory.recall import Recall
from logwitness.remediation.alone import Alone
from logwitness.remediation.executor import Executor
from logwitness.remediation.jury import Jury
from logwitness.remediation.policy import Policy
from logwitness.remediation.repairs import Repairs


@dataclass(frozen=True)
class Agent:
    """`request` says how to read and who may answer, as for a question. `ask` puts a plan to a person."""

    settings: Settings
    ladder: Ladder
    ledger: Ledger
    policy: Policy
    request: Request = field(default_factory=Request)
    memory: bool = True
    planning: bool = True
    ask: Callable[[Plan, Change], bool] | None = None
    jury: Jury | None = None

    def repairs(self, executor: Executor, now: Callable[[], datetime]) -> Repairs:
        """The control plane for one system, on its clock."""
        recall = Recall(self.ledger, self.settings) if self.memory else None
        jury = self.jury or Alone()
        return Repairs(executor, self.ledger, self.policy, recall, self.ladder, self.planning, now, self.ask, jury)
