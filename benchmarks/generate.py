"""Seeded logs of any size for the benchmarks: a healthy half, and an incident half with one fault near its end.

python benchmarks/generate.py FOLDER --megabytes 100 --kind openstack

With `--logs`, real OpenStack logs are dealt out to the two halves instead, and no fault is added.
"""

import argparse
import json
import random
import re
import string
import tomllib
import uuid
from collections import Counter
from datetime import datetime, timedelta
from functools import cache
from itertools import cycle
from pathlib import Path

import polars as pl

KINDS = ("openstack", "json", "container", "different")
FAULT = "No space left on device"

_MESSAGES = tomllib.loads(Path(__file__).with_name("openstack.toml").read_text(encoding="utf-8"))
_START = datetime(2026, 3, 2)
# Each round writes this many lines to each service's file, and covers this much time.
_ROUND_LINES, _ROUND_TIME = 8000, timedelta(seconds=100)
_POOL = 100_000
_STAMPS = {"stamp": "%Y-%m-%d %H:%M:%S%.3f", "iso": "%Y-%m-%dT%H:%M:%S%.6f"}
_HEADER = re.compile(
    r"(?P<time>\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{3}) (?P<pid>\d+) (?P<level>[A-Z]+) (?P<logger>\S+) "
    r"(?:\[(?P<context>(?:-|req-)[^\]]*)\] )?"
)
_FIELD = re.compile(r"<(\w+)>")


