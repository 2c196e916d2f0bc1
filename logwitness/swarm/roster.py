"""The agents' processes: starting them, knowing their health, and ending them."""

import secrets
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from logwitness.swarm.adapter import READER
from logwitness.swarm.agent import COORDINATOR, Orders
from logwitness.swarm.messages import AgentUpdate, Role
from logwitness.swarm.policies import Policy
from logwitness.swarm.wire import Opener, Sealer

DEFAULT_ROLES: tuple[Role, ...] = ("patroller", "patroller", "hunter", "hunter", "healer", "containment")
# An agent that has not answered for this long is hung. A busy machine may take far longer to start one.
SILENT_SECONDS, START_SECONDS = 5.0, 60.0
# One with an adapter has to load a language model first.
LOADING_SECONDS = 600.0

# The command line that runs the agent with a given id.
Command = Callable[[str], Sequence[str]]


def python_module(name: str) -> list[str]:
    """The command that runs a module of this package, without the working folder on its path."""
    root = str(Path(__file__).parents[2])
    return [sys.executable, "-P", "-c", f"import sys; sys.path.append({root!r}); from {name} import main; main()"]


@dataclass
class Member:
    """One agent as the coordinator knows it. Its role is the coordinator's word, and never the agent's own."""

    id: str
    role: Role
    process: "subprocess.Popen[bytes]"
    sealer: Sealer
    latest: AgentUpdate
    heard: float = field(default_factory=time.monotonic)
    strikes: int = 0
    has_adapter: bool = False

    def hear(self, update: AgentUpdate) -> None:
        """Take its snapshot. Once ready it stays so: falling back to starting would dodge the spot checks."""
        status = "MONITOR" if self.is_ready else update.status
        self.latest = update.model_copy(update={"id": self.id, "status": status, "pid": self.process.pid})
        self.heard = time.monotonic()

    @property
    def is_ready(self) -> bool:
        return self.latest.status == "MONITOR"

    @property
    def is_dead(self) -> bool:
        start = LOADING_SECONDS if self.has_adapter else START_SECONDS
        patience = start if self.latest.status == "NEW" else SILENT_SECONDS
        return self.process.poll() is not None or time.monotonic() - self.heard > patience


class Roster:
    """Each agent has a key of its own, which dies with it."""

    def __init__(
        self, folder: Path, policy: Policy, command: Command | None = None, adapter: Path | None = None
    ) -> None:
        self._folder, self._policy, self._adapter, self._started = folder, policy, adapter, 0
        self._command = command or (lambda _: python_module("logwitness.swarm.agent"))
        self.members: dict[str, Member] = {}
        self.opener = Opener({})
        self.broadcast_key = secrets.token_bytes(32)

    def create(self, role: Role) -> Member:
        self._started += 1
        id, key = f"{role}-{self._started}", secrets.token_bytes(32)
        orders = Orders(
            id=id,
            role=role,
            folder=str(self._folder),
            key=key.hex(),
            broadcast_key=self.broadcast_key.hex(),
            policy=self._policy,
            adapter=self._adapter if role == READER else None,
        )
        process = subprocess.Popen(self._command(id), stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
        assert process.stdin
        with process.stdin:
            process.stdin.write(f"{orders.model_dump_json()}\n".encode())
        self.opener.keys[id] = key
        first = AgentUpdate(id=id, role=role, status="NEW", pid=process.pid)
        self.members[id] = Member(id, role, process, Sealer(COORDINATOR, key), first, has_adapter=bool(orders.adapter))
        return self.members[id]

    def remove(self, id: str) -> None:
        member = self.members.pop(id)
        del self.opener.keys[id]
        member.process.kill()
        member.process.wait()

    def close(self) -> None:
        for id in list(self.members):
            self.remove(id)
