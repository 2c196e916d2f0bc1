"""Times the commands that keep running: `watch` beside Drain3 and `tail`, and `serve` under load beside itself at rest.

    python benchmarks/running.py [--no-peers]

It needs the `fast` and `serve` extras, `logwitness train --prepare`, and the `bench` extra for Drain3.
"""

import argparse
import json
import re
import statistics
import string
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from speed import DRAIN3, LOGWITNESS, PEER_MEGABYTES, timed, write

from logwitness.config import load_settings
from logwitness.execution.classifier import load

FAULT = "2026-03-02 10:00:00,000 ERROR could not save the order: No space left on device\n"
CRASH = "import logging; logging.basicConfig(level='INFO'); logging.info('ready'); {}['currency']"


@contextmanager
def running(*command: str) -> Iterator[tuple[IO[str], IO[str]]]:
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout and process.stderr
        try:
            yield process.stdout, process.stderr
        finally:
            process.terminate()


def stream(folder: Path, peers: bool) -> None:
    """Memory is flat if four times the lines have about the same peak."""
    sides = write("openstack", folder / "stream", 800).sides
    for lines in (250_000, 1_000_000):
        watch = [*LOGWITNESS, "watch", sides[0], "--from-start", "--no-llm", f"--max-events={lines}", "--format=json"]
        seconds, _, memory, _ = timed(watch)
        print(f"watch, {lines:>9,} lines {lines / seconds:>9,.0f} lines/s {memory:>5.0f} MB peak")
    if peers:
        write("openstack", folder / "peers", PEER_MEGABYTES)
        lines = sum(path.read_bytes().count(b"\n") for path in (folder / "peers").glob("*/*.log"))
        seconds, _, memory, _ = timed([sys.executable, "-c", DRAIN3, str(folder / "peers")])
        print(f"Drain3, {lines:>8,} lines {lines / seconds:>9,.0f} lines/s {memory:>5.0f} MB peak")


def crash(log: Path, *command: str) -> float:
    """The seconds from the end of a crashing process to the first line that its watcher prints."""
    log.write_text("")
    with running(*command, str(log)) as (out, _), log.open("a") as file:
        time.sleep(5)
        subprocess.run([sys.executable, "-c", CRASH], stderr=file, check=False)
        began = time.perf_counter()
        out.readline()
        return time.perf_counter() - began


def fast_path() -> None:
    """What an alert pays for its class. Each message is another, since the classifier remembers those it has read."""
    home, times = load_settings().home, []
    for letter in string.ascii_lowercase:
        began = time.perf_counter()
        load(None, home, download=False).classify([f"{FAULT} {letter}"])
        times.append((time.perf_counter() - began) * 1000)
    print(f"the fast path takes {times[0]:.0f} ms for the first alert, and {statistics.median(times[1:]):.0f} ms after")


def serve(folder: Path) -> None:
    (folder / "shop.log").write_text(FAULT)
    ask = json.dumps({"current_logs": [str(folder / "shop.log")]}).encode()
    with running(*LOGWITNESS, "serve", "--port=0", "--llm=none", f"--root={folder}") as (_, errors):
        url = re.findall(r"http://\S+/", errors.readline())[0]

        def call(path: str, body: bytes | None = None) -> float:
            time.sleep(0.01)
            began = time.perf_counter()
            with urllib.request.urlopen(urllib.request.Request(url + path, body, {"Content-Type": "application/json"})):
                return (time.perf_counter() - began) * 1000

        call("health")
        rest, loaded = [call("health") for _ in range(100)], []
        with ThreadPoolExecutor(20) as clients:
            asked = [clients.submit(call, "api/diagnoses?wait=true", ask) for _ in range(200)]
            while not all(one.done() for one in asked):
                loaded.append(call("health"))
        answers = [one.result() for one in asked]
    for name, times in {"/health at rest": rest, "/health under load": loaded, "a diagnosis": answers}.items():
        print(f"{name:<20} {len(times):>5} calls, median {statistics.median(times):.0f} ms, most {max(times):.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    watch = [*LOGWITNESS, "watch", "--no-llm", "--format=json"]
    watchers = {"watch": watch, "watch, rules only": [*watch, "--classifier=none"], "tail -F": ["tail", "-F"]}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        stream(folder, not options.no_peers)
        for name, command in watchers.items():
            seconds = statistics.median(crash(folder / "shop.log", *command) for _ in range(5))
            print(f"{name:<20} shows a crash in {seconds:.3f} s")
        fast_path()
        serve(folder)


if __name__ == "__main__":
    main()
