"""The Ray engine: the same `summarise`, run by the workers of a cluster that is already up.

Files are read here and their blocks are sent, so the workers need logwitness but no access to the logs.
"""

import logging
import socket
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from urllib.parse import urlsplit

import polars as pl

from logwitness import __version__
from logwitness.analysis.scan.batch import Job, Summary, summarise
from logwitness.analysis.scan.engines import in_order
from logwitness.errors import UnavailableError, missing_extra

# Ray itself tries a dead address for minutes.
_CONNECT_SECONDS = 5
# Each job under way holds a batch of 8 MB in Ray's object store.
_MAX_IN_FLIGHT = 128
_HOW = "start one with `ray start --head`, or set RAY_ADDRESS to HOST:PORT"


def on_ray(jobs: Iterable[Job], address: str | None) -> Iterator[Summary]:
    """Summarise the jobs on the cluster at this address, or on the one that this machine belongs to."""
    try:
        import ray
    except ImportError as error:
        raise missing_extra("ray", "--engine ray") from error

    with ExitStack() as connection:
        if not ray.is_initialized():
            _check_listening(address)
            try:
                ray.init(address=address or "auto", log_to_driver=False, logging_level=logging.ERROR)
            except (ConnectionError, RuntimeError, ValueError) as error:
                raise UnavailableError(f"cannot join a Ray cluster ({_last_line(error)}); {_HOW}") from error
            connection.callback(ray.shutdown)
        cores = int(ray.cluster_resources().get("CPU", 0))
        if not cores:
            raise UnavailableError("the Ray cluster has no CPUs to work on; add a node with `ray start --address`")
        task = ray.remote(max_retries=0, scheduling_strategy="SPREAD")(_summarise_as)

        def start(job: Job) -> Callable[[], Summary]:
            return partial(ray.get, task.remote(_versions(), job))

        try:
            yield from in_order(jobs, start, min(2 * cores, _MAX_IN_FLIGHT))
        except ray.exceptions.RayError as error:
            raise UnavailableError(f"a Ray worker failed: {_last_line(error)}") from error


def _versions() -> str:
    return f"logwitness {__version__} with Polars {pl.__version__}"


def _summarise_as(versions: str, job: Job) -> Summary:
    """Keys are comparable only within one version, so a worker with another would split every shape in two."""
    if versions != _versions():
        raise UnavailableError(f"{socket.gethostname()} has {_versions()}; install {versions} on every node")
    return summarise(job)


def _check_listening(address: str | None) -> None:
    if address is None or ":" not in address:
        return
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        socket.create_connection((parts.hostname, parts.port or 0), _CONNECT_SECONDS).close()
    except (OSError, ValueError) as error:
        raise UnavailableError(f"no Ray cluster answers at {address} ({error}); {_HOW}") from error


def _last_line(error: BaseException) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[-1]
