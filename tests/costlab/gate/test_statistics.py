"""The gate's intervals, against worked numbers and SciPy."""

from math import inf

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from costlab.core.gate import bootstrap
from costlab.core.gate.proportions import drop_bounds, percentile_bounds, share_bounds


def near(expected):
    return pytest.approx(float(expected), abs=1e-6)


def cases(n, seed=1):
    random = np.random.default_rng(seed)
    costs = random.lognormal(-5, 0.6, n)
    resolved = random.random((2, n)) < 0.9
    return np.array([costs, resolved[0], costs * random.lognormal(0, 0.3, n), resolved[1]]).T


def first_size(is_enough):
    return next(n for n in range(5, 1000) if is_enough(n))


def test_worked_shares(worked):
    inputs, expected = worked["stats.clopper_pearson_lower"]
    assert [share_bounds(k, inputs["n"])[0] for k in inputs["resolved"]] == list(
        map(near, expected)
    )
    inputs, expected = worked["stats.zero_events_upper"]
    assert share_bounds(0, inputs["n"])[1] == near(expected)
    inputs, expected = worked["stats.min_n_zero_events"]
    assert [
        first_size(lambda n, r=r: share_bounds(0, n)[1] <= r) for r in inputs["rate"]
    ] == expected


def test_worked_drops(worked):
    rows = [row for name, row in worked.items() if name.startswith("stats.tango_upper")]
    assert len(rows) == 4
    for inputs, expected in rows:
        counts = inputs["lost"], inputs["gained"], inputs["n"]
        assert drop_bounds(*counts, correction=0)[1] == near(expected["plain"])
        assert drop_bounds(*counts)[1] == near(expected["continuity_half"])
    inputs, expected = worked["stats.tango_cc_min_n"]
    assert [
        first_size(lambda n, pair=pair: drop_bounds(*pair, n)[1] <= inputs["margin"])
        for pair in inputs["lost_gained"]
    ] == expected


@given(st.integers(1, 200_000), st.floats(0, 1))
def test_a_share_has_scipys_exact_bounds(n, share):
    k = round(n * share)
    theirs = stats.binomtest(k, n).proportion_ci(0.9)
    assert share_bounds(k, n) == (near(theirs.low), near(theirs.high))


@given(st.integers(0, 300), st.integers(0, 300), st.integers(1, 1000))
def test_a_drop_lies_inside_its_bounds_which_rise_with_each_loss(lost, gained, rest):
    n = lost + gained + rest
    lower, upper = drop_bounds(lost, gained, n)
    assert -1 <= lower <= (lost - gained) / n <= upper <= drop_bounds(lost + 1, gained, n)[1] <= 1


@pytest.mark.parametrize("n", [60, 300, 1000])
def test_a_percentile_has_scipys_bounds(n):
    values = cases(n)[:, 0]
    theirs = stats.quantile_test(values, p=0.95).confidence_interval(0.9)
    assert percentile_bounds(values, 0.95) == (theirs.low, theirs.high)
    assert percentile_bounds(values[:58], 0.95)[1] == inf


@pytest.mark.parametrize("n", [60, 1001])
def test_the_percentile_interval_is_scipys_and_the_gates_is_no_narrower(n):
    def ratio(a, b, c, d, axis):
        return c.sum(axis) / d.sum(axis) / (a.sum(axis) / b.sum(axis))

    sample = cases(n)
    theirs = stats.bootstrap(
        tuple(sample.T), ratio, n_resamples=1999, paired=True, method="percentile", rng=7
    ).confidence_interval
    assert bootstrap.percentile_interval(sample, 7, 1999) == pytest.approx(tuple(theirs))
    lower, upper = bootstrap.interval(sample, 7, 1999)
    assert theirs.low * 0.97 < lower <= theirs.low + 1e-12
    assert theirs.high - 1e-12 <= upper < theirs.high * 1.03


def test_a_few_runaways_widen_the_upper_bound():
    sample = cases(300)
    sample[:, 3] = sample[:, 1]
    sample[:3, 2] *= 30
    assert (
        bootstrap.interval(sample, 7, 1999)[1]
        > bootstrap.percentile_interval(sample, 7, 1999)[1] * 1.05
    )


def test_an_undefined_resample_counts_against_both_bounds():
    sample = cases(60)
    sample[:, 3] = [1] + [0] * 59
    assert bootstrap.interval(sample, 7, 999) == (0, inf)
