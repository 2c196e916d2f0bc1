"""One running stack, seen from inside its sandbox."""

from collections.abc import Iterable
from pathlib import Path

from lab.servers import processes, sandbox
from lab.servers.load import Load, attempt
from lab.servers.model import LabError, Service, Stack, Step


class Rig:
    def __init__(self, stack: Stack, client_logs: bool) -> None:
        self.stack = stack
        self._lay_out()
        self.run(stack.setup)
        for service in stack.services:
            processes.start(service)
            if not self._came_up(service, 400):
                raise LabError(f"{service.name} did not start")
            self.run(service.then)
        if not processes.wait_until(self.requests_succeed, 45):
            raise LabError(f"{stack.name} does not serve: {[attempt(request) for request in stack.requests]}")
        self._load = Load(stack, client_logs)

    def service(self, name: str) -> Service:
        for service in self.stack.services:
            if service.name == name:
                return service
        raise LabError(f"{self.stack.name} has no service {name!r}")

    def run(self, steps: Iterable[Step]) -> None:
        for step in steps:
            if callable(step):
                step(self)
            elif (done := processes.shell(step)).returncode:
                raise LabError(f"`{step}` failed: {done.stderr.strip()[-400:]}")

    def inject(self, fault: str) -> None:
        self.run(self.stack.fault(fault).inject)

    def recover(self, fault: str) -> None:
        self.run(self.stack.fault(fault).recover)

    def perform(self, aside: str) -> None:
        self.run(self.stack.aside(aside).steps)

    def restart(self, name: str) -> None:
        service = self.service(name)
        processes.stop(service)
        processes.start(service)
        self._came_up(service, 30)

    def requests_succeed(self) -> bool:
        return all(attempt(request)[0] for request in dict.fromkeys(self.stack.requests))

    def outcomes(self) -> list[bool]:
        return list(self._load.outcomes)

    def failures(self) -> list[float]:
        return list(self._load.failures)

    def _came_up(self, service: Service, seconds: float) -> bool:
        if not service.port:
            return True
        processes.wait_until(lambda: processes.listening(service.port) or not processes.family(service), seconds)
        return processes.listening(service.port)

    def _lay_out(self) -> None:
        for folder, size in self.stack.volumes.items():
            sandbox.mount_volume(folder, size)
        for path, text in self.stack.files.items():
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            Path(path).write_text(text)
        for name in self.stack.logs:
            log = Path("/var/log", name)
            log.parent.mkdir(parents=True, exist_ok=True)
            log.parent.chmod(0o777)
            log.touch()
            log.chmod(0o666)
