"""Builds the agent that `watch` and `evaluate` run, from the flags that they share."""

from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from logwitness.app import check_request
from logwitness.config import Settings
from logwitness.domain.request import Request
from logwitness.execution.llm.ladder import Ladder
from logwitness.memory.ledger import Ledger
from logwitness.remediation.policy import Policy
from logwitness.watch.agent import Agent


@dataclass(frozen=True)
class Brain:
    """Who diagnoses, plans and reviews."""

    request: Request
    memory: bool = True
    planning: bool = True
    swarm: bool = False

    def open(self, settings: Settings, ledger: Ledger, policy: Policy, audit_home: Path, resources: ExitStack) -> Agent:
        """What has to be closed afterwards goes on `resources`. A swarm keeps its audit log in `audit_home`."""
        check_request(self.request)
        ladder = resources.enter_context(closing(Ladder(self.request.llm, settings)))
        ladder.check()
        jury = None
        if self.swarm:
            from logwitness.swarm.jury import convene

            jury = resources.enter_context(convene(settings, audit_home))
        return Agent(settings, ladder, ledger, policy, self.request, self.memory, self.planning, jury=jury)
