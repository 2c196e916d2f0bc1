"""A server that listens at one address while its clients are refused at another."""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta

from logwitness.analysis.case import Case
from logwitness.analysis.evidence.selection import select
from logwitness.analysis.signals import Signal
from logwitness.domain.evidence import Selector
from logwitness.domain.record import LogRecord
from logwitness.sources.catalogue import Message

# The refusals must begin this soon after the server started, and go on after it, to be about that start.
SOON = timedelta(minutes=3)
FEWEST_REFUSALS = 3
MOST_STARTS = 50

_ADDRESS = r"(\d{1,3}(?:\.\d{1,3}){3}|localhost|\[::1?\]):(\d{2,5})\b"
_EVERYWHERE = ("0.0.0.0", "[::]")
_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_STARTS = ("listening", "running on", "serving on")


def find(case: Case, signals: Sequence[Signal]) -> Iterator[Signal]:
    """At most one signal: the start-up line of a server that came up at an address which its clients do not use."""
    refused = [s for s in signals if s.count >= FEWEST_REFUSALS and re.search("refused|no route", s.headline.lower())]
    starts = select(case.incident, Selector(any_of=_STARTS), MOST_STARTS) if refused else []
    for symptom in refused:
        wanted = re.findall(_ADDRESS, symptom.headline)
        if not wanted or symptom.time is None or symptom.last is None:
            continue
        host, port = wanted[-1]
        bound = [(record, at) for record in starts for at, number in _bound(record) if number == port]
        recent = [(r, at) for r, at in bound if r.time and abs(symptom.time - r.time) <= SOON and r.time < symptom.last]
        reachable = {host, *_EVERYWHERE, *(_LOOPBACK if host in _LOOPBACK else ())}
        if not recent or any(at in reachable for _, at in recent):
            continue
        record, at = recent[-1]
        explain = f"{record.service} came up on {at}:{port}, but {symptom.service} connects to {host}:{port}."
        step = "Make the two agree: bind the server to that address, or reload the client so that it looks it up again."
        known = Message("address-mismatch", (), "cause", explain, fault_class="config", next=step)
        selector = Selector(services=(record.service,), all_of=(f"{at}:{port}",))
        family = case.catalogue.family(record.service)
        yield Signal(
            "setting", "cause", record.service, family, record, selector, 1, record.time, known, measured=explain[:-1]
        )
        return


def _bound(record: LogRecord) -> list[tuple[str, str]]:
    return re.findall(_ADDRESS, record.message) if record.level in (None, "info") else []
