"""`python -m lab.servers`: record the takes that have no recording yet, label them all, and write the archives."""

import argparse
import json
import random
import sys
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

from lab.servers import stacks
from lab.servers.labelling import label
from lab.servers.model import WORKSPACE, LabError, Stack
from lab.servers.packages import require
from lab.servers.recording import Recording, Take, record, takes
from logwitness.corpus.parts import FOLDER
from logwitness.corpus.recorded import write_recorded

RECORDINGS = WORKSPACE / "recordings"


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m lab.servers", description=__doc__)
    parser.add_argument("stacks", nargs="*", default=stacks.NAMES, metavar="STACK", help=", ".join(stacks.NAMES))
    parser.add_argument("--jobs", type=int, default=16, help="takes to record at once")
    parser.add_argument("--label-only", action="store_true", help="record nothing")
    options = parser.parse_args(arguments)
    try:
        chosen = [stacks.named(name) for name in options.stacks]
        if not options.label_only:
            require(*chosen)
            _record_all([take for stack in chosen for take in takes(stack) if not _path(take).exists()], options.jobs)
    except LabError as error:
        sys.exit(str(error))
    for stack in chosen:
        _pack(stack)


def _path(take: Take) -> Path:
    return RECORDINGS / f"{take.name}.json"


def _record_all(wanted: Sequence[Take], jobs: int) -> None:
    RECORDINGS.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(_record, random.sample(wanted, len(wanted))))


def _record(take: Take) -> None:
    try:
        _path(take).write_text(json.dumps(asdict(record(take))))
    except LabError as error:
        print(f"{take.name}: not recorded: {error}", file=sys.stderr)


def _pack(stack: Stack) -> None:
    recorded = [take for take in takes(stack) if _path(take).exists()]
    recordings = [Recording(**json.loads(_path(take).read_text())) for take in recorded]
    # Alternating within each verdict keeps `healthy` independent of it.
    verdicts: Counter[str] = Counter()
    incidents = []
    for take, recording in zip(recorded, recordings, strict=True):
        try:
            incident = label(take, recording, recordings, healthy=verdicts[take.verdict] % 2 == len(stack.name) % 2)
        except LabError as error:
            print(f"{take.name}: left out: {error}", file=sys.stderr)
            continue
        verdicts[take.verdict] += 1
        incidents.append(incident)
    if incidents:
        write_recorded(FOLDER / stack.part / "recorded" / f"{stack.name}.tar.xz", incidents)
    print(f"{stack.name}: {len(incidents)} of {len(list(takes(stack)))} takes, {dict(verdicts)}")
