"""The control plane's end of gRPC."""

from functools import partial
from pathlib import Path
from typing import TypeVar

import grpc

from logwitness.domain.evidence import Model
from logwitness.errors import UnavailableError
from logwitness.swarm.messages import Case, ConsensusEvent, Ping, Role, SwarmStatus
from logwitness.swarm.policies import Policy
from logwitness.swarm.wire import decode, encode

SERVICE, SOCKET = "logwitness.swarm.Jury", "control"
# A review may have to wait out a ballot on the threat level before its own.
_SECONDS = 16.0
_Answer = TypeVar("_Answer", bound=Model)


class Setup(Model):
    """What the swarm's process is started with."""

    folder: str
    audit_home: str
    policy: Policy
    roles: tuple[Role, ...]
    adapter: Path | None = None


class Link:
    """Calls are never retried. Each raises `UnavailableError` if the swarm does not answer."""

    def __init__(self, folder: Path) -> None:
        options = {"grpc.enable_retries": 0, "grpc.enable_http_proxy": 0, "grpc.default_authority": "localhost"}
        self._channel = grpc.insecure_channel(f"unix:{folder / SOCKET}", list(options.items()))

    def review(self, case: Case) -> ConsensusEvent:
        return self._call("Review", case, ConsensusEvent)

    def status(self) -> SwarmStatus:
        return self._call("Status", Ping(), SwarmStatus)

    def close(self) -> None:
        self._channel.close()

    def _call(self, method: str, request: Model, answer: type[_Answer]) -> _Answer:
        call = self._channel.unary_unary(f"/{SERVICE}/{method}", encode, partial(decode, answer))
        try:
            reply: _Answer = call(request, timeout=_SECONDS)
        except grpc.RpcError as error:
            raise UnavailableError(f"the swarm does not answer ({error.code().name.lower()})") from error
        return reply
