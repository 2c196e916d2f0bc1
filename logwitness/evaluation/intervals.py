"""95% confidence intervals for a share, a mean and a count."""

from collections.abc import Sequence
from math import sqrt
from random import Random
from statistics import NormalDist, fmean, quantiles

Interval = tuple[float, float]

_Z = NormalDist().inv_cdf(0.975)
# Enough for the ends of a 95% interval to stand still to two digits.
_RESAMPLES = 2000


def of_share(hits: int, trials: int) -> Interval:
    """Wilson's interval, which stays honest at 0% and 100%."""
    if not trials:
        return 0.0, 1.0
    centre, spread = hits + _Z**2 / 2, _Z * sqrt(hits * (trials - hits) / trials + _Z**2 / 4)
    return round((centre - spread) / (trials + _Z**2), 4) + 0.0, round((centre + spread) / (trials + _Z**2), 4)


def of_mean(values: Sequence[float]) -> Interval | None:
    """A percentile bootstrap, since times to recovery are far from normal. One value has no interval."""
    if len(values) < 2:
        return None
    random = Random(0)
    cuts = quantiles((fmean(random.choices(values, k=len(values))) for _ in range(_RESAMPLES)), n=40)
    return round(cuts[0], 1), round(cuts[-1], 1)


def of_count(count: int) -> Interval:
    """The score interval of a Poisson count."""
    centre, spread = count + _Z**2 / 2, _Z * sqrt(count + _Z**2 / 4)
    return round(centre - spread, 1) + 0.0, round(centre + spread, 1)
