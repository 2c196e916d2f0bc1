"""Docker containers and Compose projects, through the Docker SDK, which finds the engine as the docker command does."""

import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from fnmatch import fnmatchcase
from typing import IO, Any

from logwitness.errors import InputError, UnavailableError, missing_extra
from logwitness.sources import limits
from logwitness.sources.inputs.stores.address import Address
from logwitness.sources.inputs.stores.http import refusal
from logwitness.sources.inputs.stores.store import ANSWER_SECONDS, SECOND, Entry, Span, StoreError, nanoseconds

_PROJECT, _SERVICE = "com.docker.compose.project", "com.docker.compose.service"
# Which stream a frame is of, and its length. The engine reports its own failures on stream 3.
_FRAME, _ENGINE = struct.Struct(">BxxxL"), 3


class Containers:
    """`docker://NAME`, where the name may have a `*`, or `compose://PROJECT?service=NAME`. Stopped ones count too."""

    link = ""

    def __init__(self, address: Address) -> None:
        address.only("service")
        if not re.fullmatch(r"[\w.*-]+", address.target):
            raise InputError(f"{address}: write it as docker://NAME, 'docker://*' or 'compose://PROJECT?service=NAME'")
        try:
            import docker
        except ImportError as error:
            raise missing_extra("docker", str(address.timeless)) from error
        try:
            self._api = docker.from_env(timeout=ANSWER_SECONDS).api
        except docker.errors.DockerException as error:
            raise UnavailableError(f"{address.timeless}: Docker does not answer ({error}); set DOCKER_HOST") from error
        self._address = address

    def parts(self) -> list[str]:
        with _requests():
            listed = self._api.containers(all=True)
        if names := sorted(_name(container) for container in listed if self._is_wanted(container)):
            return names
        raise StoreError("no container matches; list them with: docker ps --all")

    def entries(self, part: str, span: Span) -> Iterator[Entry]:
        with _requests():
            container = self._api.inspect_container(part)
            service, id = (container["Config"]["Labels"] or {}).get(_SERVICE, part), container["Id"][:12]
            writer = "" if service == part else part
            # The SDK's own `logs` waits without limit, and takes a broken stream for its end.
            url = f"{self._api.base_url}/v{self._api.api_version}/containers/{container['Id']}/logs"
            times = {"since": span.start // SECOND, "until": span.end // SECOND + 1}
            wanted = {"stdout": 1, "stderr": 1, "timestamps": 1, **times}
            with self._api.get(url, params=wanted, stream=True, timeout=ANSWER_SECONDS) as answer:
                if not answer.ok:
                    raise refusal(answer.status_code, answer.text)
                answer.raw.auto_close = False
                for line in answer.raw if container["Config"]["Tty"] else _lines(answer.raw):
                    when, _, text = line.decode(errors="replace").partition(" ")
                    if span.start <= (time := _time(when)) < span.end:
                        yield Entry(time, f"{id}@{when}", service, writer, text)
        state = container["State"]
        if state["ExitCode"] and span.start <= (time := _time(state["FinishedAt"])) < span.end:
            # A kill for lack of memory shows here, and in no line of the container.
            why = "OOMKilled" if state["OOMKilled"] else state.get("Error") or "Error"
            text = f"ERROR Container terminated: {why}, exit code {state['ExitCode']}"
            yield Entry(time, f"{id}@{state['FinishedAt']}", service, writer, text)

    def close(self) -> None:
        self._api.close()

    def _is_wanted(self, container: dict[str, Any]) -> bool:
        target, labels, services = self._address.target, container["Labels"] or {}, self._address.values("service")
        name = labels.get(_PROJECT) if self._address.scheme == "compose" else _name(container)
        by_id = self._address.scheme == "docker" and target in (container["Id"], container["Id"][:12])
        matches = by_id or (name is not None and fnmatchcase(name, target))
        return matches and (not services or labels.get(_SERVICE) in services)


def _name(container: dict[str, Any]) -> str:
    """Its own name, and not one that a link gives it."""
    return str(min(container["Names"] or [container["Id"]], key=lambda name: name.count("/"))).lstrip("/")


def _time(when: str) -> int:
    try:
        return nanoseconds(datetime.fromisoformat(when))
    except ValueError as error:
        raise StoreError("the engine sent a line with no time") from error


def _lines(frames: IO[bytes]) -> Iterator[bytes]:
    """The engine cuts a line at 16 KiB, and stamps each piece. Only the last piece ends in a line feed."""
    begun: dict[int, bytes] = {}
    while header := frames.read(_FRAME.size):
        stream, length = _FRAME.unpack(header.ljust(_FRAME.size, b"\0"))
        data = frames.read(length)
        if len(header) < _FRAME.size or len(data) < length:
            raise StoreError("the engine's answer ends early")
        if stream == _ENGINE:
            raise StoreError(data.decode(errors="replace").strip())
        line = begun.pop(stream)[: limits.LINE_BYTES] + data.partition(b" ")[2] if stream in begun else data
        if line.endswith(b"\n"):
            yield line
        else:
            begun[stream] = line
    yield from begun.values()


@contextmanager
def _requests() -> Iterator[None]:
    from docker.errors import APIError
    from urllib3.exceptions import HTTPError

    try:
        yield
    except APIError as error:
        raise refusal(error.status_code, str(error.explanation)) from error
    except (OSError, HTTPError) as error:
        raise StoreError(f"Docker did not answer ({error})") from error
