"""Finds or fetches the programs that jobs run."""

import os
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

from lab.builds.index import write_index

ROOT = Path(__file__).parents[2]
RIGS = ROOT / ".rigs/builds"
SYSTEM_PYTHON = "/usr/bin/python3"
_DEBIAN = {"curl", "git", "python3-venv", "util-linux"}
_PYPI = "pip setuptools wheel pytest pytest-cov pytest-timeout flake8 pylint mypy sphinx black"
_NPM = "typescript@5 eslint@8 mocha@10 jest@29 prettier@3"


def prepare(debian: set[str]) -> None:
    """Fetch what comes from PyPI and npm, and stop with a message if anything else is lacking."""
    if os.geteuid():
        raise SystemExit("jobs run in namespaces of their own, which takes root")
    if lacking := [package for package in sorted(debian | _DEBIAN) if not _installed(package)]:
        raise SystemExit(f"first run: apt-get install --no-install-recommends {' '.join(lacking)}")
    if lacking := [program for program in ("npm", "rustc") if not shutil.which(program)]:
        raise SystemExit(f"install {' and '.join(lacking)}: Node.js 20 in /usr/bin, Rust with clippy and rustfmt")
    for folder in ("runs", "cache", "node"):
        (RIGS / folder).mkdir(parents=True, exist_ok=True)
    (RIGS / "cache").chmod(0o777)
    if not (RIGS / "node/node_modules/.bin/jest").exists():
        subprocess.run(["npm", "install", "--prefix", RIGS / "node", *_NPM.split()], check=True)
    if not (RIGS / "py/bin/pytest").exists():
        subprocess.run([SYSTEM_PYTHON, "-m", "venv", RIGS / "py"], check=True)
        subprocess.run([RIGS / "py/bin/python", "-m", "pip", "install", *_PYPI.split()], check=True)
    for script in (RIGS / "py/bin").iterdir():
        if not script.is_symlink() and script.is_file() and (text := script.read_text()).startswith(f"#!{RIGS}"):
            script.write_text(re.sub(r"\A.*", "#!/usr/bin/env python", text))
    if not (RIGS / "index").exists():
        write_index(RIGS / "index")


@cache
def mounts() -> dict[str, str]:
    """Folders of this machine, by their names under a job's /opt/toolcache."""
    rust = subprocess.run(["rustc", "--print", "sysroot"], check=True, capture_output=True, text=True).stdout.strip()
    return {"rust": rust} | {name: str(RIGS / name) for name in ("py", "node", "index", "cache")}


def _installed(package: str) -> bool:
    status = subprocess.run(["dpkg-query", "-Wf", "${db:Status-Status}", package], capture_output=True, text=True)
    return status.stdout.startswith("installed")
