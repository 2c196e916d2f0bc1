"""Times a whole `--compare` beside Drain3's parsing, lnav's indexing and logreduce's diff, in one run.

    python benchmarks/speed.py [--megabytes 1000] [--logs FOLDER] [--kind KIND ...] [--tenfold] [--before TREE]

Install the `bench` extra in an environment of its own: Drain3 pins a cachetools too old for the `triage` extra.
Drain3 and logreduce get the start of the same logs, and lnav all of them. The last two are timed if they are on PATH.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from generate import FAULT, KINDS

LOGWITNESS = [sys.executable, "-m", "logwitness"]
PEER_MEGABYTES = 38
# logreduce is slow on any logs, and Drain3 slows down with each new template.
SLOW_PEER_MEGABYTES = 2
# logreduce exits with this when it finds no anomaly.
NO_ANOMALY = 4
QUESTION_RUNS = 5
DRAIN3 = """
import pathlib, sys
from drain3 import TemplateMiner
from drain3.template_miner_config import TemplateMinerConfig
miner = TemplateMiner(config=TemplateMinerConfig())
for path in pathlib.Path(sys.argv[1]).glob("*/*.log"):
    for line in path.open(errors="replace"):
        miner.add_log_message(line)
"""


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    output: str


class Real(NamedTuple):
    folder: Path
    kind: str

    def __str__(self) -> str:
        return f"real logs, {self.kind}"


class Logs(NamedTuple):
    folder: Path
    megabytes: float

    @property
    def sides(self) -> list[str]:
        return [str(self.folder / "healthy"), str(self.folder / "incident")]


def timed(command: list[str], tree: Path | None = None) -> Run:
    """Runs a command, in another checkout if one is given. Python may keep its bytecode, as after an install."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    environment |= {"PYTHONPATH": str(tree)} if tree else {}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=errors, env=environment, cwd=tree
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        output.seek(0)
        errors.seek(0)
        if os.waitstatus_to_exitcode(status) not in (0, NO_ANOMALY):
            raise SystemExit(f"{command[0]} failed: {errors.read()[-1000:]}")
        return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000, output.read())


def write(source: str | Real, folder: Path, megabytes: float) -> Logs:
    """Generated logs of a kind, or real ones. Another process writes them, whose memory no child inherits."""
    flags = [f"--kind={source}"] if isinstance(source, str) else [f"--logs={source.folder}", f"--kind={source.kind}"]
    script = [sys.executable, str(Path(__file__).with_name("generate.py")), str(folder), f"--megabytes={megabytes}"]
    subprocess.run([*script, *flags], check=True, stdout=subprocess.DEVNULL)
    return Logs(folder, sum(path.stat().st_size for path in folder.glob("*/*.log")) / 1e6)


def show(name: str, command: list[str], logs: Logs, tree: Path | None = None) -> Run:
    run = timed(command, tree)
    print(
        f"  {name:<24}{logs.megabytes:>6.0f} MB{run.seconds:>7.1f} s{logs.megabytes / run.seconds:>7.1f} MB/s"
        f"{logs.megabytes / run.cpu_seconds:>7.1f} MB per CPU second{run.peak_megabytes:>6.0f} MB peak",
        flush=True,
    )
    return run


def comparison(logs: Logs) -> list[str]:
    return [*LOGWITNESS, "--compare", *logs.sides, "--llm=none", "--format=json"]


def large(source: str | Real, folder: Path, options: argparse.Namespace) -> None:
    print(f"{source}:")
    logs = write(source, folder / "large", options.megabytes)
    ours = show("logwitness --compare", comparison(logs), logs)
    if isinstance(source, str):
        cited = [item.get("text") or "" for item in json.loads(ours.output)["evidence"][:1]]
        print("    it found the planted fault:", any(FAULT in text for text in cited))
    if options.before:
        show("the other checkout", comparison(logs), logs, options.before)
    if options.tenfold:
        tenth = write(source, folder / "tenth", options.megabytes / 10)
        longer = ours.seconds / show("a tenth of the input", comparison(tenth), tenth).seconds
        print(f"    {logs.megabytes / tenth.megabytes:.1f} times the input takes {longer:.1f} times as long")
    if options.no_peers:
        return
    some = write(source, folder / "peers", SLOW_PEER_MEGABYTES if source == "different" else PEER_MEGABYTES)
    peers = [("Drain3, parsing only", [sys.executable, "-c", DRAIN3, str(some.folder)], some)]
    if lnav := shutil.which("lnav"):
        count = ";SELECT log_level, count(*) FROM all_logs GROUP BY 1"
        peers.append(("lnav, index and count", [lnav, "-n", "-c", count, *logs.sides], logs))
    if logreduce := shutil.which("logreduce"):
        few = write(source, folder / "few", SLOW_PEER_MEGABYTES)
        peers.append(("logreduce diff", [logreduce, "diff", *few.sides], few))
    for name, command, given in peers:
        theirs = show(name, command, given)
        print(f"    logwitness is {logs.megabytes / ours.seconds / given.megabytes * theirs.seconds:.1f} times as fast")


def small(folder: Path, before: Path | None) -> None:
    """The middle of several runs, which take turns with those of the other checkout. The first only warms up."""
    logs = write("openstack", folder, 1)
    question = ["--compare", *logs.sides, "--llm=none"]
    for name, flags in {
        "--help": ["--help"],
        "1 MB": question,
        "1 MB, no DistilBERT": [*question, "--classifier=none"],
    }.items():
        trees = [None, before] if before else [None]
        rounds = [[timed([*LOGWITNESS, *flags], tree) for tree in trees] for _ in range(QUESTION_RUNS + 1)][1:]
        figures = [
            (statistics.median(run.seconds for run in runs), statistics.median(run.cpu_seconds for run in runs))
            for runs in zip(*rounds, strict=True)
        ]
        said = [f"{seconds:.2f} s ({cpu:.2f} of CPU)" for seconds, cpu in figures]
        print(f"{name:<22}{', the other checkout '.join(said)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--megabytes", type=float, default=1000)
    parser.add_argument("--logs", type=Path, help="a folder of real OpenStack logs, to use in place of generated ones")
    parser.add_argument("--kind", choices=KINDS, nargs="*", default=["openstack"])
    parser.add_argument("--tenfold", action="store_true", help="also time a tenth of the input")
    parser.add_argument("--before", type=Path, help="another checkout of logwitness, to time beside this one")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--no-question", action="store_true", help="leave out --help and the 1 MB question")
    options = parser.parse_args()
    for kind in options.kind:
        source = Real(options.logs, kind) if options.logs and kind != "different" else kind
        with tempfile.TemporaryDirectory() as scratch:
            large(source, Path(scratch), options)
    if not options.no_question:
        with tempfile.TemporaryDirectory() as scratch:
            small(Path(scratch), options.before)


if __name__ == "__main__":
    main()
