"""Runs `summarise` on many batches at once. Results come back in order, so every engine gives the same profile."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import polars as pl

T = TypeVar("T")
R = TypeVar("R")

# A batch in flight takes about 80 MB. Polars spreads each one over the cores beyond these.
_MAX_THREADS = 8


def in_order(jobs: Iterable[T], start: Callable[[T], Callable[[], R]], in_flight: int) -> Iterator[R]:
    """Start each job and wait for its result, with only so many under way, since each holds its input in memory."""
    waiting: deque[Callable[[], R]] = deque()
    for job in jobs:
        waiting.append(start(job))
        if len(waiting) >= in_flight:
            yield waiting.popleft()()
    while waiting:
        yield waiting.popleft()()


def threads() -> int:
    """How many jobs run at once."""
    return min(pl.thread_pool_size(), _MAX_THREADS)


def on_threads(work: Callable[[T], R], jobs: Iterable[T]) -> Iterator[R]:
    """Threads are enough, since Polars works outside the interpreter's lock.

    No job waits for a thread: it would hold its text, and the caller has its own work between jobs.
    """
    pool = ThreadPoolExecutor(threads(), thread_name_prefix="scan")
    try:
        yield from in_order(jobs, lambda job: pool.submit(work, job).result, threads())
    finally:
        pool.shutdown(cancel_futures=True)
