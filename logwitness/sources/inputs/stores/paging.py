"""Reads a span of a store to its end, through the refusals of a busy one, with no record lost or doubled."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from typing import TypeVar

from logwitness.sources.inputs.logfile import Problem
from logwitness.sources.inputs.stores.store import BusyError, Entry, Span, Store, StoreError, stamp

# In a row, with no record between them. The waits double, so a store that names none has about 15 s to recover.
MOST_RETRIES = 5
FIRST_WAIT_SECONDS = 0.5
# Someone on call is better served by a gap than by a longer wait.
LONGEST_WAIT_SECONDS = 60.0

Tell = Callable[[str], None]
_T = TypeVar("_T")


def read_span(store: Store, name: str, span: Span, tell: Tell, most: int) -> Iterator[Entry | Problem]:
    """At most `most` records, and a Problem for all that is left out. A store that gives nothing raises StoreError."""
    parts, given, failed = patiently(store.parts, name, tell), 0, 0
    for number, part in enumerate(parts, 1):
        place, last = f"{name} ({part})" if len(parts) > 1 else name, None
        try:
            for item in _resuming(store, part, span, place, tell):
                if isinstance(item, Entry):
                    if given == most:
                        rest = f", nor from {', '.join(parts[number:])}" if parts[number:] else ""
                        reason = f"the limit of {most:,} records was reached: none was read after {stamp(item.time)}"
                        yield Problem(place, f"{reason}{rest}; narrow the query, or raise LOGWITNESS_MAX_RECORDS")
                        return
                    given, last = given + 1, item.time
                yield item
        except StoreError as error:
            failed += 1
            if failed == len(parts) and not given:
                raise
            yield Problem(place, f"{f'not read after {stamp(last)}' if last else 'cannot be read'}: {error}")


def patiently(request: Callable[[], _T], name: str, tell: Tell) -> _T:
    """The answer to a request that can simply be made again."""
    tries = 0
    while True:
        try:
            return request()
        except BusyError as error:
            _wait(error, tries, name, tell)
            tries += 1


def _resuming(store: Store, part: str, span: Span, name: str, tell: Tell) -> Iterator[Entry | Problem]:
    """A cursor may have moved on although its answer was lost, so a retry begins again at the last instant seen."""
    start, tries = span.start, 0
    at_start: list[Entry] = []
    while True:
        known = Counter(at_start)
        try:
            for item in store.entries(part, Span(start, span.end)):
                if isinstance(item, Entry):
                    if known and known[item] > 0:
                        known[item] -= 1
                        continue
                    if item.time > start:
                        start, at_start = item.time, []
                    at_start.append(item)
                    tries = 0
                yield item
            return
        except BusyError as error:
            _wait(error, tries, name, tell)
            tries += 1


def _wait(error: BusyError, tries: int, name: str, tell: Tell) -> None:
    seconds = FIRST_WAIT_SECONDS * 2**tries if error.wait is None else error.wait
    if tries == MOST_RETRIES:
        raise StoreError(f"still busy after {MOST_RETRIES} more tries: {error}") from error
    if seconds > LONGEST_WAIT_SECONDS:
        raise StoreError(f"it asks for a wait of {seconds:.0f} s: {error}") from error
    tell(f"{name} was busy, and was asked again after {seconds:.2g} s: {error}")
    time.sleep(seconds)
