"""What a store has to offer: the records of a span of time, oldest first."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple, Protocol

from logwitness.sources.inputs.logfile import Problem

MILLISECOND, SECOND = 10**6, 10**9
# To connect, and then for each answer. A first page over cold indexes can take most of a minute.
CONNECT_SECONDS, ANSWER_SECONDS = 5, 60
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Span(NamedTuple):
    """From `start` up to but not including `end`, in nanoseconds since 1970."""

    start: int
    end: int


class Entry(NamedTuple):
    """One record."""

    time: int
    id: str
    """What the store knows it by."""
    service: str
    writer: str
    """The pod, host or file within the service. Only lines of one writer can be parts of one stack trace."""
    text: str


class StoreError(Exception):
    """One request failed. The message is the cause."""


class BusyError(StoreError):
    """The store asks to be tried again: after `wait` seconds, if it says when."""

    def __init__(self, cause: str, wait: float | None = None) -> None:
        super().__init__(cause)
        self.wait = wait


class Store(Protocol):
    """A connection and a query. It never retries: `paging.py` does, for all stores alike."""

    link: str
    """What, with a record's id after it, is a URL of that record. It is empty if there is none."""

    def parts(self) -> Sequence[str]:
        """The names of what is read separately, such as containers or log groups."""

    def entries(self, part: str, span: Span) -> Iterator[Entry | Problem]:
        """Every record of the span once, oldest first, and a Problem for whatever the store left out."""

    def close(self) -> None:
        """Release the connection."""


def nanoseconds(moment: datetime) -> int:
    """A time that has a zone, as stores count it."""
    return (moment - _EPOCH) // timedelta(microseconds=1) * 1000


def stamp(time: int) -> str:
    """A time in RFC 3339, to the millisecond or, if it has them, the microsecond."""
    moment = (_EPOCH + timedelta(microseconds=time // 1000)).replace(tzinfo=None)
    return moment.isoformat(timespec="microseconds" if moment.microsecond % 1000 else "milliseconds") + "Z"
