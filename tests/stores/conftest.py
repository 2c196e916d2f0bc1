import os
import time
from contextlib import ExitStack

import pytest
from store_mocks import MILLISECOND, Record

from logwitness.sources.inputs.stores import paging


@pytest.fixture
def start(monkeypatch):
    """Starts a mock, and points the settings at it and at nothing else."""
    for name in [
        name for name in os.environ if name.lower().endswith("_proxy") or name.startswith(("AWS_", "DOCKER_"))
    ]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setattr(paging, "FIRST_WAIT_SECONDS", 0.001)
    with ExitStack() as running:

        def started(kind):
            for name, value in running.enter_context((store := kind()).running()).items():
                monkeypatch.setenv(name, value)
            return store

        yield started


@pytest.fixture
def ago():
    """The time so many seconds before the test began."""
    now = time.time_ns() // 10**9 * 10**9
    return lambda seconds: now - round(seconds * 1000) * MILLISECOND


@pytest.fixture
def shop(ago):
    """Two days of a shop whose cards are always declined, and whose disk filled five minutes ago."""

    def usual(day):
        for back in range(day + 1500, day + 10, -20):
            yield Record(ago(back), "web", f"INFO order {back} paid")
            yield Record(ago(back), "web", "ERROR card declined by the bank")
            yield Record(ago(back), "db", f"INFO checkpoint {back} done")

    full = "ERROR cannot write to wal/0001: No space left on device"
    return [*usual(86_400), *usual(0), *(Record(ago(305 - 20 * n), "db", full) for n in range(12))]
