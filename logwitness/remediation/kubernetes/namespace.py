"""The objects of one namespace. deploy/role.yaml grants exactly the requests that are made through here."""

from collections.abc import Mapping
from typing import Any, Literal

from logwitness.remediation.executor import ExecutionError
from logwitness.sources.inputs.kubernetes.api import RequestError, Resource, connect, items, request

Kind = Literal["deployment", "statefulset", "daemonset", "pod", "service", "networkpolicy"]

# The client's class and its word for each kind.
_CALLS: dict[Kind, tuple[str, str]] = {
    "deployment": ("AppsV1Api", "deployment"),
    "statefulset": ("AppsV1Api", "stateful_set"),
    "daemonset": ("AppsV1Api", "daemon_set"),
    "pod": ("CoreV1Api", "pod"),
    "service": ("CoreV1Api", "service"),
    "networkpolicy": ("NetworkingV1Api", "network_policy"),
}


class Namespace:
    """Every write to an existing object names the version that was read, so it cannot overwrite another's."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._connection = connect(f"k8s:{name}")
        self.server: str = self._connection.configuration.host

    def all(self, kind: Kind, **selectors: str) -> list[Resource]:
        """The objects of a kind."""
        try:
            return items(self._call("list", kind), self.name, **selectors)
        except RequestError as error:
            raise ExecutionError(f"cannot list each {kind} of {self.name}: {error}") from error

    def one(self, kind: Kind, name: str) -> Resource | None:
        """The object of this name, if there is one."""
        return next(iter(self.all(kind, field_selector=f"metadata.name={name}")), None)

    def create(self, kind: Kind, body: Resource) -> None:
        """Fails if the name has been taken meanwhile."""
        self._send("create", kind, name_of(body), self.name, body=body)

    def patch(self, kind: Kind, name: str, version: str, body: Resource) -> None:
        """Merge `body` into the object. A key whose value is None is removed."""
        metadata = {**body.get("metadata", {}), "resourceVersion": version}
        self._send("patch", kind, name, name, self.name, body={**body, "metadata": metadata})

    def delete(self, kind: Kind, name: str, version: str) -> None:
        """Remove the object."""
        self._send("delete", kind, name, name, self.name, body={"preconditions": {"resourceVersion": version}})

    def _send(self, verb: str, kind: Kind, name: str, *arguments: str, body: Resource) -> None:
        try:
            b"".join(request(self._call(verb, kind), *arguments, body=body))
        except RequestError as error:
            raise ExecutionError(f"cannot {verb} {kind}/{name}: {error}") from error

    def _call(self, verb: str, kind: Kind) -> Any:
        from kubernetes import client

        group, word = _CALLS[kind]
        return getattr(getattr(client, group)(self._connection), f"{verb}_namespaced_{word}")


def name_of(resource: Resource) -> str:
    """The object's name."""
    return str(resource["metadata"]["name"])


def version_of(resource: Resource) -> str:
    """The version that a write to it must name."""
    return str(resource["metadata"]["resourceVersion"])


def labels_of(resource: Resource) -> Mapping[str, str]:
    """The labels of an object or a pod template."""
    return dict(resource["metadata"].get("labels") or {})


def containers_of(pod: Resource) -> tuple[str, ...]:
    """The names of the containers of a pod or a pod template. Logs are told apart by them."""
    return tuple(container["name"] for container in pod["spec"]["containers"])
