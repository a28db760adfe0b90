from fractions import Fraction

import pytest

from cases.bench import combine
from cases.guards import try_guard
from cases.lab import examine


def trial(dossier, variant):
    return dossier.trial(dossier.fixed(dossier.case.variant(variant)))


@pytest.mark.parametrize(
    ("variant", "side", "charge", "hit_rate", "profile"),
    [
        ("shipped", "baseline", 0.007263, Fraction(2, 3), 20),
        ("shipped", "candidate", 0.011300, 0, 1616),
        ("both-fixes", "candidate", 0.007504, Fraction(2, 3), 20),
    ],
)
def test_the_engine_gives_the_cases_table(dossier, variant, side, charge, hit_rate, profile):
    run = getattr(trial(dossier, variant), side)
    assert float(run.cost_per_resolved) == pytest.approx(charge, rel=0.02)
    assert run.profile_tokens_p95 == pytest.approx(profile, rel=0.05)
    assert (run.cases, run.cache_hit_rate_calls) == (60, hit_rate)
    assert (run.steps_p95, run.resolution_rate) == (3, 1)


@pytest.mark.parametrize("variant", ["context-only", "tools-only"])
def test_each_single_fix_is_cheaper_and_still_blocked(dossier, variant):
    single, shipped = trial(dossier, variant), trial(dossier, "shipped")
    assert single.candidate.cost_per_resolved < shipped.candidate.cost_per_resolved
    assert single.decision.verdict == shipped.decision.verdict == "BLOCK"


def test_both_fixes_pass_keep_the_greeting_and_authorise_nothing(dossier):
    fixed = trial(dossier, "both-fixes")
    assert (fixed.succeeds, fixed.decision.release_admissible) == (True, False)


def test_removing_the_greeting_passes_the_gate_but_loses_the_purpose(dossier):
    fixed = dossier.trial(dossier.fixed(dossier.case.named(["remove-greeting", "basic-profile"])))
    assert (fixed.decision.verdict, fixed.succeeds) == ("PASS", False)


@pytest.mark.parametrize(
    ("charge", "outcome", "conditions"),
    [
        ("move-greeting", "confirmed", [True, True, True, True]),
        ("remove-greeting", "confirmed", [True, True, True, True]),
        ("basic-profile", "confirmed", [True, True, True, True]),
        ("small-model", "cheaper", [False, False, True, False]),
        ("cache-off", "cheaper", [True, False, True, True]),
        ("longer-cache", "failed", [True, False, False, True]),
        ("contact-profile", "failed", [True, True, False, False]),
        ("no-retries", "failed", [False, False, False, True]),
    ],
)
def test_the_lab_computes_each_outcome(dossier, charge, outcome, conditions):
    finding = examine(dossier, dossier.case.charges[charge])
    assert (finding.outcome, [held for _, held, _ in finding.tests]) == (outcome, conditions)


def test_the_control_shows_what_a_mere_saving_does_to_the_healthy_release(dossier):
    charges = dossier.case.charges
    assert "also takes" in examine(dossier, charges["small-model"]).control_summary
    assert "adds" in examine(dossier, charges["cache-off"]).control_summary


def test_the_bench_measures_overlapping_changes_and_does_not_add_them(dossier):
    combined = combine(dossier, dossier.case.named(["move-greeting", "remove-greeting"]))
    assert combined.saved_together < combined.sum_of_savings


def test_only_the_guards_on_the_prompts_construction_fire(dossier):
    fired = [guard.id for guard in dossier.case.guards if try_guard(dossier, guard).catches]
    assert fired == ["steady-prefix", "payload-budget"]
