"""`python -m lab.repairs.quiet`: watch healthy stacks under load, with their chronic noise, and count the alerts."""

import argparse
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from lab.repairs.agents import on_duty
from lab.repairs.healthy import healthy_logs
from lab.repairs.takes import FOLDER, UNTRAINED, serving
from lab.servers import stacks
from lab.servers.model import LabError, matches


def stay_quiet(name: str, minutes: float, folder: Path) -> bool:
    """Whether there was no alert, in a run that was healthy. The logs are kept."""
    stack, healthy = stacks.named(name), healthy_logs(name, folder)
    with serving(name) as running, on_duty("watch", running, healthy) as transcript:
        began = time.time()
        time.sleep(60 * minutes)
        shutil.copytree(running.log_folder, folder / "quiet" / name, dirs_exist_ok=True)
        lines = [(log, line) for log, text in running.logs().items() for line in text.splitlines()]
        outcomes = running.outcomes()
    noise, alerts = sum(matches(stack.noise, log, line) for log, line in lines), len(transcript.alerts())
    said = (
        f"{name}: {alerts} alerts in {minutes:g} minutes; {len(lines):,} lines, {noise:,} of them chronic noise; "
        f"{outcomes.count(False)} of {len(outcomes):,} requests failed"
    )
    print("\n".join([said, *(transcript.text(began) if alerts else ())]), flush=True)
    return not alerts and all(outcomes)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m lab.repairs.quiet", description=__doc__)
    parser.add_argument("stacks", nargs="*", default=UNTRAINED, metavar="STACK")
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--folder", type=Path, default=FOLDER, help="where the logs are kept")
    options = parser.parse_args()
    try:
        with ThreadPoolExecutor(len(options.stacks)) as pool:
            run = partial(stay_quiet, minutes=options.minutes, folder=options.folder.resolve())
            sys.exit(not all(list(pool.map(run, options.stacks))))
    except LabError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
