"""Events and container exits as JSON lines, which are then read like any other log."""

import json
from collections.abc import Iterable, Sequence

from logwitness.sources.inputs.kubernetes.api import Resource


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
    """How containers last failed. An OOM kill shows here and in no log of the pod."""
    return _lines(
        {
            "time": ended.get("finishedAt"),
            "level": "error",
            "service": status["name"],
            "message": f"Container terminated: {ended.get('reason', 'Error')}, exit code {ended['exitCode']}",
            "pod": pod["metadata"]["name"],
            "restarts": status.get("restartCount", 0),
        }
        for pod in pods
        for kind in ("initContainerStatuses", "containerStatuses")
        for status in pod.get("status", {}).get(kind, [])
        for state in ("lastState", "state")
        if (ended := status.get(state, {}).get("terminated")) and ended.get("exitCode")
    )


def _lines(entries: Iterable[dict[str, object]]) -> bytes:
    return "".join(sorted(json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries)).encode(errors="replace")
