"""What the simulated system can log: its services, its noise and its families of fault, loaded from TOML."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args

import tomli

FaultKind = Literal["overload", "intrusion", "crash", "lookalike", "stubborn"]

# The remedy that a person would try first, knowing only the kind of fault.
OBVIOUS: dict[FaultKind, str] = {"overload": "reroute_traffic", "intrusion": "block_ip", "crash": "restart_service"}


@dataclass(frozen=True)
class Service:
    """A program, and the lines that it and its callers log in each of its states."""

    name: str
    host: str
    per_minute: int
    routine: tuple[str, ...]
    started: tuple[str, ...]
    down: tuple[str, ...] = ()
    slow: tuple[str, ...] = ()


@dataclass(frozen=True)
class Noise:
    """Lines that look alarming and mean nothing."""

    per_hour: int
    lines: tuple[str, ...]
    burst: int = 1


@dataclass(frozen=True)
class Family:
    """One way to fail, and the actions that cure it. The first of them is the least drastic."""

    name: str
    kind: FaultKind
    service: str
    cures: tuple[str, ...]
    opening: tuple[str, ...] = ()
    ongoing: tuple[str, ...] = ()
    # What is logged shortly before it begins, and the share of the times in which its peer is a regular client.
    prelude: tuple[str, ...] = ()
    familiar: float = 0.0

    @property
    def obvious(self) -> bool:
        """Whether the first remedy that comes to mind cures it."""
        return OBVIOUS.get(self.kind) in self.cures


@dataclass(frozen=True)
class Script:
    """Everything that can happen."""

    services: dict[str, Service]
    noise: tuple[Noise, ...]
    families: tuple[Family, ...]


@cache
def load_script() -> Script:
    """The bundled system and its faults."""
    return Script(
        {table["name"]: Service(**table) for table in read_tables("system", "service")},
        tuple(Noise(**table) for table in read_tables("system", "noise")),
        tuple(Family(kind=kind, **table) for kind in get_args(FaultKind) for table in read_tables(kind, "family")),
    )


def read_tables(file: str, name: str) -> list[dict[str, Any]]:
    """The tables of this name in one of the scripts."""
    document = tomli.loads((Path(__file__).parent / "scripts" / f"{file}.toml").read_text(encoding="utf-8"))
    return [{key: tuple(v) if isinstance(v, list) else v for key, v in table.items()} for table in document[name]]
