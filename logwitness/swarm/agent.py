"""One agent, in a process of its own. It can read ballots and vote, and has no way to any system."""

import asyncio
import os
import signal
import sys
import time
from collections import deque
from pathlib import Path

import zmq
import zmq.asyncio

from logwitness.domain.evidence import Model
from logwitness.swarm.adapter import Adapter
from logwitness.swarm.messages import (
    AgentUpdate,
    AnomalyAlert,
    Ballot,
    Cast,
    ConsensusEvent,
    HealthCheck,
    Life,
    Role,
    RoleChange,
)
from logwitness.swarm.policies import JURORS, Policy, hunter_confidence
from logwitness.swarm.wire import Opener, RefusedMessageError, Sealer

COORDINATOR = "coordinator"
TICK_SECONDS = 0.5
_REMEMBERED_ALERTS = 200


class Orders(Model):
    """What an agent is started with. It comes on stdin, so that no key shows in the list of processes."""

    id: str
    role: Role
    folder: str
    key: str
    broadcast_key: str
    policy: Policy
    adapter: Path | None = None


class Agent:
    """Messages from both sockets go into one inbox, and are handled one at a time."""

    def __init__(self, orders: Orders) -> None:
        self.id, self.role, self._orders = orders.id, orders.role, orders
        self.status: Life = "NEW"
        self.inbox: asyncio.Queue[Model] = asyncio.Queue()
        self._began, self._parent = time.monotonic(), os.getppid()
        self._score, self._last_action = 0.0, ""
        self._alerts: deque[AnomalyAlert] = deque(maxlen=_REMEMBERED_ALERTS)
        self._sealer = Sealer(orders.id, bytes.fromhex(orders.key))
        self._context = zmq.asyncio.Context()
        self._dealer, self._subscriber = self._context.socket(zmq.DEALER), self._context.socket(zmq.SUB)
        self._listeners: list[asyncio.Task[None]] = []
        self._adapter = Adapter(orders.adapter) if orders.adapter else None
        self._thinking: set[asyncio.Task[None]] = set()

    def snapshot(self) -> AgentUpdate:
        return AgentUpdate(
            id=self.id,
            role=self.role,
            status=self.status,
            uptime=round(time.monotonic() - self._began, 1),
            anomaly_score=round(self._score, 2),
            last_action=self._last_action,
            pid=os.getpid(),
        )

    async def start(self) -> None:
        """Connect. The first health check ends PROFILING, and the first that follows a reply to one ends BASELINE."""
        self._dealer.setsockopt(zmq.IDENTITY, self.id.encode())
        self._dealer.connect(f"ipc://{self._orders.folder}/router")
        self._subscriber.subscribe(b"")
        self._subscriber.connect(f"ipc://{self._orders.folder}/fan-out")
        keys = {self._dealer: self._orders.key, self._subscriber: self._orders.broadcast_key}
        self._listeners = [asyncio.create_task(self._listen(socket, key)) for socket, key in keys.items()]
        self.status = "PROFILING"

    async def stop(self) -> None:
        self.status = "TERMINATED"
        for listener in self._listeners:
            listener.cancel()
        self._context.destroy(linger=0)

    async def tick(self) -> None:
        """Handle the next message, or wait a moment for one."""
        try:
            message = await asyncio.wait_for(self.inbox.get(), TICK_SECONDS)
        except TimeoutError:
            self._score *= 0.98
            return
        if isinstance(message, Ballot) and self.role in JURORS and self.status != "CONTAINED":
            # A model takes its time, and the agent must go on answering health checks meanwhile.
            self._thinking.add(task := asyncio.create_task(self._vote(message)))
            task.add_done_callback(self._thinking.discard)
        elif isinstance(message, HealthCheck):
            steps: dict[Life, Life] = {"PROFILING": "BASELINE", "BASELINE": "MONITOR"}
            self.status = steps.get(self.status, self.status)
            await self.send(self.snapshot())
        elif isinstance(message, AnomalyAlert) and all(alert.ballot != message.ballot for alert in self._alerts):
            self._alerts.append(message)
        elif isinstance(message, RoleChange) and message.agent == self.id:
            self.role, self._last_action = message.role, f"became a {message.role}"
        elif isinstance(message, AgentUpdate) and self.role == "relay":
            # Someone has joined, and has missed every alert so far.
            for alert in list(self._alerts):
                await self.send(alert)
            self._last_action = f"forwarded {len(self._alerts)} alerts to {message.id}"
        elif isinstance(message, ConsensusEvent) and message.passed and message.subject == self.id:
            self.status = "CONTAINED"

    async def run(self) -> None:
        """Until the coordinator ends it, or is itself gone."""
        await self.start()
        while os.getppid() == self._parent:
            await self.tick()
        await self.stop()

    def decide(self, ballot: Ballot) -> tuple[bool, str]:
        """Its vote, and the reason."""
        if (dossier := ballot.dossier) is None:
            return ballot.count >= ballot.limit, f"{ballot.count}, against a limit of {ballot.limit}"
        if self._adapter:
            return self._adapter.vote(dossier)
        if self.role == "hunter":
            # Each time that patrollers raised this subject before is one more window of its history.
            raised = sum(alert.subject == ballot.subject and alert.ballot != ballot.id for alert in self._alerts)
            dossier = dossier.model_copy(update={"windows": dossier.windows + raised})
        return self._orders.policy.vote(self.role, dossier)

    async def send(self, message: Model) -> None:
        await self._dealer.send(self._sealer.seal(message))

    async def _vote(self, ballot: Ballot) -> None:
        yes, reason = await asyncio.to_thread(self.decide, ballot) if self._adapter else self.decide(ballot)
        await self.send(Cast(ballot=ballot.id, agent=self.id, yes=yes, reason=reason))
        self._last_action = f"voted {'yes' if yes else 'no'} on {ballot.topic} {ballot.subject}"
        if ballot.dossier:
            self._score = hunter_confidence(ballot.dossier)[0] if self.role == "hunter" else float(yes)
            if self.role == "patroller" and yes:
                await self.send(AnomalyAlert(subject=ballot.subject, ballot=ballot.id, score=self._score))

    async def _listen(self, socket: zmq.asyncio.Socket, key: str) -> None:
        opener = Opener({COORDINATOR: bytes.fromhex(key)})
        while True:
            try:
                self.inbox.put_nowait(opener.open(await socket.recv())[1])
            except RefusedMessageError:
                continue


def main(kind: type[Agent] = Agent) -> None:
    """Run an agent on the orders that stdin brings."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for `watch`, which then ends the swarm in order.
    asyncio.run(kind(Orders.model_validate_json(sys.stdin.readline())).run())


if __name__ == "__main__":
    main()
