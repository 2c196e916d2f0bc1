"""A head start for a process that answers one question. Importing LangGraph keeps only one core busy.

So DistilBERT loads in a child process, and the logs are read meanwhile, much of which Polars does without the GIL.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import accumulate, chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from logwitness.analysis.inputs import resolve
from logwitness.config import Settings
from logwitness.domain.request import Request
from logwitness.execution.classifier import Child, start
from logwitness.graph.loading import load_graph

if TYPE_CHECKING:
    from logwitness.analysis.case import Case
    from logwitness.analysis.scan.logset import Progress

# With more logs the gain is too small to notice, and the model's memory would be added to that of the scan.
_MOST_BYTES = 32_000_000
_MOST_FILES = 500


class HeadStart(NamedTuple):
    """The logs as read, the time at which reading began, and the network if there is one to load."""

    case: "Case"
    began: float
    network: Child | None


def head_start(
    request: Request, settings: Settings, resources: ExitStack, progress: "Progress | None"
) -> HeadStart | None:
    """Only for a few files on disk. A store's client, or Ray, could not be imported safely beside LangGraph."""
    if not (request.reads_logs and request.engine == "local" and _are_small(request, settings)):
        return None
    network = None if request.classifier == "none" else start(request.classifier_folder, settings.home)
    if network:
        resources.enter_context(closing(network))
    from logwitness.analysis.opening import open_case

    began = time.perf_counter()
    with ThreadPoolExecutor(1) as importer:
        loaded = importer.submit(load_graph)
        case = open_case(request, settings, resources, progress)
        loaded.result()
    return HeadStart(case, began, network)


def _are_small(request: Request, settings: Settings) -> bool:
    """What is not a path, such as standard input or a store, may be of any size."""
    inputs = resolve(request, settings)
    healthy = [] if inputs.baseline is None or inputs.baseline_is_saved else [inputs.baseline]
    named = [Path(name) for name in (*healthy, *inputs.incident)]
    files = chain.from_iterable(path.rglob("*") if path.is_dir() else [path] for path in named)
    totals = enumerate(accumulate(file.stat().st_size for file in files))
    try:
        on_disk = all(path.is_file() or path.is_dir() for path in named)
        return on_disk and all(seen < _MOST_FILES and total <= _MOST_BYTES for seen, total in totals)
    except OSError:
        return False
