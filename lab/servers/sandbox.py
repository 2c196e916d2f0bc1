"""A private network, process table, host name and system folders for one stack.

Programs run on their usual ports and paths, see nothing but loopback, and die with the sandbox. This is the one place
that keeps the recording machine out of the logs: no line is rewritten afterwards.
"""

import os
import random
import socket
import subprocess
from collections.abc import Sequence
from pathlib import Path

from lab.servers.model import LabError

ENVIRONMENT = {
    "PATH": "/usr/lib/postgresql/15/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "HOME": "/srv",
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "PYTHONUNBUFFERED": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
}
_UNSHARE = ("unshare", "--net", "--mount", "--uts", "--ipc", "--pid", "--fork", "--kill-child", "--mount-proc")
_PRIVATE = ("/srv", "/run", "/home", "/var/lib", "/var/spool", "/var/cache", "/var/backups", "/dev/shm")


def around(command: Sequence[str]) -> list[str]:
    """The command, in new namespaces, under a shell that reaps orphans."""
    return [*_UNSHARE, "sh", "-c", '"$@"; exit', "init", *command]


def within(sandbox: int, command: Sequence[str]) -> list[str]:
    """The command, as a guest in the namespaces that this process made."""
    pids = f"--pid=/proc/{sandbox}/ns/pid_for_children"
    return ["nsenter", f"--target={sandbox}", "--mount", "--net", "--uts", pids, *command]


def mount_namespace() -> str:
    return str(Path("/proc/self/ns/mnt").readlink())


def furnish(host: str, logs: Path, outer_namespace: str, keep_home: bool) -> None:
    """Cover the system folders with private ones, and show `logs` as /var/log. A guest may be installed in /home."""
    if mount_namespace() == outer_namespace or os.getppid() != 1:
        raise LabError("a stack may run only inside its sandbox")
    os.environ.clear()
    os.environ.update(ENVIRONMENT)
    _run("ip", "link", "set", "lo", "up")
    _run("mount", "--bind", str(logs), "/var/log")
    for folder in _PRIVATE:
        if folder != "/home" or not keep_home:
            mount_volume(folder, "512m")
    _run("cp", "-a", "/etc", "/run/etc")
    _run("mount", "--bind", "/run/etc", "/etc")
    socket.sethostname(host)
    for name, text in {"hosts": f"127.0.0.1 localhost {host}", "hostname": host, "resolv.conf": ""}.items():
        Path("/etc", name).unlink(missing_ok=True)
        Path("/etc", name).write_text(text + "\n")
    Path("/proc/sys/kernel/ns_last_pid").write_text(str(random.randrange(300, 28000)))
    os.chdir("/srv")


def mount_volume(folder: str, size: str) -> None:
    Path(folder).mkdir(parents=True, exist_ok=True)
    _run("mount", "-t", "tmpfs", "-o", f"size={size},mode=755", "tmpfs", folder)


def _run(*command: str) -> None:
    subprocess.run(command, check=True)
