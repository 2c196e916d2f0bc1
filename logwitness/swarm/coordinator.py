"""Holds the ballots, and keeps the swarm whole: it replaces the dead, and has a rogue voted out."""

import asyncio
import secrets
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from random import SystemRandom

from logwitness.domain.dossier import Dossier
from logwitness.domain.evidence import Model
from logwitness.swarm.audit import AuditLog
from logwitness.swarm.bus import Bus
from logwitness.swarm.messages import (
    AgentUpdate,
    AnomalyAlert,
    Ballot,
    Case,
    Cast,
    ConsensusEvent,
    HealthCheck,
    Role,
    RoleChange,
    SwarmStatus,
    Topic,
)
from logwitness.swarm.policies import JURORS, Policy
from logwitness.swarm.quorum import Count
from logwitness.swarm.records import recorded, track_records
from logwitness.swarm.roster import DEFAULT_ROLES, Command, Member, Roster
from logwitness.swarm.wire import RefusedMessageError

VOTE_SECONDS, ADAPTER_VOTE_SECONDS = 2.0, 8.0
ROUND_SECONDS, STARTING_ROUND_SECONDS = 1.0, 0.05
SPOT_CHECK_ROUNDS = 5
STRIKES = 2
# This many containments in ten minutes raise the threat level. At the second number, someone may be steering
# the agent into shutting customers out, so every further one waits for a person.
RECENT_SECONDS, RAISED_FROM, EMERGENCY_FROM = 600.0, 4, 12
# A flood of bad messages must not fill the disk.
_MOST_REFUSALS_A_ROUND = 5


