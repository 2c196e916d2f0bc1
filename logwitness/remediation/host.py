"""The executor for this machine: systemctl and nft, by fixed argument lists and never through a shell."""

import re
import socket
import subprocess
from collections.abc import Sequence
from ipaddress import ip_address

from logwitness.domain.action import Action, Change
from logwitness.remediation.executor import ExecutionError, RefusedError
from logwitness.remediation.policy import Network

# By default systemd gives a unit 90 seconds to stop, and as many to start.
TIMEOUT_SECONDS = 200

_UNIT = re.compile(r"[A-Za-z0-9][\w.@:\\-]*\.service", re.ASCII)
# A restart spreads to the units that the last three name.
_PROPERTIES = "Id,LoadState,ActiveState,Result,RefuseManualStart,RefuseManualStop,RequiredBy,BoundBy,ConsistsOf"
_ISOLATION = "logwitness_isolation"


class Host:
    """`keep` holds the networks that can still reach the machine once it is isolated."""

    def __init__(self, keep: Sequence[Network] = ()) -> None:
        self._keep = keep
        self._name = socket.gethostname()
        self.scope = f"systemd@{self._name}"

    def prepare(self, action: Action, target: str) -> Change:
        if action == "restart_service":
            return _restart(target)
        if action == "block_ip":
            summary = f"drop all packets from {target} by the nftables table {_table(target)}"
            return Change(action=action, target=target, summary=summary)
        if action == "isolate_server":
            return self._isolation(target)
        raise RefusedError("systemd routes no traffic, so there is nothing to reroute on a host")

    def apply(self, change: Change) -> None:
        if change.action == "restart_service":
            # A unit that has hit its start limit refuses a restart until the count is cleared.
            for verb in ("reset-failed", "restart"):
                _run("systemctl", "--no-ask-password", verb, "--", change.data["unit"])
        elif change.action == "block_ip":
            peer = ip_address(change.target)
            _replace(_table(change.target), {"prerouting": [f"{_family(peer.version)} saddr {peer} drop"]})
        else:
            chains = {"input": self._only("iif", "saddr"), "output": self._only("oif", "daddr"), "forward": ["drop"]}
            _replace(_ISOLATION, chains)

    def undo(self, change: Change) -> str:
        if change.action == "restart_service":
            raise RefusedError("a restart cannot be taken back")
        _replace(_table(change.target) if change.action == "block_ip" else _ISOLATION, {})
        return f"{change.target} may connect again"

    def _isolation(self, target: str) -> Change:
        if not same_host(target, self._name):
            raise RefusedError(f"{target} is not this machine, which is {self._name}")
        if not self._keep:
            raise RefusedError("nobody could log in to undo it: name the network that you come from with --protect")
        summary = f"cut {self._name} off from all but {', '.join(map(str, self._keep))} by the table {_ISOLATION}"
        return Change(action="isolate_server", target=target, summary=summary)

    def _only(self, interface: str, end: str) -> list[str]:
        kept = [f"{_family(network.version)} {end} {network} accept" for network in self._keep]
        # Without neighbour discovery, IPv6 would not reach the kept networks either.
        neighbours = "icmpv6 type { nd-neighbor-solicit , nd-neighbor-advert , nd-router-advert } accept"
        return [f"{interface} lo accept", neighbours, *kept, "drop"]


def same_host(one: str, other: str) -> bool:
    """Whether two host names agree. A log often gives the name without its domain."""
    one, other = sorted((one.lower(), other.lower()), key=len)
    return other == one or other.startswith(f"{one}.")


def _restart(service: str) -> Change:
    asked = f"{service.removesuffix('.service')}.service"
    if not _UNIT.fullmatch(asked):
        raise RefusedError(f"{service!r} is not the name of a unit")
    lines = _run("systemctl", "show", f"--property={_PROPERTIES}", "--", asked).splitlines()
    facts = {key: value for key, _, value in (line.partition("=") for line in lines)}
    if facts.get("LoadState") != "loaded" or not _UNIT.fullmatch(unit := facts.get("Id", "")):
        raise RefusedError(f"{asked} is {facts.get('LoadState', 'unknown')} on this machine")
    if "yes" in (facts.get("RefuseManualStart"), facts.get("RefuseManualStop")):
        raise RefusedError(f"{unit} may not be restarted by hand")
    if (facts.get("ActiveState"), facts.get("Result")) == ("inactive", "success"):
        raise RefusedError(f"{unit} was stopped on purpose or never started")
    others = [name for key in ("RequiredBy", "BoundBy", "ConsistsOf") for name in facts.get(key, "").split()]
    others = sorted({name for name in others if name.endswith(".service")})
    summary = f"run systemctl restart {unit}" + (f", which also restarts {', '.join(others)}" if others else "")
    return Change(
        action="restart_service", target=service, summary=summary, data={"unit": unit}, touches=(unit, *others)
    )


def _table(address: str) -> str:
    return f"logwitness_block_{ip_address(address).packed.hex()}"


def _family(version: int) -> str:
    return "ip" if version == 4 else "ip6"


def _replace(table: str, chains: dict[str, list[str]]) -> None:
    """Give a table of our own exactly these rules, or with none remove it. One call of nft is one transaction."""
    commands = [
        f"add table inet {table}",
        f"delete table inet {table}",
        *([f"add table inet {table}"] if chains else []),
    ]
    for hook, rules in chains.items():
        commands.append(f"add chain inet {table} on_{hook} {{ type filter hook {hook} priority 0 ; }}")
        commands += [f"add rule inet {table} on_{hook} {rule}" for rule in rules]
    _run("nft", *" ; ".join(commands).split())


def _run(*command: str) -> str:
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=TIMEOUT_SECONDS
        )
    except OSError as error:
        raise ExecutionError(f"{command[0]} cannot be run: {error.strerror}") from error
    except subprocess.TimeoutExpired as error:
        raise ExecutionError(f"{command[0]} did not end within {TIMEOUT_SECONDS} s") from error
    if done.returncode:
        raise ExecutionError(
            f"{command[0]} failed: {' '.join(done.stderr.split()) or f'exit status {done.returncode}'}"
        )
    return done.stdout
