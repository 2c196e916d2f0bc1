"""The connection to an API server, through the official client. No request is ever retried."""

import json
import re
from collections.abc import Iterator
from typing import Any

from logwitness.errors import UnavailableError, missing_extra

# An object as the API server sends it.
Resource = dict[str, Any]

NAME = re.compile(r"[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?")
# To connect, and then for each read.
_TIMEOUT_SECONDS = (5, 30)


class RequestError(Exception):
    """One request failed. The message is the cause."""


def connect(spec: str) -> Any:
    """An `ApiClient` for kubectl's current context or, inside a pod, for its own cluster."""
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
    return client.ApiClient(configuration)


def items(call: Any, namespace: str, **options: object) -> list[Resource]:
    """What a list call returns."""
    try:
        return list(json.loads(b"".join(request(call, namespace, **options)))["items"] or [])
    except (ValueError, KeyError, TypeError) as error:
        raise RequestError("the server's answer is not a Kubernetes list") from error


def request(call: Any, *arguments: object, **options: object) -> Iterator[bytes]:
    """The body of the answer, piece by piece. Nothing is sent until the first is asked for."""
    from kubernetes.client import ApiException
    from urllib3.exceptions import HTTPError

    try:
        response = call(*arguments, **options, _preload_content=False, _request_timeout=_TIMEOUT_SECONDS)
        if not 200 <= response.status < 300:
            raise RequestError(_refusal(response.status, response.data))
        yield from response.stream(1 << 20)
    except ApiException as error:
        raise RequestError(_refusal(error.status, error.body or error.reason)) from error
    except HTTPError as error:
        raise RequestError(f"the API server did not answer ({error})") from error


def _refusal(status: int, body: str | bytes) -> str:
    text = body.decode(errors="replace") if isinstance(body, bytes) else body
    message = re.search(r'"message": ?"((?:[^"\\]|\\.)*)"', text)
    cause = " ".join((message[1].replace('\\"', '"') if message else text).split())[:300]
    return f"{cause} (HTTP {status})" if status else cause
