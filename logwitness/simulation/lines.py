"""A simulated line: what the agent may read of it, and the truth about it, which the agent never sees."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from random import Random
from string import Template
from typing import Literal

LineClass = Literal["normal", "warning", "error", "critical", "security"]

LOGS = "logs.jsonl"
METRICS = "metrics.jsonl"

REGULARS = tuple(f"198.51.100.{n}" for n in range(2, 61))

_USERS = ("admin", "test", "oracle", "ubuntu", "git", "postgres", "deploy", "guest")
_BLANKS: dict[str, Callable[[Random], object]] = {
    "client": lambda random: random.choice(REGULARS),
    "anyone": lambda random: f"192.0.2.{random.randint(2, 250)}",
    "user": lambda random: random.choice(_USERS),
    "n": lambda random: random.randint(1000, 99999),
    "two": lambda random: random.randint(10, 99),
    "digit": lambda random: random.randint(1, 9),
    "ms": lambda random: random.randint(3, 80),
    "bytes": lambda random: random.randint(300, 60000),
    "pid": lambda random: random.randint(700, 32000),
    "port": lambda random: random.randint(32768, 60999),
    "hex": lambda random: f"{random.getrandbits(40):010x}",
}
_PEERS = ("attacker", "anyone", "client")


@dataclass(frozen=True)
class Line:
    """One event. `fault` is the number of the fault that brought it about, and `is_cause` whether it shows why."""

    time: datetime
    level: str
    service: str
    host: str
    message: str
    fields: tuple[tuple[str, str | float], ...] = ()
    file: str = LOGS
    fault: int | None = None
    is_cause: bool = False
    # Its class, which only the lines of a triage excerpt are given.
    truth: LineClass = "normal"

    def as_json(self) -> str:
        """The line as it is logged, without the truth."""
        stamp = f"{self.time.isoformat(timespec='milliseconds')}Z"
        header = {"timestamp": stamp, "level": self.level, "service": self.service, "host": self.host}
        return json.dumps(header | {"message": self.message} | dict(self.fields))


def fill(text: str, random: Random, attacker: str = "") -> tuple[str, str | None]:
    """The text with its blanks filled, and the address of its peer if it has one."""
    template = Template(text)
    names = template.get_identifiers()
    values = {name: attacker if name in ("attacker", "named") else _BLANKS[name](random) for name in names}
    return template.substitute(values), next((str(values[name]) for name in _PEERS if name in values), None)


def as_files(lines: Iterable[Line]) -> dict[str, bytes]:
    """The JSONL text that these lines add to each file."""
    files: dict[str, list[str]] = {}
    for line in lines:
        files.setdefault(line.file, []).append(f"{line.as_json()}\n")
    return {name: "".join(texts).encode() for name, texts in sorted(files.items())}
