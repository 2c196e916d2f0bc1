"""Keeps a stack under light load, and counts what its client sees."""

import random
import threading
import time
from datetime import UTC, datetime
from pathlib import Path

from lab.servers.model import Request, Stack

CLIENT_LOG = "client.log"
_MOST_IN_FLIGHT = 16


def attempt(request: Request) -> tuple[bool, str]:
    try:
        return True, request()
    except OSError as error:
        return False, str(error)


class Load:
    def __init__(self, stack: Stack, logged: bool) -> None:
        self._stack, self._logged = stack, logged
        self._slots = threading.Semaphore(_MOST_IN_FLIGHT)
        self.outcomes: list[bool] = []
        self.failures: list[float] = []
        threading.Thread(target=self._run, daemon=True).start()

    def _run(self) -> None:
        rate = self._stack.requests_per_second * random.uniform(0.7, 1.3)
        while True:
            self._launch(random.choice(self._stack.requests), counted=True)
            if random.random() < 0.45 / max(rate, 1):
                self._launch(random.choice(self._stack.nuisances), counted=False)
            time.sleep(random.uniform(0.2, 1.8) / rate)

    def _launch(self, request: Request, counted: bool) -> None:
        if self._slots.acquire(blocking=False):
            threading.Thread(target=self._make, args=(request, counted), daemon=True).start()

    def _make(self, request: Request, counted: bool) -> None:
        began = time.monotonic()
        succeeded, text = attempt(request)
        self._slots.release()
        if counted:
            self.outcomes.append(succeeded)
            self.failures += [] if succeeded else [time.time()]
        if counted and self._logged:
            stamp = datetime.now(UTC).isoformat(timespec="milliseconds")
            with Path("/var/log", CLIENT_LOG).open("a") as log:
                log.write(f"{stamp} {'INFO' if succeeded else 'ERROR'} {text} ({time.monotonic() - began:.3f}s)\n")
