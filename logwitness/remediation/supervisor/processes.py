"""What Linux says of a program's processes. Where /proc is missing or closed to us, it says nothing."""

import re
import stat
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from logwitness.sources.inputs.names import service_of

_PROC = Path("/proc")
# Serving one request takes a descriptor for the client, and one for what is called on its behalf.
_FEWEST_SPARE_FILES = 2
_MOST_PROCESSES = 200
_MOST_FILES = 2000


@dataclass(frozen=True)
class Holdings:
    """The services whose logs some processes write, the name of their command, and whether they are a server."""

    logs: frozenset[str] = frozenset()
    commands: frozenset[str] = frozenset()
    listens: bool = False


def family(pid: int, supervisor: int) -> list[int]:
    """The process and its descendants. The ids of a supervisor in a container mean other processes here."""
    if _field(pid, "PPid") != str(supervisor) or "supervisor" not in _text(supervisor, "cmdline"):
        return []
    members = [pid]
    for member in members:
        if len(members) < _MOST_PROCESSES:
            members += map(int, _text(member, f"task/{member}/children").split())
    return members


def is_suspended(members: list[int]) -> bool:
    """Whether a signal has stopped the main process, or all of its workers."""
    stopped = [_field(pid, "State") == "T" for pid in members]
    return any(part and all(part) for part in (stopped[:1], stopped[1:]))


def exhausted_limit(members: list[int]) -> int | None:
    """The limit of open files that one of them has reached, if any."""
    for pid in members:
        limit = re.search(r"Max open files +(\d+)", _text(pid, "limits"))
        # The table of descriptors grows as it is needed, so a small one spares the count.
        if limit and int(_field(pid, "FDSize") or 0) >= (most := int(limit[1])):
            used = sum(int(link.name) < most for link in _descriptors(pid))
            if used and most - used < _FEWEST_SPARE_FILES:
                return most
    return None


def holdings(members: list[int], before: Holdings) -> Holdings:
    """What they held before still counts: a program that is shutting down has closed its files and ports."""
    written = set()
    for link in (link for pid in members for link in _descriptors(pid)[:_MOST_FILES]):
        with suppress(OSError):
            if link.lstat().st_mode & stat.S_IWUSR:
                written.add(str(link.readlink()))
    return Holdings(
        before.logs.union(service_of(name) for name in written if _is_log(Path(name))),
        frozenset(_text(pid, "comm").strip() for pid in members[:1]),
        before.listens or any(f"socket:[{inode}]" in written for pid in members[:1] for inode in _listening(pid)),
    )


def _is_log(file: Path) -> bool:
    return not {"log", "logs"}.isdisjoint(file.parent.parts) or file.suffix in (".log", ".out", ".err")


def _listening(pid: int) -> list[str]:
    tcp = (line.split() for table in ("tcp", "tcp6") for line in _text(pid, f"net/{table}").splitlines()[1:])
    unix = (line.split() for line in _text(pid, "net/unix").splitlines()[1:])
    return [row[9] for row in tcp if row[3:4] == ["0A"]] + [row[6] for row in unix if row[3:4] == ["00010000"]]


def _descriptors(pid: int) -> list[Path]:
    try:
        return list((_PROC / str(pid) / "fd").iterdir())
    except OSError:
        return []


def _field(pid: int, name: str) -> str:
    found = re.search(rf"^{name}:\s+(\S+)", _text(pid, "status"), re.MULTILINE)
    return found[1] if found else ""


def _text(pid: int, name: str) -> str:
    try:
        return (_PROC / str(pid) / name).read_text(errors="replace")
    except OSError:
        return ""
