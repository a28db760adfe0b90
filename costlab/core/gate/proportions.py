"""One-sided bounds on a share, on a paired drop in it, and on a percentile."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from math import ceil, exp, floor, inf, isqrt, lgamma, log, log1p, sqrt
from statistics import NormalDist

import numpy as np

ALPHA = 0.05
HALVINGS = 45


def share_bounds(successes: float, n: int, alpha: float = ALPHA) -> tuple[float, float]:
    """Clopper and Pearson's. Part of a success counts against each bound."""
    return _least_share(floor(successes), n, alpha), 1 - _least_share(n - ceil(successes), n, alpha)


def drop_bounds(
    lost: float, gained: float, n: int, correction: float = 0.5, alpha: float = ALPHA
) -> tuple[float, float]:
    """The margins at which Tango's score test, with a continuity correction, changes its mind."""
    z = NormalDist().inv_cdf(1 - alpha)
    return -_most_drop(gained, lost, n, correction, z), _most_drop(lost, gained, n, correction, z)


def percentile_bounds(
    values: Sequence[float], share: float, alpha: float = ALPHA
) -> tuple[float, float]:
    """Values that were observed, or else no bound. Nothing is assumed of their distribution."""
    ordered, n = [0.0, *sorted(values), inf], len(values)
    above = bisect_left(range(n + 1), share, key=lambda k: _least_share(k, n, alpha))
    below = bisect_left(range(n + 1), 1 - share, key=lambda k: _least_share(k, n, alpha))
    return ordered[n + 1 - below], ordered[above]


def _least_share(k: int, n: int, alpha: float) -> float:
    if k == 0:
        return 0.0
    # The share sought is under k / n, so the terms far past k are too small to count.
    later = np.arange(k, min(n, k + 6 * isqrt(n) + 50))
    steps = (n - later) / (later + 1)
    ways = lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)

    def is_plausible(p: float) -> bool:
        exactly = exp(ways + k * log(p) + (n - k) * log1p(-p))
        return bool(exactly * (1 + np.cumprod(steps * (p / (1 - p))).sum()) >= alpha)

    return _edge(is_plausible, 0, k / n)


def _most_drop(lost: float, gained: float, n: int, correction: float, z: float) -> float:
    def is_established_within(d: float) -> bool:
        b = -lost - gained + (2 * n - lost + gained) * d
        q = (sqrt(max(b * b + 8 * n * gained * d * (1 - d), 0)) - b) / (4 * n)
        return lost - gained - n * d + correction <= -z * sqrt(max(n * (2 * q + d * (1 - d)), 0))

    return _edge(is_established_within, (lost - gained) / n, 1)


def _edge(holds: Callable[[float], bool], low: float, high: float) -> float:
    """Where it begins to hold."""
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high
