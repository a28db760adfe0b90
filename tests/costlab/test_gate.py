from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from costlab.core.gate.decision import Check, Decision, Verdict
from costlab.core.gate.evidence import Evidence, p95
from costlab.core.gate.teaching import TeachingPolicy
from costlab.core.units import Unit
from costlab.core.unknown import Unknown
from tests.costlab.builders import side

LOST = Unknown(reason="timeout")


@pytest.fixture
def policy(world):
    return world.policies["teaching"]


@pytest.mark.parametrize(
    ("candidate", "verdict", "unmet"),
    [
        (side(), "PASS", []),
        (side(cost="0.0108"), "PASS", []),
        (side(cost="0.010801"), "WARN", ["cost_per_resolved"]),
        (side(cost="0.011"), "WARN", ["cost_per_resolved"]),
        (side(cost="0.0110001"), "BLOCK", ["cost_per_resolved"]),
        (side(cost=LOST), "INCONCLUSIVE", ["cost_per_resolved"]),
        (side(cost=LOST, critical=1), "BLOCK", ["cost_per_resolved", "critical_failures"]),
        (side(hits=1), "BLOCK", ["cache_hit_rate"]),
        (side(hits=0, eligible=0), "BLOCK", ["cache_hit_rate"]),
        (side(hits=LOST), "INCONCLUSIVE", ["cache_hit_rate"]),
        (side(profile=25), "PASS", []),
        (side(profile=26), "BLOCK", ["profile_growth"]),
        (side(profile=1001), "BLOCK", ["profile_growth", "profile_budget"]),
        (side(steps=5), "PASS", []),
        (side(steps=6), "BLOCK", ["steps_p95"]),
        (side(resolved=59), "PASS", []),
        (side(resolved=58), "BLOCK", ["resolution_drop"]),
        (side(resolved=0), "BLOCK", ["cost_per_resolved", "resolution_floor", "resolution_drop"]),
        (side(cases=59), "INVALID", ["matched_cases"]),
        (side(cases=61, critical=1), "INVALID", ["matched_cases", "critical_failures"]),
    ],
)
def test_the_teaching_policy_decides(policy, candidate, verdict, unmet):
    decision = policy.decide(side(), candidate)
    assert (decision.verdict, [check.name for check in decision.unmet]) == (verdict, unmet)
    assert not decision.release_admissible


def test_too_few_cases_are_inconclusive(policy):
    assert policy.decide(side(59), side(59)).verdict is Verdict.INCONCLUSIVE
    assert policy.decide(side(0), side(0)).verdict is Verdict.INCONCLUSIVE


def test_a_duplicated_case_is_invalid_even_on_both_sides(policy):
    doubled = Evidence([*side().results, side().results[0]])
    assert policy.decide(doubled, doubled).verdict is Verdict.INVALID


def test_a_baseline_that_resolves_nothing_cannot_be_beaten(policy):
    assert policy.decide(side(resolved=0), side()).verdict is Verdict.INCONCLUSIVE


def test_a_drop_of_exactly_two_points_is_within_the_limit(policy):
    assert policy.decide(side(100), side(100, resolved=98)).verdict is Verdict.PASS


def test_a_relative_limit_cannot_stand_in_for_points(policy):
    with pytest.raises(ValidationError, match="points_less"):
        TeachingPolicy.model_validate(
            policy.model_dump() | {"resolution_drop": {"percent_more": 2}}
        )


def test_unresolved_chats_stay_in_the_cost_of_the_resolved_ones():
    evidence = side(100, cost="0.008", resolved=60)
    assert evidence.cost_per_attempted == Fraction(8, 1000)
    assert evidence.cost_per_resolved == Fraction(8, 600)
    assert side(resolved=0).cost_per_resolved is None


@given(st.lists(st.sampled_from(Verdict)), st.booleans())
def test_the_gravest_status_wins_and_only_a_pass_is_admissible(statuses, may_release):
    checks = tuple(Check("n", "t", status, 0, "at most", 0, Unit.COUNT) for status in statuses)
    decision = Decision(checks, "v", may_release)
    order = ["INVALID", "BLOCK", "INCONCLUSIVE", "WARN", "PASS"]
    assert decision.verdict == min(statuses, key=order.index, default="INVALID")
    assert decision.release_admissible == (may_release and set(statuses) == {"PASS"})


@given(st.lists(st.integers(), min_size=1))
def test_p95_is_the_least_value_that_covers_95_per_cent(values):
    found = p95(values)
    assert sum(v < found for v in values) * 100 < 95 * len(values)
    assert sum(v <= found for v in values) * 100 >= 95 * len(values)
