"""Which series are looked at: those of the usual exporters, and the user's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

_REAL_DISKS = '{fstype!~"tmpfs|ramfs|squashfs|overlay|nsfs"}'


@dataclass(frozen=True)
class Query:
    """`worse` is the direction that means trouble. A `sure` one means trouble even where the logs show none."""

    promql: str
    meaning: str = ""
    worse: Literal["up", "down", "either"] = "either"
    sure: bool = False


# Disk and a host's memory are taken as what is left: 96% to 100% used is a small change, but 4% to 0% free is not.
USUAL = (
    Query("up", "stopped answering", "down", sure=True),
    Query("changes(process_start_time_seconds[2m])", "restarted", "up", sure=True),
    Query("changes(kube_pod_container_status_restarts_total[2m])", "restarted", "up", sure=True),
    Query(f"node_filesystem_avail_bytes{_REAL_DISKS}", "lost free disk space", "down"),
    Query("kubelet_volume_stats_available_bytes", "lost free disk space", "down"),
    Query("node_memory_MemAvailable_bytes", "lost free memory", "down"),
    Query(
        'sum by (namespace, pod, container) (container_memory_working_set_bytes{container!=""})',
        "took more memory",
        "up",
    ),
    Query("process_resident_memory_bytes", "took more memory", "up"),
)


def queries_for(given: Sequence[str]) -> tuple[Query, ...]:
    """The queries for the values of --metric. `none` leaves the usual ones out."""
    own = tuple(Query(promql) for promql in dict.fromkeys(given) if promql.strip().lower() != "none")
    return own if len(own) < len(set(given)) else (*own, *USUAL)
