"""What a runtime has to tell the user in the middle of a call. The graph listens, and makes each notice a step."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["step", "fallback"]


@dataclass(frozen=True)
class _Listener:
    tell: Callable[[Kind, str], None]
    heard: set[str] = field(default_factory=set)


_listener: ContextVar[_Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(tell: Callable[[Kind, str], None]) -> Iterator[None]:
    """Hear the notices of this run, and of no other thread's."""
    token = _listener.set(_Listener(tell))
    try:
        yield
    finally:
        _listener.reset(token)


def announce(detail: str, kind: Kind = "fallback", *, once: bool = False) -> None:
    """Outside a run, a fallback is logged as a warning, so that none is silent."""
    if (listener := _listener.get()) is None:
        logging.getLogger(__name__).log(logging.WARNING if kind == "fallback" else logging.INFO, detail)
    elif not (once and detail in listener.heard):
        listener.heard.add(detail)
        listener.tell(kind, detail)
