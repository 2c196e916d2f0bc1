"""Opens the executor of a real system, by its name or by the scope that the ledger has for it."""

from logwitness.errors import InputError
from logwitness.remediation.executor import Executor, RefusedError
from logwitness.remediation.host import Host, same_host
from logwitness.remediation.kubernetes.cluster import Cluster
from logwitness.remediation.policy import Policy
from logwitness.remediation.supervisor.supervisord import Supervisord
from logwitness.sources.inputs.kubernetes.api import NAME


def open_system(name: str, policy: Policy) -> Executor:
    """`k8s:NAMESPACE`, `systemd` or `supervisor[:PATH]`."""
    kind, _, place = name.partition(":")
    if name.lower() == "systemd":
        return Host(policy.networks)
    if kind.lower() in ("supervisor", "supervisord"):
        return Supervisord(place, policy.networks)
    if kind.lower() == "k8s" and NAME.fullmatch(place):
        return Cluster(place)
    raise InputError(f"{name!r} is no system that can be repaired: write systemd, supervisor[:PATH] or k8s:NAMESPACE")


def is_real(scope: str) -> bool:
    """Whether another process can reach the system. A real one's scope is its name, `@`, and where it is."""
    return scope.startswith(("k8s:", "systemd@", "supervisor:"))


def reopen(scope: str, policy: Policy) -> Executor:
    """The very system that a plan was made for, and never one of the same name elsewhere."""
    if not is_real(scope):
        raise RefusedError(f"{scope} exists only inside the run of watch that acted on it")
    executor = open_system(_parts(scope)[0], policy)
    if executor.scope != scope:
        raise RefusedError(f"the plan is for {scope}, but this context or machine is {executor.scope}")
    return executor


def elsewhere(scope: str, server: str) -> bool:
    """Whether lines from this server are about another machine than the one that would be changed."""
    name, where = _parts(scope)
    return name.startswith(("systemd", "supervisor:")) and not any(same_host(server, me) for me in (where, "localhost"))


def _parts(scope: str) -> tuple[str, str]:
    """A path may hold an `@`, and so may a cluster's address."""
    name, _, where = scope.partition("@") if scope.startswith("k8s:") else scope.rpartition("@")
    return name, where
