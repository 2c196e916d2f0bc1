"""When a kind of message began, or began to come faster. With no healthy logs, the time before that is the baseline."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate, pairwise

# A pause longer than this many usual ones is a hole in the logs, and not time in which a message failed to come.
_LONGEST_PAUSES = 8
_SHORTEST_HOLE = 120.0
# A stretch is a rise if chance would give it about once in this many tries (e to the 6).
_LEAST_RISE = 6.0
_RISE_FACTOR = 1.5
# A message that comes in no more bursts than this is an event each time, and not a rate.
_MOST_BURSTS = 4
# Lines further apart than this share of the logs are separate bursts.
_BURST_PAUSE = 0.08


@dataclass(frozen=True)
class Start:
    """A moment at which a kind of message began, and its lines until it stopped."""

    time: datetime
    count: int
    last: datetime
    earlier: int
    rise: float


def logged_time(moments: Sequence[datetime]) -> list[float]:
    """For each of the sorted moments at which anything was logged, the seconds of logging since the first."""
    pauses = [(later - earlier).total_seconds() for earlier, later in pairwise(moments)]
    usual = sorted(pauses)[len(pauses) * 9 // 10] if pauses else 0.0
    longest = max(_SHORTEST_HOLE, _LONGEST_PAUSES * usual)
    return [*accumulate((min(pause, longest) for pause in pauses), initial=0.0)]


def find_starts(
    times: Sequence[datetime], places: Sequence[float], counts: Sequence[int], span: tuple[float, float]
) -> list[Start]:
    """Its first line, and then its rise or its later bursts. `places` and `span` are in `logged_time`."""
    length, sums = max(span[1] - span[0], 1.0), [*accumulate(counts, initial=0)]

    def start(first: int, last: int) -> Start:
        count = sums[last + 1] - sums[first]
        share = (places[last] - places[first] + 1) * (count + 1) / max(1, count - 1) / length
        return Start(times[first], count, times[last], sums[first], _rise(count, sums[-1], share))

    breaks = [at for at in range(1, len(places)) if places[at] - places[at - 1] > _BURST_PAUSE * length]
    whole = start(0, len(places) - 1)
    if 0 < len(breaks) < _MOST_BURSTS:
        return [whole, *(start(first, end - 1) for first, end in pairwise([*breaks, len(places)]))]
    first, last = _densest(places, counts, _RISE_FACTOR * sums[-1] / length)
    rise = start(first, last)
    return [whole, rise] if first and rise.rise >= whole.rise + _LEAST_RISE else [whole]


def _densest(places: Sequence[float], counts: Sequence[int], rate: float) -> tuple[int, int]:
    """The stretch that has the most lines beyond this rate."""
    best, first, excess = (0.0, 0, 0), 0, 0.0
    for at, count in enumerate(counts):
        excess -= rate * (places[at] - places[max(0, at - 1)])
        if excess <= 0:
            first, excess = at, 0.0
        excess += count
        best = max(best, (excess, first, at))
    return best[1], best[2]


def _rise(inside: int, total: int, share: float) -> float:
    """How much likelier the lines are with a rate of their own in this share of the time than with one rate."""
    if inside < 2 or inside <= total * share:
        return 0.0
    outside = total - inside
    return inside * math.log(inside / total / share) + outside * math.log(outside / total / (1 - share) or 1)
