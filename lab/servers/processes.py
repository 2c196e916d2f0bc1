"""Starts, signals and stops the services of a stack, inside its sandbox."""

import os
import shlex
import signal
import subprocess
import time
import xmlrpc.client
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from lab.servers.model import Service

SUPERVISOR_PORT = 9001
SUPERVISOR_CONFIG = "/etc/supervisor/supervisord.conf"
SUPERVISORD = Service("supervisord", f"supervisord -c {SUPERVISOR_CONFIG}", SUPERVISOR_PORT)


def shell(command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["bash", "-c", command], stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=180, check=False
    )


def spawn(command: str, output: str = "") -> None:
    with Path(f"/var/log/{output}" if output else os.devnull).open("ab") as log:
        subprocess.Popen(["bash", "-c", command], stdin=subprocess.DEVNULL, stdout=log, stderr=log, process_group=0)


def launcher(service: Service) -> str:
    """A shell command that notes its process id and becomes the service."""
    become = f"setpriv --reuid {service.user} --regid $(id -g {service.user}) --clear-groups"
    return f"echo $$ > /run/{service.name}.service; exec {become if service.user != 'root' else ''} {service.command}"


def supervisor_config(services: Iterable[Service]) -> str:
    head = f"""[supervisord]
nodaemon=true
silent=true
user=root
logfile=/var/log/supervisor/supervisord.log
pidfile=/run/supervisord.pid
childlogdir=/run
[inet_http_server]
port=127.0.0.1:{SUPERVISOR_PORT}
[supervisorctl]
serverurl=http://127.0.0.1:{SUPERVISOR_PORT}
[rpcinterface:supervisor]
supervisor.rpcinterface_factory=supervisor.rpcinterface:make_main_rpcinterface
"""
    return head + "".join(
        f"[program:{service.name}]\ncommand=bash -c {shlex.quote(launcher(service)).replace('%', '%%')}\n"
        f"autostart=false\nautorestart=false\nstartsecs=1\nstopsignal={service.stop_signal}\nredirect_stderr=true\n"
        f"stdout_logfile={f'/var/log/{service.output}' if service.output else 'NONE'}\n"
        for service in services
        if service.supervised
    )


def start(service: Service) -> None:
    if service.supervised:
        _ask_supervisor("startProcess", service)
    else:
        spawn(launcher(service), service.output)
        wait_until(lambda: bool(family(service)), 3)


def stop(service: Service, by_signal: bool = False) -> None:
    """Ask it to stop, and kill what is left after a while."""
    members = family(service)
    send(members, "CONT")
    if service.supervised and not by_signal:
        _ask_supervisor("stopProcess", service)
    else:
        send(members[:1], service.stop_signal)
    wait_until(lambda: not any(map(_alive, members)), 15)
    send(members, "KILL")


def family(service: Service) -> list[int]:
    """Its main process, and then all the descendants; nothing if it is not running."""
    noted = Path(f"/run/{service.name}.service")
    members = [int(pid) for pid in noted.read_text().split() if _alive(int(pid))] if noted.exists() else []
    parents = {int(entry.name): _status(int(entry.name))[1] for entry in Path("/proc").glob("[0-9]*")}
    for member in members:
        members.extend(pid for pid, parent in parents.items() if parent == member)
    return members


def send(pids: Iterable[int], name: str) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.Signals[f"SIG{name}"])


def listening(port: int) -> bool:
    """Read from the kernel's table, since a probe would leave a line in the logs."""
    return f"0100007F:{port:04X} 00000000:0000 0A" in Path("/proc/net/tcp").read_text()


def wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.25)
    return True


def _ask_supervisor(method: str, service: Service) -> None:
    with suppress(xmlrpc.client.Fault), xmlrpc.client.ServerProxy(f"http://127.0.0.1:{SUPERVISOR_PORT}") as proxy:
        getattr(proxy.supervisor, method)(service.name)


def _status(pid: int) -> tuple[str, int]:
    try:
        state, parent = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]
    except OSError:
        return "Z", 0
    return state, int(parent)


def _alive(pid: int) -> bool:
    return _status(pid)[0] != "Z"
