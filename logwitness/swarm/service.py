"""The swarm's own process: the coordinator, answering the control plane by gRPC over a Unix socket."""

import asyncio
import os
import shutil
import signal
import sys
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

import grpc

from logwitness.domain.evidence import Model
from logwitness.swarm.audit import AuditLog
from logwitness.swarm.coordinator import Coordinator
from logwitness.swarm.link import SERVICE, SOCKET, Setup
from logwitness.swarm.messages import Case, Ping, SwarmStatus
from logwitness.swarm.wire import decode, encode

_PARENT_SECONDS = 0.5


async def serve(coordinator: Coordinator, folder: Path) -> None:
    """Until a signal ends it, or the process that started it has gone."""

    async def status(_: Ping) -> SwarmStatus:
        return coordinator.status()

    methods = {"Review": _method(coordinator.review, Case), "Status": _method(status, Ping)}
    server = grpc.aio.server(handlers=[grpc.method_handlers_generic_handler(SERVICE, methods)])
    server.add_insecure_port(f"unix:{folder / SOCKET}")
    parent, running = os.getppid(), asyncio.create_task(coordinator.run())
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, running.cancel)
    await server.start()
    while not running.done():
        await asyncio.wait([running], timeout=_PARENT_SECONDS)
        if os.getppid() != parent:
            running.cancel()
    await server.stop(0)
    shutil.rmtree(folder, ignore_errors=True)
    if not running.cancelled():
        running.result()


def _method(answer: Callable[[Any], Awaitable[Model]], asked: type[Model]) -> Any:
    async def handle(request: Model, _: object) -> Model:
        return await answer(request)

    return grpc.unary_unary_rpc_method_handler(handle, partial(decode, asked), encode)


def main() -> None:
    """Run a swarm on the set-up that stdin brings."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    setup = Setup.model_validate_json(sys.stdin.readline())
    folder = Path(setup.folder)
    audit = AuditLog(Path(setup.audit_home))
    asyncio.run(serve(Coordinator(folder, audit, setup.policy, setup.roles, adapter=setup.adapter), folder))