def generate(folder: Path, size: int, kind: str) -> tuple[Path, Path]:
    """Write about `size` bytes in all, and return the healthy folder and the incident's."""
    sides = folder / "healthy", folder / "incident"
    turn = 0
    for side in sides:
        side.mkdir(parents=True)
        written = 0
        while written < size / 2:
            # A small log gets short rounds, so that it comes out near its size.
            lines = min(_ROUND_LINES, max(50, int(size / 2 - written) // 3000))
            for service, messages in _MESSAGES.items():
                with (side / f"{service}.log").open("ab") as file:
                    before = file.tell()
                    frame = _round(_DIFFERENT if kind == "different" else messages, lines, turn, service, kind)
                    frame.write_csv(file, include_header=False, quote_style="never")
                    written += file.tell() - before
            turn += 1
    _add_fault(sides[1] / "nova-compute.log", _START + turn * _ROUND_TIME, kind)
    return sides


def deal(source: Path, folder: Path, size: int, kind: str) -> tuple[Path, Path]:
    """Files of one name are joined, and go to the two sides in turn. They are used again only if they are too few."""
    turns: Counter[str] = Counter()
    sides, written = (folder / "healthy", folder / "incident"), 0
    for side in sides:
        side.mkdir(parents=True)
    for path in cycle(path for path in sorted(source.rglob("*.log*")) if path.stat().st_size):
        name = f"{path.parent.name}-{path.name.partition('.log')[0]}.log"
        with (sides[turns[name] % 2] / name).open("ab") as file:
            written += file.write(path.read_bytes() if kind == "openstack" else _wrapped(path, kind))
        turns[name] += 1
        if written >= size:
            break
    return sides


def _wrapped(path: Path, kind: str) -> bytes:
    """The file as a container runtime would keep it, or as a JSON logger would have written it."""
    records: list[dict[str, str]] = []
    for line in path.read_text(encoding="utf-8", errors="replace").split("\n")[:-1]:
        if header := _HEADER.match(line):
            fields = header.groupdict() | {"time": header["time"].replace(" ", "T") + "Z", "msg": line[header.end() :]}
            records.append({"time": fields["time"], "msg": line} if kind == "container" else fields)
        elif records:
            records[-1]["msg"] += "\n" + line
    if kind == "json":
        return "".join(json.dumps(record) + "\n" for record in records).encode()
    lines = (f"{each['time'][:-1]}000000Z stdout F {line}\n" for each in records for line in each["msg"].split("\n"))
    return "".join(lines).encode()


# Of these lines, one in twenty is an error, and none has a fixed word.
_DIFFERENT = [
    f"{level} app.worker " + " ".join(["<word>"] * words)
    for words in range(6, 26)
    for level in ["ERROR" if words == 12 else "INFO"]
]


def _round(messages: list[str], lines: int, turn: int, service: str, kind: str) -> pl.DataFrame:
    """Lines in order of time. The nth message is n times rarer than the first, as in real logs."""
    rng = random.Random(f"{service} {turn}")
    weights = [1 / rank for rank in range(1, len(messages) + 1)]
    rows = pl.DataFrame({"rank": rng.choices(range(len(messages)), weights, k=lines)}).with_row_index("row")
    time = pl.lit(_START + turn * _ROUND_TIME) + pl.col("row").cast(pl.Int64) * (_ROUND_TIME / lines)
    parts = [
        part.lazy().select("row", text=_filled(_line(messages[rank], kind), time, rng))
        for (rank,), part in sorted(rows.partition_by("rank", as_dict=True).items())
    ]
    return pl.concat(parts).sort("row").select("text").collect()


def _line(message: str, kind: str) -> str:
    """A whole line, whose fields are still to be filled."""
    level, logger, text = message.split(" ", 2)
    if kind == "json":
        fields = {"time": "<iso>Z", "level": level.lower(), "logger": logger, "msg": text, "request_id": "<uuid>"}
        return json.dumps(fields | {"user": "<hex>", "project": "<hex>", "pid": 2931})
    line = f"<stamp> 2931 {level} {logger} [req-<uuid> <hex> <hex> - default default] {text}"
    return f"<iso>000Z stdout F {line}" if kind == "container" else line


def _filled(line: str, time: pl.Expr, rng: random.Random) -> pl.Expr:
    def value(field: str) -> pl.Expr:
        if field in _STAMPS:
            return time.dt.to_string(_STAMPS[field])
        return pl.lit(_pool(field)).gather(pl.col("row").hash(rng.getrandbits(32)) % _POOL)

    return pl.concat_str(value(piece) if place % 2 else pl.lit(piece) for place, piece in enumerate(_FIELD.split(line)))


@cache
def _pool(field: str) -> pl.Series:
    rng = random.Random(field)
    makers = {
        "uuid": lambda: str(uuid.UUID(int=rng.getrandbits(128), version=4)),
        "hex": lambda: rng.randbytes(16).hex(),
        "port": lambda: f"{rng.randbytes(4).hex()}-{rng.randbytes(1).hex()}",
        "mac": lambda: "fa:16:3e:" + rng.randbytes(3).hex(":"),
        "ip": lambda: f"10.0.{rng.randrange(256)}.{rng.randrange(256)}",
        "n": lambda: str(rng.randrange(1, 5000)),
        "seconds": lambda: f"{rng.random():.3f}",
        "word": lambda: "".join(rng.choices(string.ascii_lowercase, k=rng.randrange(3, 10))),
    }
    return pl.Series([makers[field]() for _ in range(_POOL)])


def _add_fault(log: Path, time: datetime, kind: str) -> None:
    line = _line(
        f"ERROR nova.compute.manager [instance: <uuid>] Instance failed to spawn: OSError: [Errno 28] {FAULT}", kind
    )
    times = pl.lit(time) + pl.duration(seconds=pl.col("row"))
    lines = pl.DataFrame({"row": range(5)}).select(_filled(line, times, random.Random(0)))
    with log.open("ab") as file:
        lines.write_csv(file, include_header=False, quote_style="never")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--megabytes", type=float, default=100)
    parser.add_argument("--kind", choices=KINDS, default="openstack")
    parser.add_argument("--logs", type=Path, help="a folder of real OpenStack logs")
    options = parser.parse_args()
    wanted = options.folder, int(options.megabytes * 1e6), options.kind
    print(*(deal(options.logs, *wanted) if options.logs else generate(*wanted)))
