"""Events, and what is wrong with pods and containers, as JSON lines that are then read like any other log."""

import json
from collections.abc import Iterable, Iterator, Sequence

from logwitness.sources.inputs.kubernetes.api import Resource

# What every container waits for when it starts.
_STARTING = ("ContainerCreating", "PodInitializing")


def event_lines(events: Sequence[Resource], pods: Sequence[Resource] | None, wanted: str) -> bytes:
    """The events of these pods, of their owners and of the object named `wanted`; or all, without `pods`."""
    names = {wanted}
    for pod in pods or ():
        names.add(pod["metadata"]["name"])
        for owner in pod["metadata"].get("ownerReferences", []):
            # A ReplicaSet's name is its Deployment's and a hash.
            names |= {owner["name"], owner["name"].rpartition("-")[0] if owner["kind"] == "ReplicaSet" else wanted}
        names |= {volume.get("persistentVolumeClaim", {}).get("claimName") for volume in pod["spec"].get("volumes", [])}
    entries = []
    for event in events:
        about = event.get("involvedObject", {})
        if pods is None or about.get("name", "") in names:
            series = event.get("series") or {}
            first = event.get("firstTimestamp") or event.get("eventTime") or event["metadata"].get("creationTimestamp")
            # A repeated event is one object with a count. Its first and last times say when it began and ended.
            for time in {first, series.get("lastObservedTime") or event.get("lastTimestamp") or first}:
                entry = {
                    "time": time,
                    "level": "warning" if event.get("type") == "Warning" else "info",
                    "service": event.get("reportingComponent") or event.get("source", {}).get("component"),
                    "message": f"{event.get('reason', 'Event')}: {event.get('message', '')}",
                    "object": f"{about.get('kind', '').lower()}/{about.get('name', '')}",
                    "count": series.get("count") or event.get("count") or 1,
                }
                entries.append(entry)
    return _lines(entries)


def exit_lines(pods: Sequence[Resource]) -> bytes:
    """What the pods' statuses say is wrong. An eviction or an OOM kill shows here, and in no log of the pod."""
    return _lines(entry for pod in pods for entry in (*_pod_trouble(pod), *_container_trouble(pod)))


def _pod_trouble(pod: Resource) -> Iterator[dict[str, object]]:
    status, service = pod.get("status", {}), _main_container(pod)
    if status.get("reason") or status.get("message"):
        yield _entry(pod, _last_change(pod), service, f"Pod {status.get('reason', status.get('phase'))}", status)
    for condition in status.get("conditions") or ():
        kind, holds = condition["type"], condition["status"] == "True"
        unplaced = kind == "PodScheduled" and condition.get("reason") == "Unschedulable"
        if unplaced or (kind == "DisruptionTarget" and holds and condition.get("message") != status.get("message")):
            entry = _entry(
                pod, condition.get("lastTransitionTime"), service, f"Pod {condition.get('reason')}", condition
            )
            # A node is drained, and its pods evicted, in every upgrade.
            yield entry if unplaced else entry | {"level": "warning"}


def _container_trouble(pod: Resource) -> Iterator[dict[str, object]]:
    statuses = pod.get("status", {})
    for status in (*statuses.get("initContainerStatuses", ()), *statuses.get("containerStatuses", ())):
        name, restarts = status["name"], {"restarts": status.get("restartCount", 0)}
        ends = [ended for state in ("lastState", "state") if (ended := status.get(state, {}).get("terminated"))]
        for ended in ends:
            if ended.get("exitCode") or ended.get("reason") == "OOMKilled":
                said = f"Container terminated: {ended.get('reason', 'Error')}, exit code {ended.get('exitCode', 0)}"
                yield _entry(pod, ended.get("finishedAt") or _last_change(pod), name, said, ended) | restarts
        waiting = status.get("state", {}).get("waiting") or {}
        if waiting.get("message") or waiting.get("reason", _STARTING[0]) not in _STARTING:
            since = (ends[0].get("finishedAt") if ends else None) or _last_change(pod)
            yield _entry(pod, since, name, f"Container waiting: {waiting.get('reason', 'Unknown')}", waiting) | restarts


def _entry(pod: Resource, time: str | None, service: str, said: str, state: Resource) -> dict[str, object]:
    """A termination message may be the end of the container's log, of many lines; its last is the last word."""
    *earlier, last = (state.get("message") or "").strip().split("\n")
    message = "\n".join([f"{said}: {last.strip()}" if last else said, *earlier])
    return {"time": time, "level": "error", "service": service, "message": message, "pod": pod["metadata"]["name"]}


def _main_container(pod: Resource) -> str:
    named = (pod["metadata"].get("annotations") or {}).get("kubectl.kubernetes.io/default-container")
    return str(named or pod["spec"]["containers"][0]["name"])


def _last_change(pod: Resource) -> str | None:
    """A reason and a waiting state have no time of their own."""
    status = pod.get("status", {})
    times = [condition.get("lastTransitionTime") for condition in status.get("conditions") or ()]
    times += [status.get("startTime"), pod["metadata"].get("creationTimestamp")]
    return max(filter(None, times), default=None)


def _lines(entries: Iterable[dict[str, object]]) -> bytes:
    return "".join(sorted(json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries)).encode(errors="replace")
