"""Says what a stack needs that this machine lacks."""

import os
import shutil
import subprocess
from functools import cache

from lab.servers.model import LabError, Stack

_ALWAYS = "iproute2 openssl procps python3 util-linux"


@cache
def _installed() -> frozenset[str]:
    listing = subprocess.check_output(["dpkg-query", "-W", "-f", "${db:Status-Status} ${Package}\n"], text=True)
    return frozenset(line.split()[1] for line in listing.splitlines() if line.startswith("installed "))


def require(*stacks: Stack) -> None:
    if not shutil.which("dpkg-query") or os.geteuid() != 0:
        raise LabError("the servers need Debian 12, and root to make their namespaces")
    wanted = {package for stack in stacks for package in f"{_ALWAYS} {stack.packages}".split()}
    if lacking := sorted(wanted - _installed()):
        raise LabError(f"first run: apt-get install --no-install-recommends {' '.join(lacking)}")
