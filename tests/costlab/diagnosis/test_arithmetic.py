"""The decomposition's properties, and the worked numbers of the bill."""

from dataclasses import replace
from itertools import permutations
from math import prod

import pytest
from hypothesis import given
from hypothesis import strategies as st

from costlab.core.diagnosis.calculators import Version, Window
from costlab.core.diagnosis.decomposition import PER_MODEL, Workload, cost, factors
from costlab.core.diagnosis.fix_order import Fix, best_order, schedule
from costlab.core.diagnosis.rule_of_thumb import (
    Habits,
    blended_price,
    cached_cost,
    four_factors,
)

COUNTS = ("conversations", "attempts_per_conversation", "calls_per_attempt")
amounts = st.floats(0.01, 10_000)


def shares(keys):
    return st.fixed_dictionaries(dict.fromkeys(keys, amounts)).map(
        lambda d: {k: n / sum(d.values()) for k, n in d.items()}
    )


def workloads(models):
    def each(values):
        return st.fixed_dictionaries(dict.fromkeys(models, values))

    kinds = ("fresh", "write", "read")
    prices = st.fixed_dictionaries(dict.fromkeys((*kinds, "output"), amounts))
    counts = st.fixed_dictionaries(dict.fromkeys(COUNTS, amounts))
    return st.builds(
        Workload,
        counts,
        shares(models),
        each(amounts),
        each(amounts),
        each(shares(kinds)),
        each(prices),
    )


any_workload = st.sampled_from(["a", "ab", "bc", "abc"]).flatmap(workloads)


@given(any_workload, any_workload)
def test_the_factors_multiply_to_the_cost_ratio_and_reverse_with_it(before, after):
    forward, back = factors(before, after), factors(after, before)
    assert prod(forward.values()) == pytest.approx(cost(after) / cost(before), rel=1e-11)
    assert [forward[name] * back[name] for name in forward] == pytest.approx([1] * 8)


@given(workloads("ab"), workloads("ab"), st.sampled_from([*COUNTS, *PER_MODEL]))
def test_a_single_change_is_put_down_to_its_own_driver(before, other, driver):
    change = (
        {driver: getattr(other, driver)}
        if driver in PER_MODEL
        else {"counts": before.counts | {driver: other.counts[driver]}}
    )
    after = replace(before, **change)
    found = factors(before, after)
    assert found.pop(driver) == pytest.approx(cost(after) / cost(before))
    assert set(found.values()) == {1}


@given(st.lists(st.tuples(st.floats(1.01, 5), st.floats(0.1, 9)), min_size=1, max_size=4))
def test_no_order_spends_less_than_the_order_by_priority(pairs):
    fixes, start = [Fix("", "", *pair) for pair in pairs], prod(factor for factor, _ in pairs)
    least = min(schedule(order, start).spent for order in permutations(fixes))
    assert schedule(best_order(fixes), start).spent == pytest.approx(least)


@pytest.fixture(scope="module")
def numbers(worked):
    def floats(value):
        if isinstance(value, dict):
            return {key: floats(item) for key, item in value.items()}
        return (
            [floats(item) for item in value]
            if isinstance(value, list)
            else value
            if isinstance(value, str | bool | None)
            else float(value)
        )

    return {
        name: floats(list(row))
        for name, row in worked.items()
        if name.split(".")[0] in ("bill", "cache", "decompose")
    }


def near(expected):
    return pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", ["input_growth", "proportional_growth", "output_growth"])
def test_worked_decompositions(numbers, name):
    given, expected = numbers[f"decompose.log_shapley.{name}"]
    before, after = (
        Workload({n: side[n] for n in COUNTS}, *(side[n] for n in PER_MODEL))
        for side in (given["baseline"], given["now"])
    )
    found = factors(before, after)
    assert (found, prod(found.values())) == (
        near(expected["factors"]),
        near(expected["cost_ratio"]),
    )
    assert prod(found.values()) == pytest.approx(cost(after) / cost(before), abs=1e-12)


def test_worked_factors(numbers):
    def of(gap=3, cacheable=0.4, write=1):
        habits = (
            Habits(2100, blended_price(0.5, gap), 0.71, 0.2),
            Habits(3360, blended_price(1, gap), 0.09, 0.7),
        )
        return four_factors(*habits, cacheable, write=write)

    expected = {name.removeprefix("bill."): row[1] for name, row in numbers.items()}
    names = ("tokens_factor", "tier_factor", "cache_factor", "retry_factor")
    assert list(of().values()) == near([expected[name] for name in names])
    assert (
        prod(of().values())
        == near(expected["product_unrounded"])
        != expected["product_naive_now_over_baseline"]
    )
    assert min(of(), key=of().get) == expected["relative_changes"]["smallest_factor"]
    assert of(gap=160)["tier"] == near(expected["tier_factor_160x"])
    assert of(cacheable=1)["cache"] == near(expected["cache_factor_f1"]["factor"])
    for write in (1.25, 2):
        off = [1 / cached_cost(hits, 0.4, 0.1, write) for hits in (0.71, 0.09)]
        found = [of(write=write)["cache"], prod(of(write=write).values()), *off]
        assert found == near(list(expected[f"cache_factor_write_{write}"].values()))


def test_worked_fix_orders_and_money(numbers):
    given, simple = numbers["bill.priority"]
    expected = {name.removeprefix("bill."): row[1] for name, row in numbers.items()}
    fixes = [Fix("", "", *pair) for pair in zip(given["factors"], given["days"], strict=True)]
    undone = schedule([Fix("", "", 1 / factor, 1) for factor in given["factors"]], 1)
    running = [step.bill for step in undone.steps]
    assert [fix.simple_priority for fix in fixes] == near(simple)
    assert [fix.priority for fix in fixes] == near(expected["priority_optimal"])
    assert (running, running[-1]) == (
        near(expected["cumulative"]["factors"]),
        near(expected["product_rounded"]),
    )
    best = schedule(best_order(fixes), running[-1])
    assert [best.start, *(step.bill for step in best.steps)] == near(expected["after_each_fix"])
    assert schedule(fixes[::-1], best.start).bill_on(2) == near(expected["breaker_first"])
    pair = [
        Fix("", "", *each) for each in numbers["bill.priority_counterexample"][0]["factor_days"]
    ]
    assert [schedule(order, 6).spent for order in (pair, best_order(pair))] == near(
        list(expected["priority_counterexample"].values())
    )
    months = [Version(each, 1).month(240 * 30, 0)[0] for each in (0.6, 2.64)]
    assert months == near(expected["monthly"])
    assert [(months[1] - months[0]) * days / 30 for days in (28, 30)] == near(expected["gap"])
    assert sum(Version(0.6 * (n - 1), 1).month(240 * 7, 0)[0] for n in running) == near(
        expected["gap_weekly_ramp"]
    )


def test_worked_cache_windows(numbers):
    windows = Window("5m", 1.25, 0.1), Window("1h", 2, 0.1)
    assert [window.break_even_uses for window in windows] == numbers["cache.breakeven_use"][1]
    assert [window.break_even_hits for window in windows] == near(
        numbers["bill.cache_breakeven_hit_rate"][1]
    )
    for name, (inputs, expected) in numbers.items():
        if name.startswith("cache.units"):
            units = Window("5m", inputs["write"], inputs["read"]).each_call(
                int(inputs["uses"]), 0.1
            )
            assert sum(units) == near(expected["units"])
        elif name.startswith("cache.window"):
            found = [sum(window.each_call(5, inputs["gap_min"])) for window in windows]
            assert found == near([expected["five_min"], expected["one_hour"]])
