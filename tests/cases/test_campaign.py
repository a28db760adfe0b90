"""What each case claims to teach comes out of the engine."""

from fractions import Fraction

import pytest

from cases.exhibits import display, panels
from cases.lab import examine
from cases.pictures import PICTURES
from cases.records import RECORDS
from cases.schema import Exhibit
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
