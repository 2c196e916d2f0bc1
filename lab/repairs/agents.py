"""Runs an agent on a stack's host. It gets what a user would give it: the logs, healthy ones, and supervisord."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lab.repairs.takes import STARTING
from lab.servers.model import LabError
from lab.servers.processes import SUPERVISOR_CONFIG, wait_until
from lab.servers.remote import RunningStack
from logwitness.config import load_settings

AGENTS = ("watch", "restart", "restart-down")
_ALERT = r"^[\d:]+  Alert \d+: "


class Transcript:
    """What an agent prints, with the time of each line."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.lines: list[tuple[float, str]] = []
        self._process = process
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def has_ended(self) -> bool:
        return not self._reader.is_alive()

    def times(self, pattern: str) -> list[float]:
        return [when for when, line in self.lines if re.search(pattern, line)]

    def alerts(self) -> list[float]:
        return self.times(_ALERT)

    def text(self, origin: float) -> list[str]:
        return [f"{when - origin:6.1f} {line}" for when, line in self.lines if line]

    def _read(self) -> None:
        for line in self._process.stdout or ():
            self.lines.append((time.time(), line.rstrip()))


@contextmanager
def on_duty(agent: str, running: RunningStack, healthy: Path) -> Iterator[Transcript]:
    """It begins with an empty ledger, and with DistilBERT if that has been prepared."""
    with tempfile.TemporaryDirectory(prefix="lab-") as home:
        if (classifiers := load_settings().home / "classifiers").exists():
            Path(home, "classifiers").symlink_to(classifiers)
        environment = os.environ | {"LOGWITNESS_HOME": home, "PYTHONPATH": str(Path(__file__).parents[2])}
        with STARTING:
            process = subprocess.Popen(
                running.inside([sys.executable, "-u", "-m", *_command(agent, healthy)]),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                env=environment,
                start_new_session=True,
            )
            transcript = Transcript(process)
            wait_until(lambda: bool(transcript.times("^Watching")) or transcript.has_ended, 120)
        try:
            yield transcript
            if transcript.has_ended:
                raise LabError("\n".join([f"{agent} ended by itself:", *transcript.text(0)[-30:]]))
        finally:
            # Nothing of it is kept, and under a shell's `&` it would ignore an interrupt.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def _command(agent: str, healthy: Path) -> list[str]:
    if agent != "watch":
        return ["lab.repairs.restarter", agent, "/var/log", str(healthy), SUPERVISOR_CONFIG]
    acting = ["--system", f"supervisor:{SUPERVISOR_CONFIG}", "--approve", "auto", "--allow", "restart_service"]
    return ["logwitness", "watch", "/var/log", "--baseline", str(healthy), "--no-llm", *acting]
