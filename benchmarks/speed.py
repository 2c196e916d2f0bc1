"""Times a whole `--compare` beside Drain3's parsing, logreduce's diff and lnav's indexing, in one run.

    python benchmarks/speed.py --megabytes 1000 [--kind different | --logs FOLDER] [--no-peers]

Install the `bench` extra in an environment of its own: Drain3 pins a cachetools too old for the `triage` extra.
The peers get a smaller set of the same logs. lnav is timed if it is on PATH.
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

from generate import FAULT, KINDS

LOGWITNESS = [sys.executable, "-m", "logwitness"]
PEER_BYTES = 20_000_000
# logreduce exits with this when it finds no anomaly.
NO_ANOMALY = 4
DRAIN3 = """
import pathlib, sys
from drain3 import TemplateMiner
from drain3.template_miner_config import TemplateMinerConfig
miner = TemplateMiner(config=TemplateMinerConfig())
for path in pathlib.Path(sys.argv[1]).glob("*/*.log"):
    for line in path.open(errors="replace"):
        miner.add_log_message(line)
"""


def timed(command: list[str], home: Path) -> tuple[float, float, str]:
    """The seconds, the peak resident memory in MB, and what it printed."""
    environment = os.environ | {"LOGWITNESS_HOME": os.environ.get("LOGWITNESS_HOME", str(home))}
    with tempfile.TemporaryFile("w+") as output:
        began = time.perf_counter()
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        output.seek(0)
        if os.waitstatus_to_exitcode(status) not in (0, NO_ANOMALY):
            raise SystemExit(f"{command[0]} failed: {output.read()[-1000:]}")
        return seconds, usage.ru_maxrss / 1000, output.read()


def make(folder: Path, size: int, kind: str) -> tuple[list[str], float]:
    """Both sides' folders, and their size in MB. Another process writes them, whose memory no child inherits."""
    script = [sys.executable, str(Path(__file__).with_name("generate.py")), str(folder)]
    subprocess.run([*script, "--megabytes", str(size / 1e6), "--kind", kind], check=True, stdout=subprocess.DEVNULL)
    sides = [str(folder / "healthy"), str(folder / "incident")]
    return sides, sum(path.stat().st_size for path in folder.glob("*/*.log")) / 1e6


def repeat(logs: Path, folder: Path, size: int) -> tuple[list[str], float]:
    """Real logs, each file written again and again, on both sides."""
    files = [path for path in sorted(logs.rglob("*")) if path.is_file()]
    rounds = max(1, round(size / 2 / sum(path.stat().st_size for path in files)))
    sides = [folder / "healthy", folder / "incident"]
    for side in sides:
        side.mkdir(parents=True)
        for path in files:
            with (side / f"{'-'.join(path.relative_to(logs).parts).removesuffix('.log')}.log").open("wb") as copy:
                copy.writelines([path.read_bytes()] * rounds)
    return [*map(str, sides)], sum(path.stat().st_size for path in folder.glob("*/*.log")) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=1000)
    parser.add_argument("--kind", choices=KINDS, default="openstack")
    parser.add_argument("--logs", type=Path, help="a folder of real logs, in place of generated ones")
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def show(name: str, command: list[str], megabytes: float) -> tuple[float, str]:
            seconds, memory, output = timed(command, folder)
            print(
                f"{name:<22}{megabytes:>8.0f} MB{seconds:>8.1f} s{megabytes / seconds:>8.1f} MB/s{memory:>7.0f} MB peak"
            )
            return megabytes / seconds, output

        def logs(name: str, size: int) -> tuple[list[str], float]:
            return (
                repeat(options.logs, folder / name, size) if options.logs else make(folder / name, size, options.kind)
            )

        sides, size = logs("large", int(options.megabytes * 1e6))
        ours, output = show(
            "logwitness --compare", [*LOGWITNESS, "--compare", *sides, "--llm=none", "--format=json"], size
        )
        if not options.logs:
            print("  it found the planted fault:", FAULT in json.loads(output)["evidence"][0]["text"])
        if not options.no_peers:
            # Drain3 slows down with each new template, and would take many minutes over the whole set of those.
            sides, size = logs("peers", PEER_BYTES // 10 if options.kind == "different" else PEER_BYTES)
            drain, _ = show("Drain3, parsing only", [sys.executable, "-c", DRAIN3, str(folder / "peers")], size)
            show("logreduce diff", [str(Path(sys.executable).with_name("logreduce")), "diff", *sides], size)
            if lnav := shutil.which("lnav"):
                count = ";SELECT log_level, count(*) FROM all_logs GROUP BY 1"
                show("lnav, index and count", [lnav, "-n", "-c", count, *sides], size)
            print(f"  logwitness reads {ours / drain:.1f} times as fast as Drain3 parses")
        sides, _ = make(folder / "small", 1_000_000, "openstack")
        for name, flags in {
            "--help": ["--help"],
            "1 MB, rules": ["--compare", *sides, "--llm=none", "--classifier=none"],
            "1 MB, defaults": ["--compare", *sides],
        }.items():
            print(f"{name:<22}{statistics.median(timed([*LOGWITNESS, *flags], folder)[0] for _ in range(5)):>19.2f} s")


if __name__ == "__main__":
    main()
