"""What the servers share: who answers their callers, and running until they are stopped."""

import socket
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

from logwitness.analysis.inputs import read_ignore_file
from logwitness.app import check_request
from logwitness.config import Settings
from logwitness.domain.request import Request
from logwitness.errors import InputError
from logwitness.execution.llm.ladder import Ladder
from logwitness.sources.catalogue import load_catalogue

_SHUTDOWN_SECONDS = 5


def answering(
    settings: Settings,
    llm: str,
    classifier: str,
    timezone: str | None,
    ignore: Path | None,
    definitions: list[Path] | None,
    metrics: list[str] | None = None,
) -> Request:
    """What every request to a server starts from. It is checked now, so that no caller meets a mistake in it."""
    tiers = (
        f"local:{Path(tier[6:]).expanduser().resolve()}" if tier.startswith("local:") else tier
        for tier in llm.split(",")
    )
    request = Request(
        llm=",".join(tiers),
        classifier=classifier if classifier in ("auto", "none") else str(Path(classifier).resolve()),
        timezone=timezone,
        ignore=ignore and ignore.resolve(),
        definitions=tuple(path.resolve() for path in definitions or ()),
        metrics=tuple(metrics or ()),
    )
    check_request(request)
    read_ignore_file(request.ignore)
    load_catalogue(request.definitions)
    with closing(Ladder(request.llm, settings)) as ladder:
        ladder.check()
    return request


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
