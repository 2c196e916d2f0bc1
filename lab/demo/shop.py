"""Two servers under supervisord in a temporary folder, and a customer who keeps asking for a page."""

import os
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lab.servers.clients import http
from lab.servers.load import attempt
from lab.servers.model import LabError
from lab.servers.processes import wait_until

_CONFIG = """[supervisord]
nodaemon = true
silent = true
logfile = %(here)s/logs/supervisord.log
pidfile = %(here)s/supervisord.pid
[unix_http_server]
file = %(here)s/supervisor.sock
[supervisorctl]
serverurl = unix://%(here)s/supervisor.sock
[rpcinterface:supervisor]
supervisor.rpcinterface_factory = supervisor.rpcinterface:make_main_rpcinterface
"""
# With `autorestart`, supervisord would mend the first fault itself.
_PROGRAM = """[program:{name}]
command = {command}
directory = %(here)s
autorestart = false
stopasgroup = true
redirect_stderr = true
stdout_logfile = %(here)s/logs/{name}.log
"""


class Shop:
    """`web` is gunicorn, and calls `stock`, which is Python's file server."""

    def __init__(self, folder: Path) -> None:
        self.logs, self.config, self.settings = folder / "logs", folder / "supervisord.conf", folder / "web.conf.py"
        web, stock = _free_ports()
        self._request = http(web, "GET /products/{n}")
        self.outcomes: list[bool] = []
        self.logs.mkdir()
        (folder / "stock").mkdir()
        (folder / "stock/levels.json").write_text('{"tea": 12}')
        self.settings.write_text(
            f"bind = '127.0.0.1:{web}'\nworkers = 1\naccesslog = '-'\npythonpath = {str(Path(__file__).parent)!r}\n"
            f"wsgi_app = 'storefront:application(\"http://127.0.0.1:{stock}/levels.json\")'\n"
        )
        python = shlex.quote(sys.executable).replace("%", "%%")
        commands = {
            "stock": f"{python} -u -m http.server {stock} --bind 127.0.0.1 --directory stock",
            "web": f"{python} -m gunicorn --config web.conf.py",
        }
        programs = (_PROGRAM.format(name=name, command=command) for name, command in commands.items())
        self.config.write_text("".join([_CONFIG, *programs]))

    def serves(self) -> bool:
        return attempt(self._request)[0]

    def control(self, *words: str) -> str:
        """What supervisorctl prints."""
        command = [sys.executable, "-m", "supervisor.supervisorctl", "-c", str(self.config), *words]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout

    def send(self, program: str, number: signal.Signals) -> None:
        """Signal a program and its workers, behind supervisord's back."""
        if not (pid := int(self.control("pid", program))):
            raise LabError(f"{program} is not running")
        os.killpg(pid, number)

    def deploy_typo(self) -> None:
        self.settings.write_text(self.settings.read_text().replace("workers = 1", "workers = 'one'"))
        self.control("restart", "web")

    def browse(self, until: threading.Event) -> None:
        while not until.wait(0.3):
            self.outcomes.append(self.serves())


@contextmanager
def open_shop() -> Iterator[Shop]:
    """It serves, and is under load. At the end every process is stopped and the folder is deleted."""
    with tempfile.TemporaryDirectory(prefix="shop-") as folder:
        shop, closed = Shop(Path(folder)), threading.Event()
        command = [sys.executable, "-m", "supervisor.supervisord", "-c", str(shop.config)]
        with subprocess.Popen(command, env=os.environ | {"HOME": folder}, process_group=0) as supervisord:
            try:
                if not wait_until(lambda: shop.control("status").count("RUNNING") == 2 and shop.serves(), 60):
                    raise LabError(f"the servers did not start: {shop.control('status')}")
                threading.Thread(target=shop.browse, args=(closed,), daemon=True).start()
                yield shop
            finally:
                closed.set()
                supervisord.terminate()


def _free_ports() -> tuple[int, int]:
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        return one.getsockname()[1], other.getsockname()[1]
