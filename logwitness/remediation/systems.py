"""Opens the executor of a real system, by its name or by the scope that the ledger has for it."""

from logwitness.errors import InputError
from logwitness.remediation.executor import Executor, RefusedError
from logwitness.remediation.host import Host, same_host
from logwitness.remediation.kubernetes.cluster import Cluster
from logwitness.remediation.policy import Policy
from logwitness.sources.inputs.kubernetes.api import NAME


def open_system(name: str, policy: Policy) -> Executor:
    """`k8s:NAMESPACE` or `systemd`."""
    kind, _, namespace = name.partition(":")
    if name.lower() == "systemd":
        return Host(policy.networks)
    if kind.lower() == "k8s" and NAME.fullmatch(namespace):
        return Cluster(namespace)
    raise InputError(f"{name!r} is no system that can be repaired: write k8s:NAMESPACE or systemd")


def is_real(scope: str) -> bool:
    """Whether another process can reach the system. A real one's scope is its name, `@`, and where it is."""
    return scope.startswith(("k8s:", "systemd@"))


def reopen(scope: str, policy: Policy) -> Executor:
    """The very system that a plan was made for, and never one of the same name elsewhere."""
    if not is_real(scope):
        raise RefusedError(f"{scope} exists only inside the run of watch that acted on it")
    executor = open_system(scope.partition("@")[0], policy)
    if executor.scope != scope:
        raise RefusedError(f"the plan is for {scope}, but this context or machine is {executor.scope}")
    return executor


def elsewhere(scope: str, server: str) -> bool:
    """Whether lines from this server are about another machine than the one that would be changed."""
    name, _, where = scope.partition("@")
    return name == "systemd" and not (same_host(server, where) or same_host(server, "localhost"))
