"""Numbers, times and lists as a person would say them."""

from collections.abc import Sequence
from datetime import datetime


def times(count: int) -> str:
    """Such as "once", or "41 times"."""
    return "once" if count == 1 else f"{count:,} times"


def counted(count: int, noun: str) -> str:
    """Such as "1 file", or "3 files"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def lasting(seconds: float) -> str:
    """A duration in the one unit that suits it."""
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 120:
        return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def clock(time: datetime) -> str:
    """A moment on the time line, to the second."""
    return f"{time:%Y-%m-%d %H:%M:%S} UTC"


def listed(names: Sequence[str], most: int = 4) -> str:
    """Such as "a, b and c", cut short when there are many."""
    shown = [*names[:most], f"{len(names) - most} more"] if len(names) > most else list(names)
    return shown[0] if len(shown) == 1 else f"{', '.join(shown[:-1])} and {shown[-1]}"
