"""Records CI jobs on tiny projects, with real compilers, package managers, linters and test runners.

    python -m lab.builds                  record everything into logwitness/corpus/*/recorded/builds-*.tar.xz
    python -m lab.builds rust go --show   record these projects, and print the marked lines for review

It needs Linux and root: each job runs as an ordinary user in mount, network and process namespaces of its own, where
only a package index on 127.0.0.1 answers. `tools.py` names the Debian packages to install, and fetches the rest into
`.rigs/builds/`. Finished runs are kept in `.rigs/builds/runs/`, so a change of labels needs no new run.

| File | Holds |
| --- | --- |
| `projects/{open,locked}/*.toml` | A project's files, its pipelines, their faults, and the patterns of each cause. |
| `chores.toml` | Steps that any job may have: version dumps, package lists, retries, uploads, cleanup. |
| `plan.py` | Which incidents there are, and the steps of each job. |
| `sandbox.py`, `index.py` | The runner, and the packages that its index serves. |
| `framing.py` | The lines that Travis CI, GitHub Actions, GitLab, Jenkins or `set -x` put around the steps. |
| `marks.py`, `record.py` | Labels, neutral values and incidents. |

A step's output is real. The framing is an imitation: no CI server runs. The baseline is the same job with no fault and
no decoy, and about three incidents share one. A cause is what its model-written patterns match in a failed step. An
`insufficient_evidence` job is cut off before its cause, is killed, or sends its output to a file that is not kept.
Locked projects share the framing and the general chores with open ones, but no build or test program.
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from lab.builds import tools
from lab.builds.plan import cases
from lab.builds.project import load_projects
from lab.builds.record import MisfireError, record, review
from logwitness.corpus.recorded import write_recorded


def main(arguments: Sequence[str] = ()) -> None:
    """Record the named projects, or all. A project in which a job misfires keeps its old archive."""
    projects = load_projects()
    parser = argparse.ArgumentParser(prog="python -m lab.builds", description="Record labelled CI jobs.")
    parser.add_argument("projects", nargs="*", help=f"any of: {', '.join(projects)}")
    parser.add_argument("--jobs", type=int, default=2, help="how many jobs run at once")
    parser.add_argument("--show", action="store_true", help="print the cause and symptom lines")
    options = parser.parse_args(arguments)
    if unknown := set(options.projects) - set(projects):
        parser.error(f"no such project: {', '.join(sorted(unknown))}")
    chosen = [projects[name] for name in options.projects or projects]
    tools.prepare({package for project in chosen for package in project.debian})
    misfires = []
    for project in chosen:
        with ThreadPoolExecutor(options.jobs) as pool:
            futures = [pool.submit(record, case) for case in cases(project)]
        incidents = []
        for future in futures:
            try:
                incidents.append(future.result())
            except MisfireError as error:
                misfires.append(error)
                print(error, flush=True)
        if options.show:
            print(*map(review, incidents), sep="\n")
        if len(incidents) == len(futures):
            archive = tools.ROOT / f"logwitness/corpus/{project.part}/recorded/builds-{project.name}.tar.xz"
            archive.parent.mkdir(parents=True, exist_ok=True)
            write_recorded(archive, incidents)
            print(archive.name, dict(Counter(incident.label.verdict for incident in incidents)), flush=True)
    if misfires:
        raise SystemExit(f"{len(misfires)} jobs did not go as declared")