class Coordinator:
    """Run `run` as a task, and call `review` and `status` from the same loop."""

    def __init__(
        self,
        folder: Path,
        audit: AuditLog,
        policy: Policy,
        roles: Sequence[Role] = DEFAULT_ROLES,
        command: Command | None = None,
        adapter: Path | None = None,
    ) -> None:
        self._audit, self._policy, self._roles = audit, policy, roles
        self._track = track_records(recorded(audit))
        self.roster = Roster(folder, policy, command, adapter)
        self._bus = Bus(folder, self.roster)
        self._open: dict[str, Count] = {}
        self._spot_checks: deque[str] = deque(maxlen=100)
        self._contained: deque[float] = deque()
        self._raised = self._emergency = False
        self._refusals = 0

    def status(self) -> SwarmStatus:
        members = self.roster.members.values()
        return SwarmStatus(
            agents=tuple(member.latest.model_copy(update={"role": member.role}) for member in members),
            threat="raised" if self._raised else "normal",
            emergency=self._emergency,
            ready=bool(members) and all(member.is_ready for member in members),
            policy=self._policy.name,
        )

    async def run(self) -> None:
        """Until it is cancelled."""
        try:
            for role in self._roles:
                self.roster.create(role)
            await asyncio.gather(self._listen(), self._rounds())
        finally:
            self.roster.close()
            self._bus.close()

    async def review(self, case: Case) -> ConsensusEvent:
        """Put a containment to the vote."""
        while self._contained and not 0 <= case.time - self._contained[0] <= RECENT_SECONDS:
            self._contained.popleft()
        recent = len(self._contained)
        await self._set_threat(recent)
        ballot = Ballot(id=secrets.token_hex(8), topic="contain", subject=case.dossier.subject, dossier=case.dossier)
        result = await self._count(ballot)
        if self._emergency:
            note = f"the swarm is in emergency mode after {recent} containments in ten minutes"
            result = result.model_copy(update={"passed": False, "note": note})
        await self._publish(result, plan=case.plan, dossier=case.dossier.model_dump())
        self._contained.extend([case.time] * result.passed)
        return result

    async def _set_threat(self, recent: int) -> None:
        if recent >= RAISED_FROM and not self._raised:
            self._raised = await self._propose("raise_threat", "raised", recent, RAISED_FROM)
            reserve = [member for member in self.roster.members.values() if member.role == "idle"]
            if (
                self._raised
                and reserve
                and await self._propose("redistribute", "reserve to hunters", recent, RAISED_FROM)
            ):
                for member in reserve:
                    await self._reassign(member, "hunter")
        if recent >= EMERGENCY_FROM and not self._emergency:
            self._emergency = await self._propose("emergency", "on", recent, EMERGENCY_FROM)
        self._raised &= recent >= RAISED_FROM
        self._emergency &= recent >= EMERGENCY_FROM

    async def _propose(self, topic: Topic, subject: str, found: int, limit: int) -> bool:
        result = await self._count(
            Ballot(id=secrets.token_hex(8), topic=topic, subject=subject, count=found, limit=limit)
        )
        await self._publish(result, count=found, limit=limit)
        return result.passed

    async def _count(self, ballot: Ballot) -> ConsensusEvent:
        """An agent has no say in its own removal. No policy says how an adapter must vote, so it gets no spot check."""
        jurors = [m for m in self.roster.members.values() if m.role in JURORS and m.is_ready and m.id != ballot.subject]
        jurors = [member for member in jurors if not (member.has_adapter and ballot.id in self._spot_checks)]
        seconds = ADAPTER_VOTE_SECONDS if ballot.dossier and any(m.has_adapter for m in jurors) else VOTE_SECONDS
        self._open[ballot.id] = tally = Count(ballot, {member.id: member.role for member in jurors}, self._track)
        for member in jurors:
            await self._bus.tell(member, ballot)
        with suppress(TimeoutError):
            await asyncio.wait_for(tally.complete.wait(), seconds if jurors else 0)
        del self._open[ballot.id]
        return tally.result()

    async def _publish(self, result: ConsensusEvent, **facts: object) -> None:
        self._audit.append("ballot", result.model_dump(mode="json") | facts)
        await self._bus.announce(result)

    async def _listen(self) -> None:
        while True:
            try:
                await self._hear(*await self._bus.receive())
            except RefusedMessageError as error:
                self._refuse(str(error))

    async def _hear(self, member: Member, message: Model) -> None:
        if isinstance(message, AgentUpdate):
            joined = message.status == "MONITOR" and not member.is_ready
            member.hear(message)
            if joined:
                await self._bus.announce(member.latest)
        elif isinstance(message, AnomalyAlert) and member.role in ("patroller", "relay"):
            if message.ballot not in self._spot_checks:
                await self._bus.announce(message)
        elif isinstance(message, Cast):
            tally = self._open.get(message.ballot)
            if message.agent != member.id or (tally and not tally.add(message)):
                member.strikes += 1
                self._refuse(f"{member.id} voted twice, or in another's name")

    def _refuse(self, reason: str) -> None:
        self._refusals += 1
        if self._refusals <= _MOST_REFUSALS_A_ROUND:
            self._audit.append("refused", {"reason": reason})

    async def _rounds(self) -> None:
        full_rounds = 0
        for number in count():
            await self._bus.announce(HealthCheck(round=number))
            ready = self.status().ready
            await asyncio.sleep(ROUND_SECONDS if ready else STARTING_ROUND_SECONDS)
            self._refusals, full_rounds = 0, full_rounds + ready
            suspect = any(member.strikes for member in self.roster.members.values())
            if ready and (suspect or full_rounds % SPOT_CHECK_ROUNDS == 1):
                await self._spot_check()
            for member in list(self.roster.members.values()):
                if member.is_dead:
                    await self._replace(member, "it died or stopped answering")
                elif (
                    ready
                    and member.strikes >= STRIKES
                    and await self._propose("remove_agent", member.id, member.strikes, STRIKES)
                ):
                    await self._replace(member, "it was voted out")

    async def _spot_check(self) -> None:
        """Two made-up cases that look like any other. An agent that departs from its role's policy gets a strike."""
        random = SystemRandom()
        for guilty in random.sample((True, False), 2):
            subject, innocent = f"203.0.113.{random.randint(1, 254)}", not guilty
            dossier = Dossier(
                action="block_ip",
                subject=subject,
                confidence=0.6,
                in_baseline=innocent,
                payload=guilty,
                announced=innocent,
                healthy_work=0.9 * innocent,
                windows=random.randint(1, 4),
            )
            self._spot_checks.append(id := secrets.token_hex(8))
            for vote in (await self._count(Ballot(id=id, topic="contain", subject=subject, dossier=dossier))).votes:
                member = self.roster.members.get(vote.agent)
                if member and vote.reason != "expired" and vote.yes != self._policy.vote(member.role, dossier)[0]:
                    member.strikes += 1
                    self._audit.append("strike", {"agent": member.id, "reason": "it failed a spot check"})

    async def _replace(self, member: Member, why: str) -> None:
        """The reserve steps in at once, and a new agent takes its place."""
        self.roster.remove(member.id)
        reserve = next((m for m in self.roster.members.values() if m.role == "idle" and m.is_ready), None)
        # The reserve has no model loaded.
        if (
            reserve
            and not member.has_adapter
            and await self._propose("redistribute", f"{reserve.id} to {member.role}", 1, 1)
        ):
            await self._reassign(reserve, member.role)
            new = self.roster.create("idle")
        else:
            await asyncio.sleep(0 if member.is_ready else ROUND_SECONDS)  # One that cannot start must not spin.
            new = self.roster.create(member.role)
        self._audit.append("agent", {"agent": member.id, "status": "TERMINATED", "reason": why, "started": new.id})

    async def _reassign(self, member: Member, role: Role) -> None:
        member.role = role
        await self._bus.tell(member, change := RoleChange(agent=member.id, role=role))
        await self._bus.announce(change)
