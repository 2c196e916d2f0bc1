"""Blocks an address or isolates a pod, each by one NetworkPolicy that all such actions in the namespace share.

Two policies that each left out one address would admit both.
"""

import json

from logwitness.domain.action import Change
from logwitness.remediation.executor import RefusedError
from logwitness.remediation.kubernetes import reach
from logwitness.remediation.kubernetes.namespace import Namespace, containers_of, labels_of, name_of, version_of
from logwitness.sources.inputs.kubernetes.api import Resource

BLOCKS = "logwitness-blocks"
ISOLATION = "logwitness-isolation"
ISOLATED = "logwitness/isolated"

_NOT_ISOLATED = {"key": ISOLATED, "operator": "DoesNotExist"}
_DENY_ALL = {"podSelector": {"matchLabels": {ISOLATED: "true"}}, "policyTypes": ["Ingress", "Egress"]}


class Block:
    """Admits everyone but the blocked addresses to the pods that were open to all."""

    def __init__(self, namespace: Namespace) -> None:
        self._namespace = namespace

    def prepare(self, address: str) -> Change:
        ours, others = _policies(self._namespace, BLOCKS)
        blocked, pods = _blocked(ours), self._namespace.all("pod")
        if address in blocked:
            raise RefusedError(f"{address} is already blocked")
        for pod in pods:
            status = pod.get("status", {})
            if address in [one["ip"] for kind in ("podIPs", "hostIPs") for one in status.get(kind, [])]:
                raise RefusedError(f"{address} belongs to pod/{name_of(pod)} or its node, and a policy cannot block it")
        reachable = [pod for pod in pods if ISOLATED not in labels_of(pod)]
        spec = {
            "podSelector": {"matchExpressions": [_NOT_ISOLATED, *reach.open_pods(address, others, reachable)]},
            "policyTypes": ["Ingress"],
            "ingress": reach.all_but([*blocked, address]),
        }
        summary = f"shut {address} out of namespace {self._namespace.name} by networkpolicy/{BLOCKS}"
        data = {"spec": json.dumps(spec), "version": version_of(ours) if ours else ""}
        return Change(action="block_ip", target=address, summary=summary, data=data)

    def apply(self, change: Change) -> None:
        spec = json.loads(change.data["spec"])
        if version := change.data["version"]:
            self._namespace.patch("networkpolicy", BLOCKS, version, {"spec": spec})
        else:
            self._namespace.create("networkpolicy", _policy(BLOCKS, spec))

    def undo(self, change: Change) -> str:
        ours = self._namespace.one("networkpolicy", BLOCKS)
        if ours is None or change.target not in (blocked := _blocked(ours)):
            return f"{change.target} was not blocked"
        if rest := [address for address in blocked if address != change.target]:
            self._namespace.patch("networkpolicy", BLOCKS, version_of(ours), {"spec": {"ingress": reach.all_but(rest)}})
        else:
            self._namespace.delete("networkpolicy", BLOCKS, version_of(ours))
        return f"{change.target} may connect again"


class Isolate:
    """Labels a pod so that a policy which allows nothing selects it. The pod keeps running, for whoever examines it."""

    def __init__(self, namespace: Namespace) -> None:
        self._namespace = namespace

    def prepare(self, name: str) -> Change:
        if (pod := self._namespace.one("pod", name)) is None:
            raise RefusedError(f"namespace {self._namespace.name} has no pod {name}")
        if pod["spec"].get("hostNetwork"):
            raise RefusedError(f"pod/{name} uses its node's network, where no policy applies")
        if ISOLATED in labels_of(pod):
            raise RefusedError(f"pod/{name} is already isolated")
        ours, others = _policies(self._namespace, ISOLATION)
        if ours and ours["spec"] != _DENY_ALL:
            raise _edited(ISOLATION)
        reach.check_isolation({**labels_of(pod), ISOLATED: "true"}, others)
        # A ReplicaSet's name is its Deployment's and a hash.
        owners = [
            owner["name"].rpartition("-")[0] if owner["kind"] == "ReplicaSet" else owner["name"]
            for owner in pod["metadata"].get("ownerReferences", [])
        ]
        return Change(
            action="isolate_server",
            target=name,
            summary=f"cut all traffic to and from pod/{name} by networkpolicy/{ISOLATION}",
            data={"uid": pod["metadata"]["uid"], "version": version_of(pod), "create": "" if ours else "yes"},
            touches=(*owners, *containers_of(pod)),
        )

    def apply(self, change: Change) -> None:
        # The policy first: cut short after it, nothing is selected and nothing has changed.
        if change.data["create"]:
            self._namespace.create("networkpolicy", _policy(ISOLATION, _DENY_ALL))
        self._namespace.patch(
            "pod", change.target, change.data["version"], {"metadata": {"labels": {ISOLATED: "true"}}}
        )

    def undo(self, change: Change) -> str:
        isolated = self._namespace.all("pod", label_selector=ISOLATED)
        # A StatefulSet gives a new pod the old one's name.
        pod = next((pod for pod in isolated if pod["metadata"]["uid"] == change.data["uid"]), None)
        if pod:
            self._namespace.patch("pod", change.target, version_of(pod), {"metadata": {"labels": {ISOLATED: None}}})
        ours = self._namespace.one("networkpolicy", ISOLATION)
        if ours and ours["spec"] == _DENY_ALL and all(other is pod for other in isolated):
            self._namespace.delete("networkpolicy", ISOLATION, version_of(ours))
        return f"pod/{change.target} is connected again" if pod else f"pod/{change.target} is gone or was not isolated"


def _policies(namespace: Namespace, name: str) -> tuple[Resource | None, list[Resource]]:
    """The policy of this name, and those that might interfere with it. The isolation allows nothing, so it cannot."""
    policies = namespace.all("networkpolicy")
    others = [policy for policy in policies if name_of(policy) != name and policy["spec"] != _DENY_ALL]
    return next((policy for policy in policies if name_of(policy) == name), None), others


def _blocked(ours: Resource | None) -> list[str]:
    if ours is None:
        return []
    blocked, spec = reach.left_out(ours), ours["spec"]
    as_written = spec.get("ingress") == reach.all_but(blocked) and spec["policyTypes"] == ["Ingress"]
    if not as_written or "matchLabels" in spec["podSelector"]:
        raise _edited(BLOCKS)
    return blocked


def _edited(name: str) -> RefusedError:
    return RefusedError(f"networkpolicy/{name} has been edited by someone else, so it is left as it is")


def _policy(name: str, spec: Resource) -> Resource:
    metadata = {"name": name, "labels": {"app.kubernetes.io/managed-by": "logwitness"}}
    return {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": metadata, "spec": spec}
