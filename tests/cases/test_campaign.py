"""What each case claims to teach comes out of the engine."""

from datetime import date
from fractions import Fraction

import pytest

from cases.exhibits import display, panels
from cases.fix_order import by_priority, in_order
from cases.lab import Outcome, examine
from cases.pictures import PICTURES
from cases.records import RECORDS
from cases.schema import Exhibit
from costlab.core.diagnosis.diagnosis import Diagnosis, Question
from costlab.core.diagnosis.periods import Window
from game import case_logs
from game.editions import open_edition
from game.rules import Attempt, Progress
from shopbot.engine.release import LAYERS, Change
from tests.support import CAMPAIGN


def trial(dossier, variant):
    return dossier.trial(dossier.fixed(dossier.case.variant(variant)))


def test_each_suspect_is_guilty_somewhere(dossiers):
    assert list(dossiers) == CAMPAIGN
    assert {layer for d in dossiers.values() for layer in d.case.culprits} == set(LAYERS)


def test_the_bargain_spends_less_in_total_and_more_per_resolved_chat(dossiers):
    result = trial(dossiers["bargain"], "shipped")
    before, after = result.baseline, result.candidate
    assert after.total < before.total
    assert after.cost_per_resolved > before.cost_per_resolved
    assert (before.resolution_rate, after.resolution_rate) == (Fraction(9, 10), Fraction(6, 10))


def test_five_single_calls_twelve_minutes_apart_cost_6_25_units_against_2_40(dossiers):
    dossier = dossiers["night-shift"]
    exhibit = dossier.case.suspects["context"].exhibits[-1]
    [units] = display(dossier, exhibit, 0).comparisons
    assert (units.before, units.after) == (Fraction("2.40"), Fraction("6.25"))
    traces = dossier.sample(exhibit.chats, dossier.shipped).traces
    assert [call.at for trace in traces for call in trace.calls] == [0, 720, 1440, 2160, 2880]


def test_a_prefix_under_the_minimum_is_never_cached(dossiers):
    dossier = dossiers["night-shift"]
    usage = dossier.lab(dossier.fixed(dossier.case.named(["short-instructions"]))).usage
    assert (usage.cache_write, usage.cache_read) == (0, 0)


def test_the_festival_bill_is_volume_times_the_charge_per_chat(dossiers):
    week = dossiers["whole-manual"].week
    assert week["bill"].times == week["chats"].times * week["cost_per_chat"].times
    assert min(week["chats"].times, week["cost_per_chat"].times) > 2


@pytest.mark.parametrize(
    ("name", "variant", "check"),
    [
        ("bargain", "no-retries", "resolution_drop"),
        ("whole-manual", "one-passage", "critical_failures"),
        ("whole-manual", "retrieval-only", "cost_per_resolved"),
        ("night-shift", "cache-off", "cost_per_resolved"),
        ("night-shift", "batch", "seconds_p95"),
        ("endless-apology", "cap-in-prompt", "steps_p95"),
        ("endless-apology", "agent-only", "resolution_drop"),
        ("endless-apology", "tools-only", "steps_p95"),
    ],
)
def test_a_tempting_or_partial_fix_is_blocked_for_the_reason_taught(dossiers, name, variant, check):
    decision = trial(dossiers[name], variant).decision
    assert decision.verdict == "BLOCK"
    assert check in [unmet.name for unmet in decision.unmet]


def test_a_cap_set_too_low_loses_answers_and_a_revert_loses_the_purpose(dossiers):
    dossier = dossiers["endless-apology"]
    low, revert = (
        examine(dossier, c) for c in dossier.case.named(["three-calls", "explain-failure"])
    )
    assert (low.signal_restored, low.quality_holds) == (True, False)
    assert (revert.outcome, revert.keeps_purpose) == ("confirmed", False)


def test_a_picture_says_what_it_draws(dossiers):
    dossier = dossiers["endless-apology"]
    before, after = panels(dossier, {"a": dossier.healthy, "b": dossier.shipped}).values()
    bars = [[s for s in panel.shapes if s.tag == "rect"] for panel in (before, after)]
    assert [len(side) for side in bars] == [3, 40]
    heights = [side[-1].attributes["height"] for side in bars]
    totals = [run.results[0].charge for run in dossier.scene]
    ratio = sum(totals[1].values()) / sum(totals[0].values())
    assert heights[1] / heights[0] == pytest.approx(float(ratio))


def test_any_record_or_picture_can_show_a_chat_of_which_the_log_kept_nothing(dossier):
    settings = {"model.tier": "small", "agent.retries": 0}
    broken = dossier.fixed(Change(setting=name, value=value) for name, value in settings.items())
    sample = dossier.sample(("return-1",), broken)
    assert sample.trace.calls == []
    for record in RECORDS.values():
        assert isinstance(record.entries(sample), list)
    assert all(panel.caption for draw in PICTURES.values() for panel in draw([sample, sample]))
    for name in RECORDS:
        assert display(dossier, Exhibit(title="", note="", record=name, chats="all"), 0).heading


def test_cooked_books_hide_the_rise_and_the_gate_is_not_fooled(dossiers):
    dossier = dossiers["cooked-books"]
    shipped, true = dossier.trial(dossier.shipped), dossier.trial(dossier.repaired)
    shown = dossier.compare("dashboard_cost", shipped.baseline, shipped.candidate)
    assert shown.after < shown.before < true.candidate.cost_per_attempted / Fraction(3, 2)
    tempting = {c.id: examine(dossier, c).at_the_gate for c in dossier.case.charges.values()}
    verdicts = [tempting[name].verdict for name in ("drop-timeouts", "longer-cache")]
    assert [shipped.decision.verdict, *verdicts] == ["INCONCLUSIVE", "INVALID", "INCONCLUSIVE"]


def test_four_point_four_comes_out_of_its_own_log(dossiers, db):
    dossier = dossiers["four-point-four"]
    summary = case_logs.summary_of(open_edition(dossier.case, dossier.world), patience=60)
    found = Diagnosis(
        summary,
        Question(Window.read("2026-11-02..2026-11-08"), Window.read("2026-11-30..2026-12-06")),
    )
    assert (found.known_ratio, found.volume_moved) == (pytest.approx(4.4, abs=0.1), False)
    assert found.factors["prices"] == 1
    assert list(found.four_factors.values()) == pytest.approx([1.6, 1.5, 1.3, 1.42], abs=0.17)
    assert found.guards[0].fired_on[0] > date(2026, 11, 22)


def test_the_breaker_first_leaves_the_bill_over_three_times_after_two_days(dossiers):
    dossier = dossiers["four-point-four"]
    own, best = in_order(dossier, dossier.case.variants["all-four"]), by_priority(dossier)
    assert own.steps[0].fix.id == "breaker"
    assert own.bill_on(2) == pytest.approx(3.1, abs=0.15)
    assert (best.bill_on(0.5) < 3 < best.bill_on(0.4), best.steps[-1].bill) == (True, 1)


def test_a_suspect_who_is_guilty_twice_is_wanted_until_both_are_found(dossiers):
    case = dossiers["four-point-four"].case
    found = case.charges["expire-escalations"]
    progress = Progress(attempts=(Attempt(found.id, found.layer, Outcome.CONFIRMED, found.crime),))
    assert progress.at_large(case.crimes) == ["pin-model", "retrieval", "agent"]
    assert "Model again" in case.hints_for("pin-model").where
