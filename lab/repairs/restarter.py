"""The baselines as a program: it restarts whatever logged the error, through the same executor as `watch`.

As `restart-down` it also has what supervisord and the kernel tell `watch`, and first restarts whatever is down.
"""

import sys
from contextlib import ExitStack
from datetime import timedelta

from logwitness.analysis.fetching import Fetcher
from logwitness.config import load_settings
from logwitness.domain.action import Change
from logwitness.evaluation.restarts import Restarter
from logwitness.remediation.supervisor.supervisord import Supervisord
from logwitness.sources.reading import ReadOptions
from logwitness.watch.cases import open_baseline
from logwitness.watch.following import open_feed
from logwitness.watch.roster import Roster

# Short enough to try every server of a stack before the deadline.
_PATIENCE = timedelta(seconds=7)


class _Announced(Supervisord):
    def apply(self, change: Change) -> None:
        print(f"  Done      {change.summary}", flush=True)
        super().apply(change)


def main(agent: str, logs: str, healthy: str, config: str) -> None:
    with ExitStack() as resources:
        baseline = resources.enter_context(open_baseline([healthy], Fetcher(load_settings()), ReadOptions()).logs)
        executor, feed = _Announced(config), open_feed([logs], resources)
        # Asked while the programs all run, so that the executor learns which logs each one writes.
        roster = Roster(executor.programs, feed.troubles.add, feed.now())
        restarter = Restarter(baseline, executor, _PATIENCE)
        print(f"Watching {logs}.", flush=True)
        restarter.run(
            feed,
            lambda: print(f"{feed.now():%H:%M:%S}  Alert 1: errors", flush=True),
            roster if agent == "restart-down" else None,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
