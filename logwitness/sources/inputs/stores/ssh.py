"""A host's files and journal, through OpenSSH's own client, and so with the user's keys, agent and jump hosts."""

import json
import os
import re
import select
import shlex
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from logwitness.errors import InputError, UnavailableError
from logwitness.sources.inputs.contents import Found, examine
from logwitness.sources.inputs.journal import FIELDS, UNIT
from logwitness.sources.inputs.logfile import LogFile, Problem, describe
from logwitness.sources.inputs.names import stream_of
from logwitness.sources.inputs.spool import Spool
from logwitness.sources.inputs.stores.address import Address
from logwitness.sources.inputs.stores.store import ANSWER_SECONDS, CONNECT_SECONDS, SECOND, Entry, Span, StoreError

# All of it is copied to a temporary file, and then unpacked beside that.
MOST_BYTES = 2 << 30
_HOST = re.compile(r"(?:\w[\w.-]*@)?(?:\w[\w.-]*|\[[0-9A-Fa-f:]+\])(?::\d{1,5})?")


class Host:
    """The host of an address, and the commands that read it. Nothing else is ever run there."""

    def __init__(self, address: Address, config: Path | None) -> None:
        self.name, _, self.path = address.target.partition("/")
        address.only(*(() if self.path else ("unit",)))
        self._units = address.values("unit")
        if not _HOST.fullmatch(self.name) or not all(map(UNIT.fullmatch, self._units)) or "\0" in self.path:
            raise InputError(f"{address}: write it as ssh://USER@HOST:PORT/var/log/PATH, or 'ssh://HOST?unit=NAME'")
        options = ("BatchMode=yes", f"ConnectTimeout={CONNECT_SECONDS * 2}", "ServerAliveInterval=15", "LogLevel=ERROR")
        self._ssh = ["ssh", "-T", *(["-F", str(config)] if config else []), *(f"-o{option}" for option in options)]

    @property
    def files(self) -> str:
        """The path as a shell word, from the root. Only `*` is special in it."""
        return "./" + "*".join(piece and shlex.quote(piece) for piece in self.path.rstrip("/").split("*"))

    def journal(self, *options: str) -> str:
        """The script that prints its journal."""
        command = ["journalctl", "--no-pager", "--all", "--output=json", f"--output-fields={FIELDS}", *options]
        return shlex.join([*command, *(f"--unit={unit}" for unit in self._units)])

    def tail(self, path: str, first_line: int) -> str:
        """The script that prints a file from this line on, for ever."""
        return f"tail -F -n +{first_line} {shlex.quote('./' + path)}"

    def line_counts(self) -> dict[str, int]:
        """The files that the path names, each with its number of lines."""
        with self.running(f"find -L {self.files} -type f -exec wc -l {{}} +") as pieces:
            listing = b"".join(pieces).decode(errors="replace")
        return {path: int(lines) for lines, path in re.findall(r"(?m)^ *(\d+) \./(.+)$", listing)}

    def command(self, script: str) -> list[str]:
        """The command line that runs a script there, whatever the user's shell."""
        return [*self._ssh, "--", f"ssh://{self.name}", f"sh -c {shlex.quote('cd / && ' + script)}"]

    @contextmanager
    def running(self, script: str) -> Iterator[Iterator[bytes]]:
        """A script's output, piece by piece. If the script fails, the last piece is followed by a StoreError."""
        with tempfile.TemporaryFile() as errors:
            try:
                process = subprocess.Popen(
                    self.command(script), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors
                )
            except OSError as error:
                raise UnavailableError(f"ssh://{self.name} needs ssh: {describe(error)}") from error

            def pieces() -> Iterator[bytes]:
                assert process.stdout is not None
                while select.select([process.stdout], [], [], ANSWER_SECONDS)[0]:
                    if piece := os.read(process.stdout.fileno(), 1 << 20):
                        yield piece
                        continue
                    status = process.wait()
                    errors.seek(0)
                    said = " ".join(errors.read(500).decode(errors="replace").split())
                    # journalctl succeeds for a user who may read only some of the journal, and says so in a hint.
                    if status or said.startswith("Hint:"):
                        raise StoreError(said or f"exit status {status}")
                    return
                raise StoreError(f"nothing came for {ANSWER_SECONDS} s")

            with process:
                try:
                    yield pieces()
                finally:
                    process.kill()


class Journal:
    """`ssh://HOST`, or `ssh://HOST?unit=NAME`."""

    link = ""

    def __init__(self, address: Address, config: Path | None) -> None:
        self._host = Host(address, config)

    def parts(self) -> list[str]:
        return [""]

    def entries(self, part: str, span: Span) -> Iterator[Entry]:
        script = self._host.journal(f"--since=@{span.start // SECOND}", f"--until=@{span.end // SECOND + 1}")
        rest = b""
        with self._host.running(script) as pieces:
            for piece in pieces:
                *lines, rest = (rest + piece).split(b"\n")
                # What a login script prints comes first.
                for line in (line for line in lines if line.startswith(b"{")):
                    if span.start <= (entry := _journal_entry(line)).time < span.end:
                        yield entry

    def close(self) -> None:
        """Each reading has a connection of its own."""


def _journal_entry(line: bytes) -> Entry:
    try:
        fields = json.loads(line.decode(errors="replace"))
        # The order of the fields differs from one reading to the next.
        kept = {key: fields[key] for key in ("__REALTIME_TIMESTAMP", *FIELDS.split(",")) if key in fields}
        when, text = int(fields["__REALTIME_TIMESTAMP"]) * 1000, json.dumps(kept, ensure_ascii=False)
        return Entry(when, fields["__CURSOR"], "journal", "", text)
    except (ValueError, KeyError) as error:
        raise StoreError("journalctl printed something other than an entry") from error


def copy_files(address: Address, config: Path | None, spool: Spool, encoding: str = "utf-8") -> Iterator[Found]:
    """The files, folders or glob that an address names. They come as one tar, which keeps their names and dates."""
    host, start = Host(address, config), spool.size
    try:
        # Status 1 is GNU tar's for a file that grew while it was read, as logs do.
        script = f"ls -d {host.files} >/dev/null && {{ tar chf - {host.files}; [ $? -le 1 ]; }}"
        with host.running(script) as pieces:
            for piece in pieces:
                spool.add([piece])
                if spool.size - start > MOST_BYTES:
                    raise StoreError(f"over {MOST_BYTES >> 30} GiB, the limit; name fewer files")
    except StoreError as error:
        if spool.size == start:
            raise UnavailableError(f"{address}: {error}") from error
        yield Problem(str(address), f"not all of it was read: {error}")
    extent, root = spool.since(start), f"ssh://{host.name}"
    for found in examine(
        LogFile(root, "", "", extent.length, modified=time.time(), extent=extent), spool, None, encoding
    ):
        path = found.path.replace(f"{root}!/./", f"{root}/", 1).replace(f"{root}!/", f"{root}/", 1)
        if isinstance(found, Problem):
            yield replace(found, path=path)
        else:
            yield replace(found, path=path, stream=stream_of(path.removeprefix(f"{root}/")))
