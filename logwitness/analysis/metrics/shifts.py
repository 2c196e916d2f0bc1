"""Whether a series left its usual range at about a given step."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Literal

# Fewer samples than this say nothing of what is usual.
FEWEST_USUAL = 4
# A shift is at least this share of the larger of the two values, and this share of the usual range beyond that range.
LEAST_CHANGE = 0.25
LEAST_EXCESS = 0.5
_BARS = "▁▂▃▄▅▆▇█"
_PLOT_WIDTH = 24


@dataclass(frozen=True)
class Shift:
    """From its usual value to its furthest, which it was halfway to at `step`."""

    usual: float
    furthest: float
    step: int

    @property
    def size(self) -> float:
        return abs(self.furthest - self.usual) / max(abs(self.furthest), abs(self.usual))


def find_shift(values: Sequence[float | None], first: int, worse: Literal["up", "down", "either"]) -> Shift | None:
    """A shift from the values before step `first` to those from it on.

    A series that flaps, or that shifted well before, has its later values among its earlier ones, and so has none. One
    that has been climbing all along goes on past them, and is measured from where it began.
    """
    before = [value for value in values[:first] if value is not None]
    after = [value for value in values[first:] if value is not None]
    if len(before) < FEWEST_USUAL or not after:
        return None
    early = before[: max(FEWEST_USUAL, len(before) // 2)]
    usual, margin, found = median(early), LEAST_EXCESS * (max(early) - min(early)), []
    if worse != "down" and max(after) > max(*before, max(early) + margin):
        found.append(max(after))
    if worse != "up" and min(after) < min(*before, min(early) - margin):
        found.append(min(after))
    if not found:
        return None
    furthest = max(found, key=lambda value: abs(value - usual))
    shares = [0.0 if value is None else (value - usual) / (furthest - usual) for value in values]
    step = shares.index(1.0, first)
    while step and shares[step - 1] >= 0.5:
        step -= 1
    shift = Shift(usual, furthest, step)
    return shift if shift.size >= LEAST_CHANGE else None


def sparkline(values: Sequence[float | None], shift: Shift) -> str:
    """A plot in one line of text. Each character is the most unusual value of its stretch, so no spike is lost."""
    known = [value for value in values if value is not None]
    low, high, width = min(known), max(known), min(_PLOT_WIDTH, len(values))
    plot = ""
    for at in range(width):
        stretch = values[at * len(values) // width : (at + 1) * len(values) // width]
        value = max((v for v in stretch if v is not None), key=lambda v: abs(v - shift.usual), default=None)
        plot += "·" if value is None else _BARS[round((value - low) / (high - low) * (len(_BARS) - 1))]
    return plot
