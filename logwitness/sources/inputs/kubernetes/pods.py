"""Pods' logs, their containers' last exits and their events, read through the official client. It only reads."""

import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from logwitness.errors import InputError, UnavailableError
from logwitness.sources.inputs.contents import Found
from logwitness.sources.inputs.kubernetes.api import NAME, RequestError, connect, items, request
from logwitness.sources.inputs.kubernetes.events import event_lines, exit_lines
from logwitness.sources.inputs.logfile import LogFile, Problem, open_bytes
from logwitness.sources.inputs.spool import Spool

# Each pod costs a request for each container. More than this is a namespace to narrow down, not an incident.
MOST_PODS = 200
_STAMPED = re.compile(rb"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\S* ")
_LONGEST_EXCUSE = 4096


def collect(target: str, spool: Spool, since_seconds: int | None = None) -> Iterator[Found]:
    """Everything for `NAMESPACE`, `NAMESPACE/POD` or `NAMESPACE/LABEL=VALUE`. `since_seconds` limits the logs alone."""
    spec = f"k8s:{target}"
    namespace, _, which = target.partition("/")
    if not NAME.fullmatch(namespace):
        raise InputError(f"{spec}: write it as k8s:NAMESPACE, k8s:NAMESPACE/POD or k8s:NAMESPACE/LABEL=VALUE")
    selector = {"field_selector": f"metadata.name={which}"} if NAME.fullmatch(which) else {"label_selector": which}
    with connect(spec) as connection:
        from kubernetes.client import CoreV1Api

        api = CoreV1Api(connection)
        try:
            pods = items(api.list_namespaced_pod, namespace, **selector)
        except RequestError as error:
            raise UnavailableError(f"{spec}: cannot list pods: {error}") from error
        if len(pods) > MOST_PODS:
            raise InputError(f"{spec}: {len(pods)} pods match, and the limit is {MOST_PODS}; add /LABEL=VALUE")
        pods.sort(key=lambda pod: pod["metadata"]["name"])
        for pod in pods:
            yield from _logs(api, namespace, pod, spool, since_seconds)
        prefix = spec.rstrip("/")
        if exits := exit_lines(pods):
            yield _spooled(f"{prefix}/exits", "exits", "kubelet", [exits], spool)
        try:
            events = event_lines(items(api.list_namespaced_event, namespace), pods if which else None, which)
        except RequestError as error:
            yield Problem(f"{prefix}/events", f"cannot be read: {error}")
            return
        # A pod that was never made, or is gone, has events and nothing else.
        if not pods and not events:
            raise InputError(f"{spec}: no pod matches; list them with: kubectl get pods -n {namespace} --show-labels")
        yield _spooled(f"{prefix}/events", "events", "kubernetes", [events], spool)


def _logs(api: Any, namespace: str, pod: dict[str, Any], spool: Spool, since_seconds: int | None) -> Iterator[Found]:
    name = pod["metadata"]["name"]
    kinds = ("initContainer", "container", "ephemeralContainer")
    statuses = [status for kind in kinds for status in pod.get("status", {}).get(f"{kind}Statuses", [])]
    restarted = {status["name"] for status in statuses if status.get("restartCount")}
    for container in (container["name"] for kind in kinds for container in pod["spec"].get(f"{kind}s", [])):
        for previous in (True, False) if container in restarted else (False,):
            path = f"k8s:{namespace}/{name}/{container}" + (".previous" if previous else "")
            options = {"container": container, "previous": previous, "timestamps": True, "since_seconds": since_seconds}
            chunks = request(api.read_namespaced_pod_log, name, namespace, **options)
            try:
                yield from _without_excuse(_spooled(path, f"{name}/{container}", container, chunks, spool))
            except RequestError as error:
                yield Problem(path, f"cannot be read: {error}")


def _without_excuse(file: LogFile) -> Iterator[Found]:
    """The kubelet sends its 200 before it opens the log, so a failure ends the body as a line with no stamp."""
    assert file.extent is not None
    with open_bytes(file) as stream:
        stream.seek(max(0, file.size - _LONGEST_EXCUSE))
        tail = stream.read()
    last = tail[tail.rstrip(b"\n").rfind(b"\n") + 1 :]
    if not last.strip() or _STAMPED.match(last) or len(last) == _LONGEST_EXCUSE:
        yield file
        return
    size, said = file.size - len(last), last.decode(errors="replace").strip()
    if size:
        yield replace(file, size=size, extent=replace(file.extent, length=size))
    yield Problem(file.path, f"{'not read to its end' if size else 'cannot be read'}: the kubelet said: {said}")


def _spooled(path: str, stream: str, service: str, chunks: Iterable[bytes], spool: Spool) -> LogFile:
    extent = spool.add(chunks)
    return LogFile(path, stream, service, extent.length, recheckable=False, modified=time.time(), extent=extent)
