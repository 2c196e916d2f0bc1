"""The four actions: what each acts on, what it risks, how it is undone, and which suit each class of fault."""

import re
from dataclasses import dataclass

from logwitness.domain.action import Action, Risk, TargetKind
from logwitness.domain.report import FaultClass


@dataclass(frozen=True)
class Traits:
    """What is true of an action on any system."""

    kind: TargetKind
    risk: Risk
    danger: str
    undo: str


ACTIONS: dict[Action, Traits] = {
    "restart_service": Traits(
        "service",
        "low",
        "Requests in flight and state held in memory are lost.",
        "A restart cannot be taken back, and leaves nothing to revert.",
    ),
    "reroute_traffic": Traits(
        "service",
        "medium",
        "The standby takes the whole load, and may lack recent state.",
        "Send the traffic back to where it went before.",
    ),
    "block_ip": Traits(
        "address",
        "medium",
        "Everyone behind this address is shut out, and it may be a proxy or a shared gateway.",
        "Lift the block.",
    ),
    "isolate_server": Traits(
        "server",
        "high",
        "Everything on this server stops being reachable.",
        "Reconnect the server.",
    ),
}

# The order in which the rules try them. No action mends a wrong setting.
REMEDIES: dict[FaultClass | None, tuple[Action, ...]] = {
    "crash": ("restart_service", "reroute_traffic", "isolate_server"),
    "exhaustion": ("restart_service", "reroute_traffic"),
    "overload": ("reroute_traffic", "block_ip", "restart_service"),
    "intrusion": ("block_ip", "isolate_server"),
    "dependency": ("reroute_traffic", "restart_service"),
    "config": (),
    "normal": (),
    None: ("restart_service", "reroute_traffic"),
}

_FULL_STORAGE = (
    r"(?i)no space left|\benospc\b|no free inodes|\bout of (?:disk|inodes|space|storage)|database space exceeded"
    r"|\b(?:disk|volume|partition|file ?system|storage)(?: is)? ?(?:full|quota|pressure|watermark|resource limit)"
    r"|\b(?:not enough|insufficient|low on) (?:\w+ )?(?:disk|space|storage)|disk (?:usage exceeded|space is insuff)"
)
# The kernel uses the same words when it has no more file watches to give, and a restart does free those.
_WATCHES = r"(?i)inotify|file watchers"


def futility(action: Action, message: str) -> str | None:
    """Why an action cannot cure the fault that this message states, if that is certain."""
    if action == "restart_service" and re.search(_FULL_STORAGE, message) and not re.search(_WATCHES, message):
        return "a restart frees no disk space, and the service may not start again"
    return None
