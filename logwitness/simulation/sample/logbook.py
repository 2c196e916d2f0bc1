"""Collects the records of one host, each in its program's format, and saves them in time order."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from random import Random
from uuid import UUID

WINDOW = 40 * 60  # Seconds in a log set: room for a calm stretch, a fault and its timeouts, in a small download.
HOST = "ctl1"
PIDS = {"nova-api": 2214, "nova-conductor": 2231, "nova-compute": 2260, "neutron-server": 2187}


class Logbook:
    """Every `at` is in seconds after `start`."""

    def __init__(self, start: datetime, random: Random) -> None:
        self.start = start
        self.random = random
        self._files: defaultdict[str, list[tuple[float, str]]] = defaultdict(list)

    def uuid(self) -> str:
        return str(UUID(int=self.random.getrandbits(128), version=4))

    def request(self) -> str:
        return f"req-{self.uuid()}"

    def port(self) -> int:
        return self.random.randrange(32768, 61000)

    def every(self, period: float, first: float, until: float = WINDOW) -> Iterator[float]:
        """The times of a periodic task, each up to a second late."""
        while first + 1 < until:
            yield first + self.random.random()
            first += period

    def time(self, at: float) -> datetime:
        return self.start + timedelta(seconds=at)

    def syslog(self, at: float, program: str, message: str, file: str = "syslog") -> None:
        self._add(file, at, f"{self.time(at).isoformat(timespec='microseconds')} {HOST} {program}: {message}")

    def kernel(self, at: float, message: str) -> None:
        self.syslog(at, "kernel", f"[{at + 2:12.6f}] {message}")

    def oslo(
        self, at: float, service: str, level: str, logger: str, message: str, request: str = "", traceback: str = ""
    ) -> None:
        prefix = f"{self._milliseconds(at)} {PIDS[service]} {level} {logger}"
        context = f"[None {request} - - - - - -]" if request else "[-]"
        lines = [f"{prefix} {context} {message}", *(f"{prefix} {line}" for line in traceback.splitlines())]
        self._add(f"{service}.log", at, "\n".join(lines))

    def rabbitmq(self, at: float, level: str, process: int, message: str) -> None:
        stamp = self.time(at).isoformat(" ", "microseconds")
        self._add("rabbitmq.log", at, f"{stamp} [{level}] <0.{process}.0> {message}")

    def mariadb(self, at: float, thread: int, level: str, message: str) -> None:
        time = self.time(at)
        self._add("mariadb.log", at, f"{time:%Y-%m-%d} {time.hour:2}:{time:%M:%S} {thread} [{level}] {message}")

    def cloud_init(self, at: float, file: str, module: str, level: str, message: str) -> None:
        self._add(file, at, f"{self._milliseconds(at).replace('.', ',')} - {module}[{level}]: {message}")

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, records in self._files.items():
            text = "".join(f"{record}\n" for _, record in sorted(records, key=lambda record: record[0]))
            (folder / name).write_text(text, encoding="utf-8", newline="\n")

    def _milliseconds(self, at: float) -> str:
        return f"{self.time(at):%Y-%m-%d %H:%M:%S.%f}"[:-3]

    def _add(self, file: str, at: float, record: str) -> None:
        if at < WINDOW:
            self._files[file].append((at, record))
