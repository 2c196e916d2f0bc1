"""The one safety schema. Every plan passes it when it is made and again just before it is carried out."""

import re
from collections.abc import Collection
from ipaddress import ip_address

from logwitness.domain.action import Change, Incident, Plan, Target
from logwitness.remediation.actions import ACTIONS
from logwitness.remediation.peers import address
from logwitness.remediation.policy import Policy, matches

# Without these nobody can log in, see the logs or undo anything. No allow-list reaches them.
ALWAYS_PROTECTED = [
    "ssh",
    "sshd",
    "sshd-*",
    "sshd@*",
    "init",
    "systemd",
    "systemd-*",
    "kernel",
    "dbus",
    "dbus-*",
    "networking",
    "networkmanager",
    "nftables",
    "firewalld",
    "auditd",
    "rsyslog",
    "rsyslogd",
    "containerd",
    "docker",
    "dockerd",
    "crio",
    "kubelet",
    "kubernetes",
    "kube-*",
    "etcd",
    "coredns",
    "localhost",
    "logwitness",
    "logwitness-*",
]
# It cannot begin like an option, and holds nothing that a glob, a path or a selector gives a meaning to.
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.@-]{0,252}")


def objection(plan: Plan, incident: Incident, cited: Collection[Target], policy: Policy) -> str | None:
    """Why the plan is not safe, if it is not. `cited` is what code drew from the verified cause."""
    action, target = plan.action, plan.target
    if action not in ACTIONS or action is None or target is None:
        return "it names no known action and target"
    if target.kind != ACTIONS[action].kind:
        return f"{action} does not apply to this kind of target ({target.kind})"
    if target not in cited or not target.evidence:
        return f"no verified finding cites {target.name}"
    if not (address(target.name) == target.name if target.kind == "address" else _NAME.fullmatch(target.name)):
        return f"{target.name!r} is not a valid {target.kind}"
    if action == "block_ip" and incident.fault_class not in ("intrusion", "overload"):
        return "the peer of a fault that is no intrusion or overload is its victim"
    if action == "isolate_server" and policy.protects(incident.service):
        return f"{incident.service} runs there, and is protected"
    return _protected(target.name, policy)


def objection_to_change(change: Change, policy: Policy) -> str | None:
    """The same test for whatever the executor found behind the target's name."""
    return next(filter(None, (_protected(name, policy) for name in change.touches)), None)


def _protected(name: str, policy: Policy) -> str | None:
    if policy.protects(name):
        return f"{name} is protected"
    if address(name):
        parsed = ip_address(name)
        always = parsed.is_loopback or parsed.is_link_local or parsed.is_multicast or parsed.is_unspecified
    else:
        always = any(matches(name, pattern) for pattern in ALWAYS_PROTECTED)
    return f"{name} is always protected" if always else None
