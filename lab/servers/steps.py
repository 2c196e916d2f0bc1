"""The moves that faults, decoys and changes are made of."""

from __future__ import annotations

import hashlib
import shlex
import threading
import time
from pathlib import Path

from lab.servers import processes
from lab.servers.load import attempt
from lab.servers.model import WORKSPACE, LabError, Request, Step
from lab.servers.rig import Rig


def send(name: str, signal: str, members: slice = slice(1)) -> Step:
    """Signal the main process of a service, or other members of its family."""
    return lambda rig: processes.send(processes.family(rig.service(name))[members], signal)


def kill(name: str) -> Step:
    return send(name, "KILL", slice(None))


def freeze(name: str) -> Step:
    return send(name, "STOP", slice(None))


def thaw(name: str) -> Step:
    return send(name, "CONT", slice(None))


def stop(name: str) -> Step:
    return lambda rig: processes.stop(rig.service(name), by_signal=rig.service(name).adopted)


def restart(name: str) -> Step:
    return lambda rig: rig.restart(name)


def pause(seconds: float) -> Step:
    return lambda rig: time.sleep(seconds)


def background(command: str, output: str = "") -> Step:
    return lambda rig: processes.spawn(command, output)


def logged(command: str, log: str) -> Step:
    """Run a command that may fail, with its output in a log."""
    return f"({command}) >> /var/log/{log} 2>&1; true"


def repeat(times: int, gap: float, *steps: Step) -> Step:
    """Run steps again and again, while the recording goes on."""
    return lambda rig: threading.Thread(target=rig.run, args=([*steps, pause(gap)] * times,), daemon=True).start()


def edit(path: str, old: str, new: str) -> Step:
    def replace(rig: Rig) -> None:
        text = Path(path).read_text()
        if old not in text:
            raise LabError(f"{path} does not hold {old!r}")
        Path(path).write_text(text.replace(old, new, 1))

    return replace


def revert(path: str) -> Step:
    return lambda rig: Path(path).write_text(rig.stack.files[path])


def limit(name: str, option: str, members: slice = slice(None)) -> Step:
    """Set a `prlimit` option on the processes of a service, as their own user."""

    def apply(rig: Rig) -> None:
        for pid in processes.family(rig.service(name))[members]:
            owner = f"--reuid $(ps -o uid= {pid}) --regid $(ps -o gid= {pid}) --clear-groups"
            processes.shell(f"setpriv {owner} prlimit --pid {pid} --{option}")

    return apply


def fill(volume: str) -> Step:
    """Use up one of the stack's own small file systems."""
    return f"mountpoint -q {volume} && (cat /dev/zero > {volume}/.ballast; true)"


def drain(volume: str) -> Step:
    return f"rm {volume}/.ballast"


def take_port(port: int) -> Step:
    """Listen on a port for two minutes, and hang up on whoever calls."""
    code = f"import socket\ns = socket.create_server(('127.0.0.1', {port}))\nwhile True: s.accept()[0].close()"
    return background(f"timeout 120 python3 -c {shlex.quote(code)}")


def burst(request: Request, times: int, clients: int = 1, gap: float = 0.05, wait: bool = True) -> Step:
    """Have each of several clients make a request so many times."""

    def client() -> None:
        for _ in range(times):
            attempt(request)
            time.sleep(gap)

    def run(rig: Rig) -> None:
        threads = [threading.Thread(target=client, daemon=True) for _ in range(clients)]
        for thread in threads:
            thread.start()
        for thread in threads if wait else ():
            thread.join(8)

    return run


def cached(folder: str, command: str) -> Step:
    """Fill a folder by a slow command the first time, and from a copy ever after."""
    copy = shlex.quote(str(WORKSPACE / f"{hashlib.sha256(command.encode()).hexdigest()[:12]}.tar"))
    keep = f"mkdir -p $(dirname {copy}) && draft=$(mktemp {copy}.XXXXXX) && tar -cf $draft . && mv $draft {copy}"
    return f"cd {folder}; if [ -e {copy} ]; then tar -xf {copy}; else {command} && {keep}; fi"


def announce(text: str) -> Step:
    """A line in the deploy log. `$RANDOM` and the like are expanded."""
    return f'echo "$(date -u +%FT%TZ) deploy[$$]: {text}" >> /var/log/deploy.log'
