"""What every take of a trial shares: a stack that serves, a fault, and the client's verdict some time later."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from lab.servers.model import WORKSPACE, LabError
from lab.servers.remote import RunningStack, start

FOLDER = WORKSPACE / "repairs"
# The ranker was trained on neither.
UNTRAINED = ("forum", "telemetry")
# The time from the fault to the client's verdict.
DEADLINE = 45.0
# The stack has recovered if no request has failed for this long, and each kind succeeds when it is tried.
STEADY = 8.0
# Starting is the costly part: many starts at once would starve the takes that are running.
STARTING = threading.Semaphore(2)


@contextmanager
def serving(stack: str) -> Iterator[RunningStack]:
    with ExitStack() as scope:
        with STARTING:
            running = scope.enter_context(start(stack, trial=True))
        yield running


def strike(running: RunningStack, fault: str) -> float:
    """Inject the fault and wait until the deadline. Gives the time at which the injection began."""
    if running.failures():
        raise LabError("a request failed before the fault")
    began = time.time()
    running.inject(fault)
    time.sleep(max(0.0, began + DEADLINE - time.time()))
    return began


def is_well(running: RunningStack) -> bool:
    return all(failed < time.time() - STEADY for failed in running.failures()) and running.requests_succeed()
