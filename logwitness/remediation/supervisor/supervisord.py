"""The executor for supervisord. It also says how each program is."""

import os
import signal
import socket
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from datetime import UTC, datetime

from logwitness.analysis.decide.programs import programs_of
from logwitness.analysis.phrases import listed
from logwitness.domain.action import Action, Change
from logwitness.domain.program import Condition, Program
from logwitness.remediation.executor import ExecutionError, RefusedError
from logwitness.remediation.host import Host
from logwitness.remediation.policy import Network
from logwitness.remediation.supervisor import processes
from logwitness.remediation.supervisor.connection import ACTION_SECONDS, Connection
from logwitness.sources.catalogue import load_catalogue
from logwitness.sources.inputs.names import service_of

# A program that ends with an error sooner than this never got going, though it outlived its `startsecs`.
SHORTEST_RUN_SECONDS = 10
# A running program's open files are listed once in this time, since there may be thousands.
_LISTING_SECONDS = 10
_REFUSALS: dict[Condition, str] = {
    "starting": "is already being started",
    "finished": "has finished, or was never started",
    "stopped": "was stopped on purpose",
    "failing": "ends as soon as it is started, so one more start would not help",
}


@dataclass(frozen=True)
class _Process:
    """As `getAllProcessInfo` gives it. Times are seconds since the epoch."""

    name: str
    group: str
    statename: str
    pid: int
    start: int
    stop: int
    now: int
    exitstatus: int
    spawnerr: str
    stdout_logfile: str
    stderr_logfile: str

    @property
    def address(self) -> str:
        return f"{self.group}:{self.name}"


class Supervisord:
    """It restarts programs. A block or an isolation is the host's matter, and is handed on."""

    def __init__(self, place: str = "", keep: Sequence[Network] = ()) -> None:
        self._connection, self._host = Connection(place), Host(keep)
        self.scope = f"supervisor:{self._connection.path}@{socket.gethostname()}"
        # What each program held when it last ran, and when that was looked at: a dead one holds nothing.
        self._held: dict[str, tuple[processes.Holdings, int]] = {}

    def programs(self) -> list[Program]:
        """Every program, as it is now. Raises `ExecutionError`."""
        supervisor = self._connection.call("getPID")
        return [self._describe(one, processes.family(one.pid, supervisor)) for one in self._processes()]

    def prepare(self, action: Action, target: str) -> Change:
        if action == "reroute_traffic":
            raise RefusedError("supervisord routes no traffic")
        if action != "restart_service":
            return self._host.prepare(action, target)
        found = programs_of(target, self.programs(), load_catalogue())
        if not found:
            raise RefusedError(f"no program of supervisord is called {target}, runs it or writes its log")
        if len(found) > 1:
            raise RefusedError(f"{target} may be any of {listed([f'{one.group}:{one.name}' for one in found])}")
        (program,) = found
        if refusal := _REFUSALS.get(program.condition):
            raise RefusedError(f"{program.name} {refusal}")
        return Change(
            action=action,
            target=target,
            summary=f"have supervisord {'start' if program.condition == 'exited' else 'restart'} {program.name}",
            data={"program": f"{program.group}:{program.name}"},
            touches=(program.name, program.group, *sorted(program.commands)),
        )

    def apply(self, change: Change) -> None:
        if change.action != "restart_service":
            self._host.apply(change)
            return
        address = change.data["program"]
        try:
            for one in self._processes():
                if one.address == address and one.pid:
                    self._wake(one)
                    self._connection.call("stopProcess", address, seconds=ACTION_SECONDS)
            self._connection.call("startProcess", address, seconds=ACTION_SECONDS)
        except ExecutionError as error:
            raise ExecutionError(f"supervisord could not restart {address.partition(':')[2]}: {error}") from error

    def undo(self, change: Change) -> str:
        return self._host.undo(change)

    def _processes(self) -> list[_Process]:
        answer = self._connection.call("getAllProcessInfo")
        return [_Process(*(one[field.name] for field in fields(_Process))) for one in answer]

    def _wake(self, process: _Process) -> None:
        """A suspended process cannot act on its stop signal, and its workers would be left holding the port."""
        members = processes.family(process.pid, self._connection.call("getPID"))
        for pid in members if processes.is_suspended(members) else ():
            try:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGCONT)
            except PermissionError as error:
                raise ExecutionError(f"{process.name} is suspended, and only its user or root may wake it") from error

    def _describe(self, process: _Process, members: list[int]) -> Program:
        held, seen = self._held.get(process.address, (processes.Holdings(), 0))
        is_young = process.now - process.start <= SHORTEST_RUN_SECONDS
        if members and (is_young or process.now - seen >= _LISTING_SECONDS):
            held = processes.holdings(members, held)
            self._held[process.address] = held, process.now
        outputs = (service_of(path) for path in (process.stdout_logfile, process.stderr_logfile) if path)
        condition, detail = _condition(process, members, held.listens)
        ended = process.stop if not process.pid and process.stop >= process.start else 0
        since = process.start if condition == "running" else ended or process.now
        return Program(
            process.name,
            condition,
            detail,
            datetime.fromtimestamp(since, UTC),
            process.group,
            held.logs.union(outputs),
            held.commands,
        )


def _condition(process: _Process, members: list[int], is_server: bool) -> tuple[Condition, str]:
    state, status = process.statename, process.exitstatus
    if state == "RUNNING" and processes.is_suspended(members):
        return "suspended", "is suspended: a signal has stopped its processes, so it answers nobody"
    if state == "RUNNING" and (limit := processes.exhausted_limit(members)):
        return "out_of_files", f"has too many open files: it has reached its limit of {limit}"
    if state == "RUNNING":
        return "running", "is running"
    if state in ("BACKOFF", "FATAL"):
        return "failing", f"cannot be started by supervisord: {process.spawnerr}"
    if state == "EXITED" and process.spawnerr and status > 0 and process.stop - process.start < SHORTEST_RUN_SECONDS:
        return "failing", f"cannot be started by supervisord: it exits at once with status {status}"
    if state == "EXITED" and (process.spawnerr or is_server):
        how = "die of a signal" if status < 0 else f"exit with status {status}"
        return "exited", f"is not running: supervisord saw it {how}"
    if state in ("STOPPING", "STOPPED") and is_server:
        return "stopped", "is not running: supervisord was told to stop it"
    return ("starting", "is starting") if state == "STARTING" else ("finished", "has finished")
