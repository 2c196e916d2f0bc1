"""`python -m lab.repairs`: put each fault of some stacks to the oracle and to the agents, and score them."""

import argparse
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from pathlib import Path

from lab.repairs.agents import AGENTS
from lab.repairs.healthy import healthy_logs
from lab.repairs.oracle import Truth, establish
from lab.repairs.scores import Scored, figures
from lab.repairs.takes import FOLDER, UNTRAINED
from lab.repairs.trial import Result, meet_asides, meet_fault
from lab.servers import stacks
from lab.servers.model import Fault, LabError, Stack
from lab.servers.packages import require
from lab.servers.supervised import added_faults, for_trial

_Takes = dict[Path, Callable[[], Truth | Result]]


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m lab.repairs", description=__doc__)
    parser.add_argument("stacks", nargs="*", default=UNTRAINED, metavar="STACK", help="default: forum and telemetry")
    parser.add_argument("--fault", action="append", help="only this fault; repeatable")
    parser.add_argument("--agent", action="append", choices=AGENTS, help="only this agent")
    parser.add_argument("--jobs", type=int, default=8, help="takes to run at once")
    parser.add_argument(
        "--folder", type=Path, default=FOLDER, help="where takes are kept; those there are not repeated"
    )
    options = parser.parse_args(arguments)
    folder, agents = options.folder.resolve(), options.agent or AGENTS
    try:
        chosen = [for_trial(stacks.named(name)) for name in options.stacks]
        require(*chosen)
        faults = [
            (one, fault) for one in chosen for fault in one.faults if fault.name in (options.fault or [fault.name])
        ]
        if lacking := set(options.fault or ()) - {fault.name for _, fault in faults}:
            raise LabError(f"these stacks have no fault {min(lacking)!r}")
        calm = [] if options.fault else chosen
        with ThreadPoolExecutor(options.jobs) as pool:
            healthy = dict(
                zip(options.stacks, pool.map(partial(healthy_logs, folder=folder), options.stacks), strict=True)
            )
            takes: _Takes = {
                _path(folder, agent, one, "asides"): partial(meet_asides, agent, one, healthy[one.name])
                for agent in agents
                for one in calm
            }
            for one, fault in faults:
                takes[_path(folder, "oracle", one, fault.name)] = partial(establish, one, fault)
                for agent in agents:
                    takes[_path(folder, agent, one, fault.name)] = partial(
                        meet_fault, agent, one, fault, healthy[one.name]
                    )
            list(pool.map(_play, takes, takes.values()))
    except LabError as error:
        sys.exit(str(error))
    for agent in agents:
        scored = list(_scored(folder, agent, faults))
        paths = (_path(folder, agent, one, "asides") for one in calm)
        asides = [Result(**json.loads(path.read_text())) for path in paths if path.exists()]
        rows = (f"{title:<52}{figure}" for title, figure in figures(scored, asides))
        print(f"\n== {agent}", *scored, "", *rows, sep="\n")


def _path(folder: Path, who: str, stack: Stack, take: str) -> Path:
    return folder / who / f"{stack.name}-{take}.json"


def _play(path: Path, take: Callable[[], Truth | Result]) -> None:
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(asdict(take()), indent=1, ensure_ascii=False))
    except LabError as error:
        print(f"{path.parent.name}, {path.stem}: not played: {error}", file=sys.stderr)


def _scored(folder: Path, agent: str, faults: Sequence[tuple[Stack, Fault]]) -> Iterator[Scored]:
    for stack, fault in faults:
        oracle, played = (_path(folder, who, stack, fault.name) for who in ("oracle", agent))
        if not (oracle.exists() and played.exists()):
            print(f"{played.stem}: left out: a take is missing, and a second run will play it", file=sys.stderr)
        elif (truth := Truth(**json.loads(oracle.read_text()))).kind == "unfelt":
            print(f"{played.stem}: left out: the client does not feel it", file=sys.stderr)
        else:
            added = fault.name in (one.name for one in added_faults(stacks.named(stack.name)))
            yield Scored(played.stem, fault, added, truth, Result(**json.loads(played.read_text())))
