"""Starts a stack in its sandbox, and drives it from outside."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from lab.servers import sandbox, stacks
from lab.servers.model import LabError
from lab.servers.packages import require
from lab.servers.supervised import for_trial


class RunningStack:
    """A stack under load. Its logs grow in `log_folder`."""

    def __init__(self, process: subprocess.Popen[str], log_folder: Path) -> None:
        self._process = process
        self.log_folder = log_folder
        self._answer()

    def inject(self, fault: str) -> None:
        self._ask("inject", fault)

    def recover(self, fault: str) -> None:
        """Run the fault's own remedy, if it declares one."""
        self._ask("recover", fault)

    def perform(self, aside: str) -> None:
        """Set off a decoy or a harmless change."""
        self._ask("perform", aside)

    def restart(self, service: str) -> None:
        """Stop a service if it is running, and start it."""
        self._ask("restart", service)

    def requests_succeed(self) -> bool:
        """Make each kind of request once, now."""
        return self._ask("requests_succeed")

    def outcomes(self) -> list[bool]:
        """Whether each request of the load has succeeded, in the order in which they ended."""
        return self._ask("outcomes")

    def failures(self) -> list[float]:
        """When each failed request of the load ended, in seconds since the epoch."""
        return self._ask("failures")

    def inside(self, command: Sequence[str]) -> list[str]:
        """The command that runs this one on the stack's host."""
        return sandbox.within(self._process.pid, command)

    def logs(self) -> dict[str, str]:
        """The whole lines of each log so far."""
        paths = sorted(path for path in self.log_folder.rglob("*") if path.is_file())
        texts = {str(path.relative_to(self.log_folder)): path.read_bytes().decode(errors="replace") for path in paths}
        return {name: text[: text.rfind("\n") + 1] for name, text in texts.items()}

    def _ask(self, *call: str) -> Any:
        print(json.dumps(call), file=self._process.stdin, flush=True)
        return self._answer()

    def _answer(self) -> Any:
        reply = json.loads(self._process.stdout.readline() or '{"error": "the sandbox has ended"}')
        if "error" in reply:
            tails = "".join(f"\n--- {name}\n{text[-400:]}" for name, text in self.logs().items() if text)
            raise LabError(reply["error"] + tails)
        return reply["result"]


@contextmanager
def start(stack: str, trial: bool = False) -> Iterator[RunningStack]:
    """Run a stack under load. At the end every process is stopped, and the logs are deleted.

    For a `trial` of repairs, supervisord runs every server, and the client writes no log.
    """
    require(for_trial(stacks.named(stack)) if trial else stacks.named(stack))
    with tempfile.TemporaryDirectory(prefix="lab-") as folder:
        logs = Path(folder, "log")
        logs.mkdir()
        logs.chmod(0o777)
        command = [sys.executable, "-m", "lab.servers.inside", stack, str(logs), sandbox.mount_namespace()]
        # A trial is timed, where a recording can give way to other work.
        process = subprocess.Popen(
            sandbox.around([*command, "trial"] if trial else ["nice", "-n", "10", *command, "recording"]),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=Path(__file__).parents[2],
        )
        try:
            yield RunningStack(process, logs)
        finally:
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=10)
            process.kill()
            process.wait()
