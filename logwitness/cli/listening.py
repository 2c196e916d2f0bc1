"""Runs a web application until it is stopped."""

import socket
import sys
from typing import Any

from logwitness.errors import InputError

_SHUTDOWN_SECONDS = 5


def listen(app: Any, host: str, port: int, name: str) -> None:
    """The socket is opened here, so that a port in use is one line of error, and port 0 can be reported."""
    import uvicorn

    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"cannot listen on {host}:{port}: {error.strerror}") from error
    with listener:
        shown = f"[{host}]" if ":" in host else host
        print(f"{name} is at http://{shown}:{listener.getsockname()[1]}/  Ctrl-C stops.", file=sys.stderr, flush=True)
        config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=_SHUTDOWN_SECONDS)
        uvicorn.Server(config).run([listener])
