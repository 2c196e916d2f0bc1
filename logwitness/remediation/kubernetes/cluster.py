"""The executor for a namespace."""

from logwitness.domain.action import Action, Change
from logwitness.remediation.kubernetes.namespace import Namespace
from logwitness.remediation.kubernetes.network import Block, Isolate
from logwitness.remediation.kubernetes.workloads import Reroute, Restart


class Cluster:
    """One namespace of kubectl's current cluster. `prepare` only reads."""

    def __init__(self, name: str) -> None:
        self._namespace = namespace = Namespace(name)
        self.scope = f"k8s:{name}@{namespace.server}"
        self._ways: dict[Action, Restart | Reroute | Block | Isolate] = {
            "restart_service": Restart(namespace),
            "reroute_traffic": Reroute(namespace),
            "block_ip": Block(namespace),
            "isolate_server": Isolate(namespace),
        }

    def prepare(self, action: Action, target: str) -> Change:
        change = self._ways[action].prepare(target)
        return change.model_copy(update={"touches": (*change.touches, self._namespace.name)})

    def apply(self, change: Change) -> None:
        self._ways[change.action].apply(change)

    def undo(self, change: Change) -> str:
        return self._ways[change.action].undo(change)
