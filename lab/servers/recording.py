"""Plays one take on a stack: a healthy stretch, a calm one, the fault, and sometimes its end."""

import random
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field

from lab.servers.load import CLIENT_LOG
from lab.servers.model import Aside, Fault, LabError, Stack, matches
from lab.servers.remote import RunningStack, start
from logwitness.domain.report import Verdict

# Starting is the costly part: many starts at once would starve the takes that are running.
_STARTING = threading.Semaphore(3)


@dataclass(frozen=True)
class Take:
    name: str
    stack: Stack
    fault: Fault | None = None
    withheld: Sequence[str] = ()

    @property
    def verdict(self) -> Verdict:
        if not self.fault:
            return "no_anomaly"
        explained = (self.fault.cause or self.fault.trigger) and not self.withheld
        return "diagnosed" if explained else "insufficient_evidence"

    def keeps(self, log: str) -> bool:
        return not any(part in log for part in self.withheld)


@dataclass
class Recording:
    """Logs before they are labelled."""

    logs: dict[str, str] = field(default_factory=dict)
    # For each moment of the take, its time, and how many lines each log had by then.
    times: dict[str, float] = field(default_factory=dict)
    lengths: dict[str, dict[str, int]] = field(default_factory=dict)
    decoys: list[str] = field(default_factory=list)
    change: str = ""


def takes(stack: Stack) -> Iterator[Take]:
    for fault in stack.faults:
        yield Take(f"{stack.name}-{fault.name}", stack, fault)
        if fault.withhold:
            yield Take(f"{stack.name}-{fault.name}-withheld", stack, fault, fault.withhold)
    for number in range(1, stack.calm_takes + 1):
        yield Take(f"{stack.name}-calm-{number}", stack)


def record(take: Take) -> Recording:
    with ExitStack() as scope:
        with _STARTING:
            running = scope.enter_context(start(take.stack.name))
        return _Player(take, running).play()


class _Player:
    def __init__(self, take: Take, running: RunningStack) -> None:
        self._take, self._running = take, running
        self._recording = Recording()

    def play(self) -> Recording:
        decoy_time = random.choice(("early", "just before", "after"))
        self._note("up")
        self._wait(14, 20)
        self._note("calm")
        self._wait(3, 8)
        if decoy_time == "early":
            self._decoy()
        self._wait(3, 8)
        if random.random() < 0.45:
            self._change()
        self._wait(8, 20)
        if decoy_time == "just before":
            self._decoy()
            time.sleep(random.uniform(0.3, 2))
        self._break(with_decoy=decoy_time == "after")
        self._recording.logs = self._note("end")
        return self._recording

    def _break(self, with_decoy: bool) -> None:
        fault = self._take.fault
        if failed := [line for line in self._note("fault")[CLIENT_LOG].splitlines() if " ERROR " in line]:
            raise LabError(f"a request failed before the fault: {failed[0]}")
        if fault:
            self._running.inject(fault.name)
        self._wait(4, 8)
        if with_decoy:
            self._decoy()
        self._wait(11, 16)
        felt = not all(self._running.outcomes()) or not self._running.requests_succeed()
        if felt != bool(fault and fault.felt):
            raise LabError("requests failed, and should not have" if felt else "the client did not feel the fault")
        if fault and fault.recover and random.random() < 0.4:
            self._note("recovery")
            self._running.recover(fault.name)
            self._wait(6, 10)

    def _change(self) -> None:
        change = random.choice(self._take.stack.changes)
        self._note("change")
        self._running.perform(change.name)
        self._recording.change = change.name

    def _decoy(self) -> None:
        """Try decoys until one shows in a log that is kept: the fault may have silenced some."""
        decoys = [
            decoy
            for decoy in self._take.stack.decoys
            if (self._take.fault or not decoy.failure) and any(map(self._take.keeps, decoy.lines))
        ]
        self._note("decoy")
        for decoy in random.sample(decoys, len(decoys))[:3]:
            self._recording.decoys.append(decoy.name)
            with suppress(LabError):
                self._running.perform(decoy.name)
            time.sleep(0.5)
            if self._shows(decoy):
                return

    def _shows(self, decoy: Aside) -> bool:
        logs = self._running.logs()
        return any(matches(decoy.lines, log, text) for log, text in logs.items() if self._take.keeps(log))

    def _note(self, moment: str) -> dict[str, str]:
        logs = self._running.logs()
        self._recording.times[moment] = time.time()
        self._recording.lengths[moment] = {log: text.count("\n") for log, text in logs.items()}
        return logs

    def _wait(self, least: float, most: float) -> None:
        time.sleep(random.uniform(least, most) * self._take.stack.stretch)
