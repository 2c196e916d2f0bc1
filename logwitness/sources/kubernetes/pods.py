"""Pods' logs, their containers' last exits and their events, read through the official client. It only reads."""

import json
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from logwitness.errors import InputError, UnavailableError, missing_extra
from logwitness.sources.contents import Found
from logwitness.sources.kubernetes.events import event_lines, exit_lines
from logwitness.sources.logfile import LogFile, Problem
from logwitness.sources.spool import Spool

# Each pod costs a request for each container. More than this is a namespace to narrow down, not an incident.
MOST_PODS = 200

# To connect, and then for each read.
_TIMEOUT_SECONDS = (5, 30)
_NAME = re.compile(r"[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?")


class _RequestError(Exception):
    """One request failed. The message is the cause."""


def collect(target: str, spool: Spool) -> Iterator[Found]:
    """Everything for `NAMESPACE`, `NAMESPACE/POD` or `NAMESPACE/LABEL=VALUE`."""
    spec = f"k8s:{target}"
    namespace, _, which = target.partition("/")
    if not _NAME.fullmatch(namespace):
        raise InputError(f"{spec}: write it as k8s:NAMESPACE, k8s:NAMESPACE/POD or k8s:NAMESPACE/LABEL=VALUE")
    selector = {"field_selector": f"metadata.name={which}"} if _NAME.fullmatch(which) else {"label_selector": which}
    with _connect(spec) as api:
        try:
            pods = _items(api.list_namespaced_pod, namespace, **selector)
        except _RequestError as error:
            raise UnavailableError(f"{spec}: cannot list pods: {error}") from error
        if len(pods) > MOST_PODS:
            raise InputError(f"{spec}: {len(pods)} pods match, and the limit is {MOST_PODS}; add /LABEL=VALUE")
        pods.sort(key=lambda pod: pod["metadata"]["name"])
        for pod in pods:
            yield from _logs(api, namespace, pod, spool)
        prefix = spec.rstrip("/")
        if exits := exit_lines(pods):
            yield _spooled(f"{prefix}/exits", "exits", "kubelet", [exits], spool)
        try:
            events = event_lines(_items(api.list_namespaced_event, namespace), pods if which else None, which)
        except _RequestError as error:
            yield Problem(f"{prefix}/events", f"cannot be read: {error}")
            return
        # A pod that was never made, or is gone, has events and nothing else.
        if not pods and not events:
            raise InputError(f"{spec}: no pod matches; list them with: kubectl get pods -n {namespace} --show-labels")
        yield _spooled(f"{prefix}/events", "events", "kubernetes", [events], spool)


def _logs(api: Any, namespace: str, pod: dict[str, Any], spool: Spool) -> Iterator[Found]:
    name = pod["metadata"]["name"]
    kinds = ("initContainer", "container", "ephemeralContainer")
    statuses = [status for kind in kinds for status in pod.get("status", {}).get(f"{kind}Statuses", [])]
    restarted = {status["name"] for status in statuses if status.get("restartCount")}
    for container in (container["name"] for kind in kinds for container in pod["spec"].get(f"{kind}s", [])):
        for previous in (True, False) if container in restarted else (False,):
            path = f"k8s:{namespace}/{name}/{container}" + (".previous" if previous else "")
            options = {"container": container, "previous": previous, "timestamps": True}
            chunks = _request(api.read_namespaced_pod_log, name, namespace, **options)
            try:
                yield _spooled(path, f"{name}/{container}", container, chunks, spool)
            except _RequestError as error:
                yield Problem(path, f"cannot be read: {error}")


def _spooled(path: str, stream: str, service: str, chunks: Iterable[bytes], spool: Spool) -> LogFile:
    extent = spool.add(chunks)
    return LogFile(path, stream, service, extent.length, recheckable=False, modified=time.time(), extent=extent)


@contextmanager
def _connect(spec: str) -> Iterator[Any]:
    """The core API of kubectl's current context or, inside a pod, of its own cluster."""
    try:
        from kubernetes import client, config
        from yaml import YAMLError  # type: ignore[import-untyped, unused-ignore]
    except ImportError as error:
        raise missing_extra("kubernetes", spec) from error
    configuration = client.Configuration()
    try:
        config.load_kube_config(client_configuration=configuration, persist_config=False)
    except (config.ConfigException, YAMLError, OSError) as error:
        try:
            config.load_incluster_config(client_configuration=configuration)
        except config.ConfigException:
            cause = str(error).splitlines()[0].rstrip(".")
            raise UnavailableError(f"{spec}: no cluster is configured ({cause}); set KUBECONFIG") from error
    configuration.retries = False
    with client.ApiClient(configuration) as connection:
        yield client.CoreV1Api(connection)


def _items(call: Any, namespace: str, **options: object) -> list[dict[str, Any]]:
    try:
        return list(json.loads(b"".join(_request(call, namespace, **options)))["items"] or [])
    except (ValueError, KeyError, TypeError) as error:
        raise _RequestError("the server's answer is not a Kubernetes list") from error


def _request(call: Any, *arguments: str, **options: object) -> Iterator[bytes]:
    from kubernetes.client import ApiException
    from urllib3.exceptions import HTTPError

    try:
        response = call(*arguments, **options, _preload_content=False, _request_timeout=_TIMEOUT_SECONDS)
        if response.status != 200:
            raise _RequestError(_refusal(response.status, response.data))
        yield from response.stream(1 << 20)
    except ApiException as error:
        raise _RequestError(_refusal(error.status, error.body or error.reason)) from error
    except HTTPError as error:
        raise _RequestError(f"the API server did not answer ({error})") from error


def _refusal(status: int, body: str | bytes) -> str:
    text = body.decode(errors="replace") if isinstance(body, bytes) else body
    message = re.search(r'"message": ?"((?:[^"\\]|\\.)*)"', text)
    cause = " ".join((message[1].replace('\\"', '"') if message else text).split())[:300]
    return f"{cause} (HTTP {status})" if status else cause
