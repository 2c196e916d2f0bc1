"""Restarts the workload behind a service's name, or points its Service at a standby."""

import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import cast

from logwitness.domain.action import Change
from logwitness.remediation.executor import RefusedError
from logwitness.remediation.kubernetes.namespace import Kind, Namespace, containers_of, labels_of, name_of, version_of
from logwitness.remediation.kubernetes.network import ISOLATED
from logwitness.sources.inputs.kubernetes.api import Resource

# On a Service: the labels of the pods that may take its traffic, as in "app=web,track=standby".
STANDBY = "logwitness/standby"

_WORKLOADS: tuple[Kind, ...] = ("deployment", "statefulset", "daemonset")


class Restart:
    """What `kubectl rollout restart` does: the controller replaces the pods at its own pace."""

    def __init__(self, namespace: Namespace) -> None:
        self._namespace = namespace

    def prepare(self, service: str) -> Change:
        kind, workload = _workload(self._namespace, service, self._namespace.all("service"))
        name, spec = name_of(workload), workload["spec"]
        if spec.get("paused") or spec.get("replicas") == 0:
            raise RefusedError(f"{kind}/{name} has been paused or scaled to 0, so a restart would do nothing")
        if spec.get("updateStrategy", {}).get("type") == "OnDelete":
            raise RefusedError(f"{kind}/{name} replaces its pods only when they are deleted")
        return Change(
            action="restart_service",
            target=service,
            summary=f"restart the pods of {kind}/{name} in namespace {self._namespace.name}",
            data={"kind": kind, "name": name, "version": version_of(workload)},
            touches=(name, *containers_of(spec["template"])),
        )

    def apply(self, change: Change) -> None:
        stamp = {"kubectl.kubernetes.io/restartedAt": datetime.now(UTC).isoformat()}
        body = {"spec": {"template": {"metadata": {"annotations": stamp}}}}
        self._namespace.patch(cast(Kind, change.data["kind"]), change.data["name"], change.data["version"], body)

    def undo(self, change: Change) -> str:
        raise RefusedError("a restart cannot be taken back")


class Reroute:
    """Replaces a Service's selector by the one that its owner gave as the standby."""

    def __init__(self, namespace: Namespace) -> None:
        self._namespace = namespace

    def prepare(self, target: str) -> Change:
        service = self._service(target)
        name, before, after = name_of(service), service["spec"].get("selector"), _standby(service)
        if not before or not after:
            raise RefusedError(f"service/{name} needs a selector, and an annotation such as {STANDBY}: track=standby")
        if before == after:
            raise RefusedError(f"service/{name} already points at its standby")
        wanted = ",".join(f"{key}={value}" for key, value in after.items())
        pods = [pod for pod in self._namespace.all("pod") if _picks(after, pod) and _can_serve(pod, service)]
        if not pods:
            raise RefusedError(f"no pod with {wanted} is ready to take the traffic of service/{name}")
        return Change(
            action="reroute_traffic",
            target=target,
            summary=f"point service/{name} in namespace {self._namespace.name} at the pods with {wanted}",
            data={
                "name": name,
                "version": version_of(service),
                "before": json.dumps(before),
                "after": json.dumps(after),
            },
            touches=(name,),
        )

    def apply(self, change: Change) -> None:
        before, after = json.loads(change.data["before"]), json.loads(change.data["after"])
        self._point(change.data["name"], change.data["version"], before, after)

    def undo(self, change: Change) -> str:
        name, before, after = change.data["name"], json.loads(change.data["before"]), json.loads(change.data["after"])
        service = self._namespace.one("service", name)
        if service is None or service["spec"].get("selector") == before:
            return f"service/{name} is gone or was not rerouted"
        if service["spec"].get("selector") != after:
            raise RefusedError(f"someone has changed the selector of service/{name} since, so it is left as it is")
        self._point(name, version_of(service), after, before)
        return f"service/{name} points at its own pods again"

    def _point(self, name: str, version: str, old: Mapping[str, str], new: Mapping[str, str]) -> None:
        self._namespace.patch("service", name, version, {"spec": {"selector": {**dict.fromkeys(old), **new}}})

    def _service(self, target: str) -> Resource:
        services = self._namespace.all("service")
        if named := [service for service in services if name_of(service) == target]:
            return named[0]
        kind, workload = _workload(self._namespace, target, services)
        template = workload["spec"]["template"]
        fronts = [one for one in services if _standby(one) and _picks(one["spec"].get("selector"), template)]
        if len(fronts) != 1:
            raise RefusedError(f"no one Service with the annotation {STANDBY} leads to {kind}/{name_of(workload)}")
        return fronts[0]


def _workload(namespace: Namespace, service: str, services: Sequence[Resource]) -> tuple[Kind, Resource]:
    """The one workload that has this name or a container of this name. An idle standby is no rival to it."""
    found = [
        (kind, workload)
        for kind in _WORKLOADS
        for workload in namespace.all(kind)
        if service in (name_of(workload), *containers_of(workload["spec"]["template"]))
    ]
    found = [one for one in found if not _stands_by(one[1]["spec"]["template"], services)] or found
    if not found:
        raise RefusedError(f"namespace {namespace.name} has no workload or container called {service}")
    if len(found) > 1:
        raise RefusedError(f"{service} may be any of {', '.join(f'{kind}/{name_of(one)}' for kind, one in found)}")
    return found[0]


def _stands_by(template: Resource, services: Sequence[Resource]) -> bool:
    live = any(_picks(service["spec"].get("selector"), template) for service in services)
    return not live and any(_picks(_standby(service), template) for service in services)


def _standby(service: Resource) -> dict[str, str]:
    pairs = (pair.partition("=") for pair in service["metadata"].get("annotations", {}).get(STANDBY, "").split(","))
    return {key.strip(): value.strip() for key, _, value in pairs if key.strip()}


def _picks(selector: Mapping[str, str] | None, pod: Resource) -> bool:
    return bool(selector and selector.items() <= labels_of(pod).items())


def _can_serve(pod: Resource, service: Resource) -> bool:
    conditions = {one["type"]: one["status"] for one in pod.get("status", {}).get("conditions", [])}
    ports = {port.get("name") for container in pod["spec"]["containers"] for port in container.get("ports", [])}
    wanted = {port["targetPort"] for port in service["spec"].get("ports", []) if isinstance(port["targetPort"], str)}
    leaving = ISOLATED in labels_of(pod) or "deletionTimestamp" in pod["metadata"]
    return conditions.get("Ready") == "True" and wanted <= ports and not leaving
