"""What the tests of watch, repairs and the swarm share."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager

from logwitness.config import load_settings
from logwitness.domain.action import Change
from logwitness.domain.request import Request
from logwitness.execution.llm.ladder import Ladder
from logwitness.memory.ledger import Ledger
from logwitness.simulation.scenarios import recurring
from logwitness.simulation.world import World
from logwitness.watch.agent import Agent
from logwitness.watch.events import Reported
from logwitness.watch.loop import WatchOptions
from logwitness.watch.simulated import SIMULATED_POLICY, watch_world

LOGWITNESS = [sys.executable, "-m", "logwitness"]


def agent(ledger=None, policy=SIMULATED_POLICY, ladder=None, **options):
    request = Request(llm="none", classifier="none")
    return Agent(load_settings(), ladder or Ladder.of(), ledger or Ledger(None), policy, request, **options)


def watched(family, watcher, times=1, seed=0):
    """The world after a watch over this family of fault, and the reports."""
    world, events = World(recurring(family, times), seed), []
    with watch_world(world, watcher, WatchOptions(), events.append) as watch:
        watch.run()
    return world, [event.report for event in events if isinstance(event, Reported)]


def until(condition, seconds=60):
    """The condition's value, once it has one. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


@contextmanager
def started(*arguments, **options):
    """A logwitness process, and the first line of its stderr, which says that it is ready."""
    command = [*LOGWITNESS, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process, process.stderr.readline()
        finally:
            process.terminate()
            process.wait(30)


def next_report(process):
    return json.loads(process.stdout.readline())


class Recorder:
    """An executor that only writes down what it is told."""

    scope = "recorder"

    def __init__(self):
        self.applied = []

    def prepare(self, action, target):
        return Change(action=action, target=target, summary=f"{action} {target}")

    def apply(self, change):
        self.applied.append(change.summary)
