"""What the user allows: the approval mode, the allow-list, protected targets, the rate limit and the cool-down."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from fnmatch import fnmatchcase
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from math import ceil
from typing import Literal, get_args

from logwitness.domain.action import Attempt, Plan
from logwitness.errors import InputError
from logwitness.remediation.actions import ACTIONS
from logwitness.remediation.peers import address

Approval = Literal["dry-run", "ask", "auto"]
Network = IPv4Network | IPv6Network

HOUR = timedelta(hours=1)
LONGEST_COOL_DOWN = timedelta(days=365)
# A peer in these is as likely the site's own load balancer as an attacker.
_INTERNAL = ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7")


@dataclass(frozen=True)
class Policy:
    """`allow` holds `ACTION`, `ACTION:TARGET` or `*`. A target, there and in `protect`, is a glob or a network."""

    approve: Approval = "dry-run"
    allow: tuple[str, ...] = ()
    protect: tuple[str, ...] = ()
    per_hour: int = 6
    cool_down: float = 300.0

    def __post_init__(self) -> None:
        if self.approve not in get_args(Approval):
            raise InputError(f"--approve must be one of {', '.join(get_args(Approval))}, not {self.approve!r}")
        if self.approve == "auto" and not self.allow:
            raise InputError("--approve auto needs an allow-list, such as --allow restart_service:web")
        if self.per_hour < 1:
            raise InputError(f"--per-hour must be at least 1, not {self.per_hour}")
        if not 0 <= self.cool_down <= LONGEST_COOL_DOWN.total_seconds():
            raise InputError(f"--cool-down must be from 0 seconds to a year, not {self.cool_down}")
        for entry in self.allow:
            action, target = _split(entry)
            if action != "*" and action not in ACTIONS:
                raise InputError(f"--allow {entry}: the action must be * or one of {', '.join(ACTIONS)}")
            _check_pattern(target, f"--allow {entry}")
        for pattern in self.protect:
            _check_pattern(pattern.strip(), f"--protect {pattern}")

    @property
    def networks(self) -> tuple[Network, ...]:
        """The protected addresses."""
        return tuple(network for pattern in self.protect if (network := _network(pattern.strip())))

    @property
    def horizon(self) -> timedelta:
        """How far back an action can still count against a limit."""
        return max(HOUR, timedelta(seconds=self.cool_down))

    def protects(self, name: str) -> bool:
        """Whether the user put this target out of reach."""
        return any(matches(name, pattern.strip()) for pattern in self.protect)

    def allows(self, plan: Plan) -> bool:
        """Whether the plan is on the allow-list. Without a list, a person or a dry run is the only gate."""
        return not self.allow or bool(self._entries(plan))

    def needs_person(self, plan: Plan) -> bool:
        """Whether it blocks an internal address that no entry of the allow-list spells out."""
        internal = plan.target is not None and any(matches(plan.target.name, network) for network in _INTERNAL)
        return plan.action == "block_ip" and internal and set(self._entries(plan)) <= {"*"}

    def over_limit(self, plan: Plan, recent: Sequence[Attempt], now: datetime) -> str | None:
        """Why the plan must wait, given the actions begun within the horizon."""
        ages = [(attempt.plan, now - attempt.started) for attempt in recent if attempt.started]
        for earlier, age in ages:
            if earlier.title == plan.title and (left := self.cool_down - age.total_seconds()) > 0:
                return f"{plan.title} is cooling down for another {ceil(left)} s after {earlier.id}"
        if sum(age < HOUR for _, age in ages) >= self.per_hour:
            return f"the limit of {self.per_hour} an hour has been reached"
        return None

    def _entries(self, plan: Plan) -> list[str]:
        return [
            pattern
            for action, pattern in map(_split, self.allow)
            if action in ("*", plan.action) and plan.target and matches(plan.target.name, pattern)
        ]


def matches(name: str, pattern: str) -> bool:
    """Whether an address is in a network, or a name fits a glob. Letter case and a `.service` ending do not count."""
    if network := _network(pattern):
        return (found := address(name)) is not None and ip_address(found) in network
    return fnmatchcase(name.lower().removesuffix(".service"), pattern.lower().removesuffix(".service"))


def _split(entry: str) -> tuple[str, str]:
    action, colon, target = entry.partition(":")
    return action.strip().lower().replace("-", "_"), target.strip() if colon else "*"


def _network(pattern: str) -> Network | None:
    try:
        return None if "%" in pattern else ip_network(address(pattern) or pattern, strict=False)
    except ValueError:
        return None


def _check_pattern(pattern: str, option: str) -> None:
    # A pattern that can never match would leave unprotected what the user believes to be safe.
    if not _network(pattern) and not re.fullmatch(r"(?!\d+\.[\d.]+$)[\w.@*?\[\]!-]+", pattern, re.ASCII):
        raise InputError(f"{option}: give one name, glob, address or network, and repeat the option for more")
