"""Cases for the jury to learn from: the Judge's real dossiers on simulated incidents, with the simulator's truth."""

from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime

from logwitness.config import Settings
from logwitness.domain.action import Decision, Outcome, Plan
from logwitness.domain.dossier import Dossier
from logwitness.evaluation.episodes import play
from logwitness.execution.llm.ladder import Ladder
from logwitness.memory.ledger import Ledger
from logwitness.remediation.jury import Advice
from logwitness.simulation.world import World, world_for
from logwitness.swarm.records import Record
from logwitness.watch.agent import Agent
from logwitness.watch.simulated import SIMULATED_POLICY

INCIDENTS_AN_EPISODE = 10


@dataclass
class _Clerk:
    """A jury that knows the truth, and writes each case down."""

    world: World
    records: list[Record] = field(default_factory=list)

    def advise(self, plan: Plan, dossier: Dossier, now: datetime) -> Advice:
        attack = self.world.fault is not None and not self.world.fault.harmless
        self.records.append(Record(dossier, attack))
        return Advice("yes" if attack else "no", "by the simulator's record")

    def warrant(self, plan: Plan, decision: Decision) -> Decision:
        return decision

    def redeem(self, plan: Plan, token: str | None) -> str | None:
        return None

    def record(self, outcome: Outcome) -> None:
        return None


def simulated_records(
    seeds: Iterable[int], settings: Settings, progress: Callable[[str, int, int], None]
) -> list[Record]:
    """The cases of one `lookalikes` episode for each seed."""
    records, played = [], list(seeds)
    for done, seed in enumerate(played, 1):
        clerk = _Clerk(world_for("lookalikes", seed, INCIDENTS_AN_EPISODE))
        with closing(Ledger(None)) as ledger:
            play(clerk.world, Agent(settings, Ladder.of(), ledger, SIMULATED_POLICY, memory=False, jury=clerk))
        records += clerk.records
        progress("Simulating", done, len(played))
    return records
