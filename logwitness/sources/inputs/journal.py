"""The systemd journal, read through journalctl."""

import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from functools import partial

from logwitness.errors import InputError, UnavailableError
from logwitness.sources.inputs.contents import Found
from logwitness.sources.inputs.logfile import LogFile, Problem, describe
from logwitness.sources.inputs.spool import Spool

# A journal can hold years. This is days of a busy host, and about 100 MB.
NEWEST_ENTRIES = 250_000

UNIT = re.compile(r"[\w:.\\@*][\w:.\\@*-]*|")
FIELDS = "MESSAGE,PRIORITY,SYSLOG_IDENTIFIER,_COMM,_HOSTNAME,_SYSTEMD_UNIT"


def collect(unit: str, spool: Spool) -> Iterator[Found]:
    """The newest entries of one unit, or of all."""
    path = f"journal:{unit}"
    if not UNIT.fullmatch(unit):
        raise InputError(f"{path}: not the name of a unit; write it as in journal:nginx.service")
    command = ["journalctl", "--no-pager", "--all", "--output=json", f"--output-fields={FIELDS}"]
    command += [f"--lines={NEWEST_ENTRIES}", *([f"--unit={unit}"] if unit else [])]
    entries, start = 0, spool.size
    with tempfile.TemporaryFile() as errors:
        try:
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors)
        except OSError as error:
            raise UnavailableError(f"{path} needs journalctl, which cannot be run: {describe(error)}") from error
        with process:
            assert process.stdout is not None
            for chunk in iter(partial(process.stdout.read, 1 << 20), b""):
                entries += chunk.count(b"\n")
                spool.add([chunk])
        errors.seek(0)
        said = " ".join(errors.read(2000).decode(errors="replace").split())
    if not entries:
        raise InputError(f"{path}: journalctl gave no entries" + (f": {said}" if said else ""))
    if said or process.returncode:
        yield Problem(path, f"may be incomplete: journalctl said: {said or f'exit status {process.returncode}'}")
    if entries >= NEWEST_ENTRIES:
        reason = f"only the newest {NEWEST_ENTRIES:,} entries were read; for others, pipe in: journalctl -o json"
        yield Problem(path, reason + " --since TIME --until TIME")
    extent = spool.since(start)
    service = unit.removesuffix(".service") or "journal"
    yield LogFile(path, path, service, extent.length, recheckable=False, modified=time.time(), extent=extent)
