"""Runs one job: reads its description from stdin, and prints what each step wrote, both as JSON.

`unshare` starts this file as process 1 of new namespaces, so its mounts, its server and every process end with it.
"""

import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
import termios
import threading
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

_USER = 2000
_SET_INTERFACE_FLAGS = 0x8914
_STEP_SECONDS = 300
_RETRY = """retry() {
  local n
  for n in 1 2 3; do "$@" && return; echo "The command \\"$*\\" failed. Retrying, $n of 3." >&2; done
  return 1
}
travis_retry() { retry "$@"; }
"""
_asked: Counter[str] = Counter()


class Index(SimpleHTTPRequestHandler):
    """Serves packages. A path under /flaky/ works at the third try, and uploads are refused."""

    def do_GET(self) -> None:
        _asked[self.path] += 1
        if self.path.startswith("/flaky/"):
            if _asked[self.path] < 3:
                return self.send_error(503)
            self.path = "/npm/acme-core"
        return super().do_GET()

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_error(401 if "coverage" in self.path else 502)

    def log_message(self, format: str, *args: object) -> None:
        pass


def furnish(job: dict[str, Any]) -> None:
    """Give the job neutral folders, a user, a host name and the index."""
    for folder in ("/home", "/opt", "/srv", "/tmp"):
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1g", "tmpfs", folder], check=True)
    for name, source in job["mounts"].items():
        Path("/opt/toolcache", name).mkdir(parents=True)
        subprocess.run(["mount", "--bind", source, f"/opt/toolcache/{name}"], check=True)
    user, home = job["env"]["USER"], job["env"]["HOME"]
    for name, text in {
        "passwd": f"root:x:0:0::/:/bin/sh\n{user}:x:{_USER}:{_USER}::{home}:/bin/bash\n",
        "group": f"root:x:0:\n{user}:x:{_USER}:\n",
        "hosts": f"127.0.0.1 localhost {job['host']}\n",
    }.items():
        Path("/opt", name).write_text(text)
        subprocess.run(["mount", "--bind", f"/opt/{name}", f"/etc/{name}"], check=True)
    socket.sethostname(job["host"])
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", 1))
    server = ThreadingHTTPServer(("127.0.0.1", 8081), partial(Index, directory="/opt/toolcache/index"))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    os.setgroups([])
    os.setgid(_USER)
    os.setuid(_USER)


def commit(job: dict[str, Any], files: dict[str, str], command: str, message: str) -> None:
    """Add a commit to the repository that the job checks out."""
    for name, text in files.items():
        path = Path(job["origin"], name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755 if text.startswith("#!") else 0o644)
    script = f'git -c init.defaultBranch=main init -q\n{command}\ngit add -A\ngit commit -q --allow-empty -m "$0"'
    subprocess.run(["bash", "-ec", script, message], cwd=job["origin"], env=job["env"], stdout=sys.stderr, check=True)


def run(job: dict[str, Any], step: dict[str, Any]) -> dict[str, Any]:
    """The step's merged output, each line with its time, and its exit status."""
    reader, writer = os.openpty() if job["pty"] else os.pipe()
    if job["pty"]:
        termios.tcsetwinsize(writer, (40, 120))
    Path("/tmp/retry.sh").write_text(_RETRY)
    Path("/tmp/step.sh").write_text(f"{step['command']}\n")
    started = time.time()
    process = subprocess.Popen(
        [
            "timeout",
            "-s",
            "KILL",
            str(step["killed_after"] or _STEP_SECONDS),
            "bash",
            "-eo",
            "pipefail",
            "/tmp/step.sh",
        ],
        cwd=job["folder"],
        env=job["env"] | {"BASH_ENV": "/tmp/retry.sh"},
        stdin=subprocess.DEVNULL,
        stdout=writer,
        stderr=writer,
    )
    os.close(writer)
    lines = []
    # Reading a pty whose other end is closed raises an error.
    with os.fdopen(reader, "rb") as output, suppress(OSError):
        for line in output:
            lines.append((time.time(), line.decode(errors="replace").removesuffix("\n")))
    status = process.wait()
    return {"started": started, "ended": time.time(), "lines": lines, "status": 128 - status if status < 0 else status}


def main() -> None:
    job = json.load(sys.stdin)
    furnish(job)
    Path(job["folder"]).mkdir(parents=True)
    for each in job["commits"]:
        commit(job, **each)
    results = []
    failed_in = None
    for step in job["steps"]:
        carries_on = job["carries_on"] and failed_in == step["phase"] == "script"
        if failed_in and step["phase"] != "after" and not carries_on:
            continue
        if step["on_failure"] and not failed_in:
            continue
        results.append(step | run(job, step))
        if results[-1]["status"] and step["phase"] != "after":
            failed_in = step["phase"]
    json.dump(results, sys.stdout)


if __name__ == "__main__":
    main()
