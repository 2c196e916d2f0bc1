"""Finds out by trying whether a restart cures a fault. It knows the faulty server, and uses nothing of logwitness."""

import time
from dataclasses import dataclass
from typing import Literal

from lab.repairs.takes import STEADY, is_well, serving, strike
from lab.servers.model import Fault, Stack
from lab.servers.processes import wait_until
from lab.servers.remote import RunningStack

# A server may take a while to answer after its restart.
_PATIENCE = 20.0
# A cure must last: a server with a full disk, say, works until it next writes.
_HOLD = 25.0


@dataclass(frozen=True)
class Truth:
    """A `passing` fault is over by the deadline with no help. `cure` is the server whose restart ended it."""

    kind: Literal["curable", "incurable", "passing", "unfelt"]
    cure: str = ""


def establish(stack: Stack, fault: Fault) -> Truth:
    """Leave the fault alone until the deadline; then restart the faulty server, and each of the others."""
    servers = [service.name for service in stack.services if service.supervised]
    with serving(stack.name) as running:
        time.sleep(STEADY)
        strike(running, fault.name)
        if is_well(running):
            return Truth("passing" if running.failures() else "unfelt")
        for server in sorted(servers, key=lambda name: name != fault.service):
            running.restart(server)
            time.sleep(STEADY)
            if wait_until(lambda: is_well(running), _PATIENCE if server == fault.service else STEADY) and _holds(
                running
            ):
                return Truth("curable", server)
    return Truth("incurable")


def _holds(running: RunningStack) -> bool:
    failures = running.failures()
    time.sleep(_HOLD)
    return running.failures() == failures
