"""Finds out by trying whether a restart cures a fault. It knows the faulty server, and uses nothing of logwitness."""

import time
from dataclasses import dataclass
from typing import Literal

from lab.repairs.takes import STEADY, is_well, serving, strike
from lab.servers.model import Fault, Stack

# Requests that were under way at a restart may still fail.
_SETTLE = 3.0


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
            time.sleep(_SETTLE + STEADY)
            if is_well(running):
                return Truth("curable", server)
    return Truth("incurable")
