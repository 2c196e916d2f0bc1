"""One agent meets one fault, or a stack on which only harmless things happen."""

import re
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lab.repairs.agents import Transcript, on_duty
from lab.repairs.takes import STEADY, is_well, serving, strike
from lab.servers.model import Fault, LabError, Stack
from lab.servers.processes import wait_until

_BETWEEN_ASIDES = 20.0
# Long enough for `watch` to finish checking an action that it took just before the deadline.
_CHECK_SECONDS = 45.0
_ACTION = r"^  (?:Done|Outcome) .*(?:have supervisord|supervisord could not) (?:re)?start ([\w.-]+)"


@dataclass(frozen=True)
class Result:
    """Times are in seconds from the start of the injection."""

    alerts: list[float]
    restarted: list[str]
    recovered: bool
    last_failure: float | None
    said_repaired: bool
    transcript: list[str]


def meet_fault(agent: str, stack: Stack, fault: Fault, healthy: Path) -> Result:
    with serving(stack.name) as running, on_duty(agent, running, healthy) as transcript:
        time.sleep(2 * STEADY)
        began = strike(running, fault.name)
        recovered, failures = is_well(running), running.failures()
        if agent == "watch":
            wait_until(lambda: len(transcript.times("^  Outcome")) >= len(_restarted(transcript)), _CHECK_SECONDS)
            time.sleep(0.5)
        return _result(transcript, began, recovered, failures)


def meet_asides(agent: str, stack: Stack, healthy: Path) -> Result:
    """Every decoy and harmless change in turn. Any restart here is one of a healthy server."""
    with serving(stack.name) as running, on_duty(agent, running, healthy) as transcript:
        began = time.time()
        for aside in (*stack.decoys, *stack.changes):
            with suppress(LabError):  # The agent may have its server down just then.
                running.perform(aside.name)
            time.sleep(_BETWEEN_ASIDES)
        return _result(transcript, began, is_well(running), running.failures())


def _restarted(transcript: Transcript) -> list[str]:
    """Also those that supervisord was asked to start and could not."""
    return [found[1] for _, line in transcript.lines if (found := re.search(_ACTION, line))]


def _result(transcript: Transcript, began: float, recovered: bool, failures: list[float]) -> Result:
    return Result(
        alerts=[round(when - began, 1) for when in transcript.alerts()],
        restarted=_restarted(transcript),
        recovered=recovered,
        last_failure=round(max(failures) - began, 1) if failures else None,
        said_repaired=bool(transcript.times("the repair worked")),
        transcript=transcript.text(began),
    )
