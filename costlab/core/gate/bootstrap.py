"""A paired bootstrap, over cases, of the ratio of two costs per resolved conversation."""

from collections.abc import Iterator
from math import exp, inf

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]
TAIL = 0.025
INDICES_AT_ONCE = 48_000
"""Few enough to stay in the processor's cache."""
UNBOUNDED = 1e100
"""Stands in for infinity, which a quantile cannot interpolate."""
SIGNS = np.array([-1.0, 1.0, 1.0, -1.0])
"""Of the four columns, in the logarithm of the ratio."""
LEAST_ERROR_SHARE = 0.21
"""If one case alone differs, this allows for as many such as Poisson's exact bound does, 5.6."""
NO_ERROR = 1e-7
ROW, COLUMN = np.triu_indices(4)


def interval(cases: Numbers, seed: int, resamples: int, tail: float = TAIL) -> tuple[float, float]:
    """On each side, the wider of the percentile bound and the studentised one.

    A case is a row: the baseline's cost and resolved count, and then the candidate's.
    """
    columns = np.hstack([cases, cases[:, ROW] * cases[:, COLUMN]])
    sums = _resampled_sums(columns, seed, resamples)
    plain = _tails(_ratios(sums), tail, least=0)
    studentised = _studentised(columns.sum(0, keepdims=True), sums, tail)
    return min(plain[0], studentised[0]), max(plain[1], studentised[1])


def percentile_interval(cases: Numbers, seed: int, resamples: int) -> tuple[float, float]:
    return _tails(_ratios(_resampled_sums(cases, seed, resamples)), TAIL, least=0)


def _resampled_sums(columns: Numbers, seed: int, resamples: int) -> Numbers:
    return np.vstack([drawn @ columns for drawn in _times_drawn(len(columns), seed, resamples)])


def _times_drawn(cases: int, seed: int, resamples: int) -> Iterator[Numbers]:
    """Counting the draws lets one matrix product add up any number of columns."""
    random, batch = np.random.default_rng(seed), max(INDICES_AT_ONCE // cases, 1)
    starts = np.arange(batch).repeat(cases) * cases
    for done in range(0, resamples, batch):
        size = min(batch, resamples - done) * cases
        indices = random.integers(0, cases, size)
        indices += starts[:size]
        np.add.at(drawn := np.zeros(size), indices, 1.0)
        yield drawn.reshape(-1, cases)


def _ratios(sums: Numbers) -> Numbers:
    """NaN where a side resolves nothing, or the baseline costs nothing."""
    old_cost, old_resolved, new_cost, new_resolved = sums.T[:4]
    divisor = np.where(old_resolved * old_cost * new_resolved > 0, old_cost * new_resolved, np.nan)
    return np.asarray(new_cost * old_resolved / divisor)


def _studentised(whole: Numbers, sums: Numbers, tail: float) -> tuple[float, float]:
    with np.errstate(divide="ignore", invalid="ignore"):
        [estimate], [error] = _ratios(whole).tolist(), _log_errors(whole).tolist()
        if not error > NO_ERROR:
            return estimate, estimate
        # When few cases differ, a resample without them has no error at all to divide by.
        errors = np.maximum(_log_errors(sums), error * LEAST_ERROR_SHARE)
        pivots = np.log(estimate / _ratios(sums)) / errors
    lower, upper = (
        estimate * exp(t * error) if t * error < 700 else inf for t in _tails(pivots, tail)
    )
    return lower, upper


def _log_errors(sums: Numbers) -> Numbers:
    """The delta method's standard error of the logarithm of each ratio."""
    slopes = SIGNS / sums[:, :4]
    terms = slopes[:, ROW] * slopes[:, COLUMN] * sums[:, 4:] * np.where(ROW == COLUMN, 1, 2)
    return np.asarray(np.sqrt(np.maximum(terms.sum(axis=1), 0)))


def _tails(values: Numbers, tail: float, least: float = -UNBOUNDED) -> tuple[float, float]:
    """An undefined resample counts against whichever bound is being found."""
    lower = float(np.quantile(np.where(np.isfinite(values), values, least), tail))
    upper = float(np.quantile(np.where(np.isfinite(values), values, UNBOUNDED), 1 - tail))
    return lower, upper if upper < UNBOUNDED**0.5 else inf
