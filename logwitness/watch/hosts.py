"""Follows the journal or the files of another host, each through a connection that stays open."""

from contextlib import ExitStack

from logwitness.analysis.redaction import safe
from logwitness.config import Settings
from logwitness.errors import InputError, UnavailableError
from logwitness.sources.inputs.logfile import LogFile
from logwitness.sources.inputs.names import service_of, stream_of
from logwitness.sources.inputs.stores.address import Address
from logwitness.sources.inputs.stores.ssh import Host
from logwitness.sources.inputs.stores.store import StoreError
from logwitness.watch.pipes import Pipe, follow_command

# sshd by default begins to refuse connections when more than this many are logging in at once.
MOST_FILES = 10


def follow_host(address: Address, settings: Settings, resources: ExitStack, from_start: bool = False) -> list[Pipe]:
    """The files are those that the address names now; each is followed through its rotations."""
    host = Host(address, settings.ssh_config)

    def follow(file: LogFile, script: str, first_line: int = 1) -> Pipe:
        return resources.enter_context(follow_command(file, host.command(_while_connected(script)), first_line))

    if not address.has_files:
        file = LogFile(str(address), "journal", "journal", 0, recheckable=False)
        return [follow(file, host.journal("--follow", "--lines=0"))]
    pipes = []
    for path, lines in _current_files(host, address).items():
        file = LogFile(f"ssh://{host.name}/{path}", path, service_of(path), 0, recheckable=False)
        first_line = 1 if from_start else lines + 1
        pipes.append(follow(file, host.tail(path, first_line), first_line))
    return pipes


def _while_connected(script: str) -> str:
    """With no terminal, a command gets no signal when its connection ends. Its input does end, and that stops it."""
    return f"exec 3<&0 && {{ {{ cat <&3; kill $$; }} >/dev/null 2>&1 & exec {script}; }}"


def _current_files(host: Host, address: Address) -> dict[str, int]:
    try:
        listed = host.line_counts()
    except StoreError as error:
        raise UnavailableError(safe(f"{address}: {error}")) from error
    # Beside app.log, app.log.1 is its past.
    files = {path: lines for path, lines in listed.items() if stream_of(path) == path or stream_of(path) not in listed}
    if not 0 < len(files) <= MOST_FILES:
        raise InputError(f"{address}: {len(files)} files match, and from 1 to {MOST_FILES} can be followed over ssh")
    return files
