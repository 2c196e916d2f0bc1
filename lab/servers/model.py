"""What a stack declares: its services, its load, and the things that can happen to it."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from lab.servers.rig import Rig
    from logwitness.domain.evidence import FaultClass

WORKSPACE = Path(__file__).parents[2] / ".rigs" / "servers"

# A shell command, or a function from `steps`.
Step = str | Callable[["Rig"], object]
# Makes one request and describes it, or raises if it failed.
Request = Callable[[], str]
# Regular expressions, each under a part of the path of the logs that it applies to; "" is every log.
Patterns = Mapping[str, str]


class LabError(Exception):
    """The lab cannot go on, or a recording is not fit to keep."""


@dataclass(frozen=True)
class Service:
    name: str
    command: str
    port: int = 0
    # The log that takes its standard output and error.
    output: str = ""
    user: str = "root"
    stop_signal: str = "TERM"
    supervised: bool = False
    # Run once, when it has first started.
    then: Sequence[Step] = ()
    # It is under supervisord only for a trial of repairs, and a fault that stops it still does so by a signal.
    adopted: bool = False


@dataclass(frozen=True)
class Fault:
    name: str
    service: str
    fault_class: FaultClass
    inject: Sequence[Step]
    # With neither `cause` nor `trigger`, nothing logs why it broke.
    cause: Patterns = field(default_factory=dict)
    trigger: Patterns = field(default_factory=dict)
    symptom: Patterns = field(default_factory=dict)
    recover: Sequence[Step] = ()
    # It is recorded once more without these logs, which hold all that shows the cause.
    withhold: Sequence[str] = ()
    complaints: Sequence[str] = ()
    # Whether ordinary requests fail. If not, its steps check that it took effect.
    felt: bool = True


@dataclass(frozen=True)
class Aside:
    """A decoy or a harmless change."""

    name: str
    steps: Sequence[Step]
    lines: Patterns
    # A real failure of something else, which an incident with nothing wrong must not have.
    failure: bool = False


@dataclass(frozen=True)
class Stack:
    name: str
    part: Literal["open", "locked"]
    packages: str
    hosts: Sequence[str]
    files: Mapping[str, str]
    services: Sequence[Service]
    # The program that writes each log, by its path under /var/log.
    logs: Mapping[str, str]
    requests: Sequence[Request]
    # Requests that keep the chronic noise coming. Their outcome is not counted.
    nuisances: Sequence[Request]
    noise: Patterns
    symptom: Patterns
    recovery: Patterns
    faults: Sequence[Fault]
    decoys: Sequence[Aside]
    changes: Sequence[Aside]
    # Names for each service's log, for when it is the one that is lacking.
    aliases: Mapping[str, str]
    subjects: Sequence[str]
    complaints: Sequence[str]
    setup: Sequence[Step] = ()
    # Folders that get a file system of their own, with its size.
    volumes: Mapping[str, str] = field(default_factory=dict)
    requests_per_second: float = 1.7
    # How many times longer than usual each stretch of a recording is.
    stretch: float = 1
    calm_takes: int = 4

    def fault(self, name: str) -> Fault:
        for fault in self.faults:
            if fault.name == name:
                return fault
        raise LabError(f"{self.name} has no fault {name!r}; it has {', '.join(f.name for f in self.faults)}")

    def aside(self, name: str) -> Aside:
        return next(aside for aside in (*self.decoys, *self.changes) if aside.name == name)


def matches(patterns: Patterns, log: str, text: str) -> bool:
    return any(part in log and re.search(pattern, text) for part, pattern in patterns.items())


def app(path: str) -> str:
    """The text of a file under `apps/`."""
    return (Path(__file__).parent / "apps" / path).read_text()
