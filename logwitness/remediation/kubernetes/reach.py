"""What NetworkPolicies mean, worked out without a cluster.

A policy only ever allows. A pod that no policy selects is open, and one that several select gets all that any of them
allows. So a new policy can open a pod that was closed, and an old one can let in what the new one leaves out.
"""

from collections.abc import Mapping, Sequence
from ipaddress import ip_address, ip_network

from logwitness.remediation.executor import RefusedError
from logwitness.remediation.kubernetes.namespace import labels_of, name_of
from logwitness.sources.inputs.kubernetes.api import Resource

_OPPOSITE = {"In": "NotIn", "NotIn": "In", "Exists": "DoesNotExist", "DoesNotExist": "Exists"}


def selects(selector: Resource, labels: Mapping[str, str]) -> bool:
    """Whether a label selector picks these labels. An empty one picks everything."""
    return all(_holds(requirement, labels) for requirement in _requirements(selector))


def all_but(addresses: Sequence[str]) -> list[Resource]:
    """Ingress rules that admit everyone else. Some network plug-ins match no pod by its address, so pods are named."""
    peers: list[Resource] = [{"namespaceSelector": {}}]
    for version, everyone in ((4, "0.0.0.0/0"), (6, "::/0")):
        but = sorted(str(ip_network(address)) for address in addresses if ip_address(address).version == version)
        peers.append({"ipBlock": {"cidr": everyone, **({"except": but} if but else {})}})
    return [{"from": peers}]


def left_out(policy: Resource) -> list[str]:
    """The addresses that a policy made by `all_but` does not admit."""
    blocks = (peer.get("ipBlock", {}) for rule in _rules(policy, "Ingress") for peer in rule.get("from", []))
    return [network.partition("/")[0] for block in blocks for network in block.get("except", [])]


def open_pods(address: str, others: Sequence[Resource], pods: Sequence[Resource]) -> list[Resource]:
    """Selector requirements that keep a block off every pod which another policy closes, and on all the rest.

    Raises `RefusedError` if another policy admits the address, or if the block would have to widen access.
    """
    closing = [policy for policy in others if "Ingress" in policy["spec"]["policyTypes"]]
    for policy in closing:
        if any(_admits(rule, address) for rule in _rules(policy, "Ingress")):
            raise RefusedError(f"networkpolicy/{name_of(policy)} admits {address}, and would defeat the block")
    exposed = [labels for labels in map(labels_of, pods) if not any(_covers(policy, labels) for policy in closing)]
    requirements = []
    for policy in closing:
        opposites = ({**one, "operator": _OPPOSITE[one["operator"]]} for one in _requirements(_selector(policy)))
        apart = next((one for one in opposites if all(_holds(one, labels) for labels in exposed)), None)
        if apart is None or (pods and not exposed):
            raise RefusedError(f"a block would widen access to the pods that networkpolicy/{name_of(policy)} closes")
        requirements.append(apart)
    return requirements


def check_isolation(labels: Mapping[str, str], others: Sequence[Resource]) -> None:
    """Raises `RefusedError` if another policy would let anything reach or leave a pod with these labels."""
    for policy in others:
        if _covers(policy, labels) and (_rules(policy, "Ingress") or _rules(policy, "Egress")):
            raise RefusedError(
                f"networkpolicy/{name_of(policy)} allows the pod traffic, and would defeat the isolation"
            )


def _selector(policy: Resource) -> Resource:
    return dict(policy["spec"].get("podSelector", {}))


def _covers(policy: Resource, labels: Mapping[str, str]) -> bool:
    return selects(_selector(policy), labels)


def _rules(policy: Resource, direction: str) -> list[Resource]:
    """Rules for a direction that `policyTypes` leaves out have no effect."""
    return list(policy["spec"].get(direction.lower(), [])) if direction in policy["spec"]["policyTypes"] else []


def _admits(rule: Resource, address: str) -> bool:
    def within(network: str) -> bool:
        return ip_address(address) in ip_network(network, strict=False)

    blocks = [peer["ipBlock"] for peer in rule.get("from", []) if "ipBlock" in peer]
    named = any(within(block["cidr"]) and not any(map(within, block.get("except", []))) for block in blocks)
    return named or not rule.get("from")


def _requirements(selector: Resource) -> list[Resource]:
    equal = [
        {"key": key, "operator": "In", "values": [value]} for key, value in selector.get("matchLabels", {}).items()
    ]
    return [*equal, *selector.get("matchExpressions", [])]


def _holds(requirement: Resource, labels: Mapping[str, str]) -> bool:
    key, operator = requirement["key"], requirement["operator"]
    found = labels.get(key) in requirement["values"] if operator in ("In", "NotIn") else key in labels
    return found == (operator in ("In", "Exists"))
