"""The coordinator's end of ZeroMQ: a ROUTER for talk with single agents, and a PUB for what all should hear."""

from pathlib import Path

import zmq
import zmq.asyncio

from logwitness.domain.evidence import Model
from logwitness.swarm.agent import COORDINATOR
from logwitness.swarm.roster import Member, Roster
from logwitness.swarm.wire import Sealer

_LARGEST_MESSAGE = 1 << 16


class Bus:
    """The sockets are files in a folder that only its owner can enter."""

    def __init__(self, folder: Path, roster: Roster) -> None:
        self._roster, self._sealer = roster, Sealer(COORDINATOR, roster.broadcast_key)
        self._context = zmq.asyncio.Context()
        self._router, self._publisher = self._context.socket(zmq.ROUTER), self._context.socket(zmq.PUB)
        self._router.setsockopt(zmq.MAXMSGSIZE, _LARGEST_MESSAGE)
        self._router.bind(f"ipc://{folder}/router")
        self._publisher.bind(f"ipc://{folder}/fan-out")

    async def tell(self, member: Member, message: Model) -> None:
        await self._router.send_multipart([member.id.encode(), member.sealer.seal(message)])

    async def announce(self, message: Model) -> None:
        await self._publisher.send(self._sealer.seal(message))

    async def receive(self) -> tuple[Member, Model]:
        """The next message, and the member whose key sealed it. Raises `RefusedMessageError`."""
        frames = await self._router.recv_multipart()
        sender, message = self._roster.opener.open(frames[-1])
        return self._roster.members[sender], message

    def close(self) -> None:
        self._context.destroy(linger=0)
