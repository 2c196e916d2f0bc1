"""Progress bars for long work. They go to stderr, and only to a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from logwitness.analysis.redaction import safe

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

# Work that ends sooner than this shows no bar, which would only flicker.
_PATIENCE_SECONDS = 1.0
_LABEL_CHARS = 48


@contextmanager
def progress_bars(patience: float = _PATIENCE_SECONDS) -> Iterator[Callable[[str, int, int], None]]:
    """A `progress(label, done, total)` callback, with a bar for each unfinished label. The bars leave no trace."""
    began = time.monotonic()
    bars: Progress | None = None
    tasks: dict[str, TaskID] = {}

    def progress(label: str, done: int, total: int) -> None:
        nonlocal bars
        if done >= total:
            if bars and label in tasks:
                bars.remove_task(tasks.pop(label))
        elif sys.stderr.isatty() and time.monotonic() - began >= patience:
            bars = bars or shown.enter_context(_bars())
            if label not in tasks:
                tasks[label] = bars.add_task(safe(label, _LABEL_CHARS), completed=done, total=total)
            bars.update(tasks[label], completed=done, total=total)

    with ExitStack() as shown:
        yield progress


def _bars() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    return Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4, redirect_stdout=False)
