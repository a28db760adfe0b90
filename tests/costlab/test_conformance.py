"""Recorded calls and worked numbers from outside the project. They need COSTLAB_CONFORMANCE_DIR."""

import json
from collections import defaultdict
from decimal import Decimal

import pytest

from costlab.core.cache import PromptCache
from costlab.core.pricing import total
from costlab.core.unknown import increase, ratio
from tests.costlab.builders import prices, send, side, text_of, units_spent, usage


def near(value):
    return pytest.approx(float(value), abs=1e-6)


def value_of(world, name, baseline, candidate):
    checks = world.policies["teaching"].decide(baseline, candidate).checks
    return next(check for check in checks if check.name == name)


def test_the_simulator_reproduces_the_recorded_experiment(conformance):
    path = conformance / "logs/cache-ttl/anthropic-ttl-experiment.json"
    log = json.loads(path.read_text(), parse_float=Decimal)
    base, times = log["base_rate_usd_per_mtok"], log["multipliers"]
    table = prices(
        input=base,
        cache_write=base * times["write_5m"],
        cache_write_1h=base * times["write_1h"],
        cache_read=base * times["read"],
    )
    series = defaultdict(PromptCache)
    assert len(log["calls"]) == 8
    for call in log["calls"]:
        blocks = [text_of(log["prefix_tokens_cached"]), text_of(call["input_tokens"], "q")]
        ttl = call["ttl"]
        split = send(series[ttl], blocks, {0: ttl}, at=float(call["actual_offset_s"]))
        written = split.writes.get(ttl, 0)
        assert written == call["cache_creation_input_tokens"]
        assert split.read == call["cache_read_input_tokens"]
        charge = total(table.charge("m", usage(split.fresh, written, split.read, lifetime=ttl)))
        assert round(charge, 6) == call["cost_usd"]


def test_cache_units(worked):
    rows = [row for name, row in worked.items() if name.startswith("cache.units.")]
    assert len(rows) == 5
    for given, expected in rows:
        spent = units_spent(given["uses"], 10, "5m", given["write"], given["read"])
        assert (spent, 1 - spent / given["uses"]) == (expected["units"], expected["saving"])


def test_cache_break_even(worked):
    uses = [next(n for n in range(1, 9) if units_spent(n, 10, ttl) < n) for ttl in ("5m", "1h")]
    assert uses == worked["cache.breakeven_use"][1]


@pytest.mark.parametrize("name", ["cache.window.gap12", "cache.window.gap90"])
def test_cache_windows(worked, name):
    given, expected = worked[name]
    for key, lifetime in {"five_min": "5m", "one_hour": "1h", "no_cache": None}.items():
        assert units_spent(given["calls"], given["gap_min"] * 60, lifetime) == expected[key]


def test_cache_minimum_and_batch(worked):
    given, expected = worked["cache.minimum_length"]
    blocks = [text_of(given["prefix_tokens"])]
    splits = [send(PromptCache(), blocks, {0: "5m"}, minimum=n) for n in given["model_minimum"]]
    assert [split.eligible for split in splits] == expected
    given, expected = worked["cache.batch"]
    table = prices(input=given["on_demand_usd"], batch_multiple=given["multiple"])
    assert total(table.charge("m", usage(1_000_000), batch=True)) == expected


def test_cost_per_resolved(worked):
    sides = []
    for version in "ab":
        given, expected = worked[f"gate.cost_per_resolved.version_{version}"]
        cases = given["attempted"]
        sides.append(side(cases, given["total_usd"] / cases, given["resolved"]))
        assert float(sides[-1].cost_per_attempted) == near(expected["per_attempted"])
        assert float(sides[-1].cost_per_resolved) == near(expected["per_resolved"])
    b_over_a = ratio(sides[1].cost_per_resolved, sides[0].cost_per_resolved)
    assert b_over_a == worked["gate.cost_per_resolved.b_over_a"][1]
    assert side(resolved=0).cost_per_resolved is worked["gate.cost_per_resolved.none_resolved"][1]


def test_exclusive_categories(worked):
    given, expected = worked["gate.charge.exclusive_categories"]
    rate = given["usd_per_mtok"]
    table = prices(
        input=rate["fresh"],
        cache_write=rate["write"],
        cache_read=rate["read"],
        output=rate["output"],
    )
    assert total(table.charge("m", usage(**given["tokens"]))) == expected


def test_ratios_and_drops(worked, world):
    for name in ("gate.cost_ratio.cr2041", "gate.cost_ratio.both_fixes"):
        given, expected = worked[name]
        before, after = side(cost=given["baseline"]), side(cost=given["candidate"])
        assert float(value_of(world, "cost_per_resolved", before, after).value + 1) == near(
            expected
        )
    given, expected = worked["gate.cache_hit_by_calls"]
    evidence = side(hits=given["reads"], eligible=given["eligible_calls"])
    assert float(evidence.cache_hit_rate_calls) == near(expected)
    given, expected = worked["gate.cache_drop_points"]
    sides = [side(hits=hits, eligible=calls) for hits, calls in given.values()]
    assert float(value_of(world, "cache_hit_rate", *sides).value) == near(expected)
    given, expected = worked["gate.payload_increase"]
    assert increase(given["candidate"], given["baseline"]) == expected
    given, expected = worked["gate.drop_granularity"]
    for lost, points in zip(given["lost"], expected, strict=True):
        drop = value_of(world, "resolution_drop", side(), side(resolved=given["n"] - lost))
        assert float(drop.value) == near(points)


def test_boundaries_are_inclusive(worked, world):
    given, expected = worked["gate.boundary.two_points"]
    sides = [side(cases, resolved=good) for good, cases in (given["baseline"], given["candidate"])]
    drop = value_of(world, "resolution_drop", *sides)
    assert (drop.value, drop.status == "PASS") == (expected["drop_pp"], expected["within"])
    given, expected = worked["gate.boundary.ten_percent"]
    sides = [side(cost=given["baseline"]), side(cost=given["candidate"])]
    assert (value_of(world, "cost_per_resolved", *sides).status != "BLOCK") is expected["within"]


@pytest.mark.parametrize("name", ["gate.teaching.cr2041", "gate.teaching.both_fixes"])
def test_teaching_verdicts(worked, world, name):
    given, expected = worked[name]
    baseline, candidate = (
        side(
            row["n"], row["cost_per_resolved"], hits=round(row["cache"] * 3), profile=row["payload"]
        )
        for row in (given["baseline"], given["candidate"])
    )
    decision = world.policies["teaching"].decide(baseline, candidate)
    ours = {
        "cost": "cost_per_resolved",
        "cache": "cache_hit_rate",
        "payload_increase": "profile_growth",
        "payload_budget": "profile_budget",
    }
    assert (decision.verdict, decision.release_admissible) == (expected["verdict"], False)
    assert [c.name for c in decision.unmet] == [ours[n] for n in expected.get("failed", [])]
