import re

import pytest

from game import actions
from game.models import GateTrial, Investigation
from game.settings_form import SettingsForm
from shopbot.engine.release import LAYERS, SETTINGS
from shopbot.models import StoredRun
from tests.support import CASE_URL


def test_a_miss_costs_one_life_however_often_it_is_made(player):
    page = player.accuse("small-model", "small-model")
    assert "Cheaper, but not the cause" in page
    assert "2 Lives" in page
    assert "One test does not clear Model" in page


def test_a_true_partial_fix_and_its_block_cost_nothing(player):
    player.accuse("basic-profile")
    page = player.send("basic-profile").text
    assert "This release does not ship" in page
    assert "3 Lives" in page
    assert player.get("closed/").status_code == 302


def test_free_play_keeps_the_evidence_and_closes_by_the_same_rule(player):
    player.accuse("basic-profile", "small-model", "cache-off")
    assert "so this is Free Play" in player.accuse("no-retries")
    assert "No Life lost" in player.accuse("two-calls")
    player.accuse("move-greeting")
    assert "Close the case" in player.send("basic-profile", "move-greeting").text
    assert "Closed in Free Play" in player.read("report/")


def test_undoing_the_release_confirms_a_suspect_but_cannot_close_the_case(player):
    assert "cannot close the case" in player.accuse("basic-profile", "remove-greeting")
    page = player.send("basic-profile", "remove-greeting").text
    assert "Purpose lost" in page
    assert "Close the case" not in page
    assert GateTrial.objects.get().verdict == "PASS"


@pytest.mark.parametrize("label", ["suspect", "cleared", "unclear"])
def test_labels_change_no_outcome(new_player, label):
    outcomes = []
    for layers in ([], LAYERS):
        player = new_player().reach_lineup()
        for layer in layers:
            player.post(f"crime-scene/{layer}/label/", label=label)
        player.accuse("small-model")
        player.solve()
        outcomes.append(player.read("report/"))
    assert Investigation.objects.last().labels == dict.fromkeys(LAYERS, label)
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize(
    ("path", "data"),
    [
        ("line-up/accuse/", {}),
        ("line-up/accuse/", {"suspect": "agent", "charge": "small-model"}),
        ("crime-scene/model/label/", {"label": "<b>"}),
        ("crime-scene/butler/label/", {"label": "suspect"}),
    ],
)
def test_a_malformed_action_costs_nothing(player, path, data):
    assert player.post(path, **data).status_code == 400
    assert "3 Lives" in player.read("line-up/")


def test_hints_are_free_come_one_at_a_time_and_follow_the_player(player):
    for seen in (0, 0, 1):
        page = player.post("hint/", seen=seen).text
    assert re.findall(r"<dt>(where|what|why)</dt>", page) == ["where", "what"]
    assert "Call on Tools" not in page
    player.accuse("move-greeting")
    page = player.post("hint/", seen=2).text
    assert "Call on Tools" in page
    assert "3 Lives" in page


def test_the_verdict_shows_every_check_and_the_same_fix_is_one_trial(player):
    player.solve()
    page = player.send("basic-profile", "move-greeting").text
    assert len(re.findall(r"<td>at (?:most|least) ", page)) == 9
    assert "not admissible for a real release" in page
    assert "66.7% is a perfect score" in page
    assert GateTrial.objects.get().closes


def test_agent_ends_with_an_unclear_alibi(player):
    assert '"hole">unknown' in player.read("crime-scene/agent/")
    player.solve()
    assert "Agent: Alibi unclear." in player.read("report/")


def test_the_right_guard_fires_and_opens_the_debrief(player):
    player.solve()
    page = player.post("guard/", guard="spend-alarm").text
    assert ("It stays silent" in page, "Diagnose" in page) == (True, False)
    page = player.post("guard/", guard="steady-prefix").text
    assert "It fires" in page
    method = re.findall(r"<li><h3>(\w+)</h3>", page)
    assert method == ["Measure", "Diagnose", "Optimize", "Validate", "Monitor"]
    assert "attachment" in player.get("report/")["Content-Disposition"]


def test_after_closing_an_accusation_costs_no_life(player):
    player.solve()
    assert "3 Lives" in player.accuse("small-model")


def bench_values(dossier, **changed):
    form = SettingsForm(dossier.world, dossier.fixed(dossier.case.variant("both-fixes")))
    return {field.name: field.initial for field in form if field.initial is not None} | changed


def test_the_open_bench_offers_every_setting_and_starts_from_the_last_trial(player, dossier):
    player.solve()
    page = player.read("open-bench/")
    assert [setting for setting in SETTINGS if f'name="{setting}' not in page] == []
    player.post("open-bench/", **bench_values(dossier))
    assert GateTrial.objects.count() == 1
    page = player.post(
        "open-bench/", **bench_values(dossier, **{"model.routes.case": "small"})
    ).text
    assert "Model for a topic: case to small" in page
    assert GateTrial.objects.count() == 2


def test_the_open_bench_refuses_bad_values_and_floods(player, dossier, monkeypatch):
    player.solve()
    response = player.post("open-bench/", **bench_values(dossier, **{"agent.call_cap": 999}))
    assert (response.status_code, 'value="999"' in response.text) == (400, True)
    monkeypatch.setattr(actions, "MOST_TRIALS_A_MINUTE", 1)
    assert player.post("open-bench/", **bench_values(dossier)).status_code == 429


def test_a_release_that_resolves_nothing_is_shown_as_undefined(player, dossier):
    player.solve()
    page = player.post("open-bench/", **bench_values(dossier, **{"agent.call_cap": 1})).text
    assert "undefined" in page
    assert "This release does not ship" in page


def test_players_share_stored_runs(new_player):
    new_player().reach_lineup().solve()
    stored = StoredRun.objects.count()
    new_player().reach_lineup().solve()
    assert StoredRun.objects.count() == stored


def test_opening_again_carries_on_and_starting_over_keeps_the_old_game(player):
    player.accuse("small-model")
    assert "2 Lives" in player.post("open/").text
    for _ in range(2):
        assert "3 Lives" in player.post("open/", start_over="").text
    assert Investigation.objects.count() == 2


def test_a_resume_link_moves_progress_only_when_it_is_accepted(player, new_player):
    player.accuse("small-model")
    link = re.search(r'value="http://testserver(/resume/[^"]+)"', player.read("/resume/"))[1]
    other = new_player().reach_lineup()
    assert "already has progress of its own" in other.read(link)
    assert "3 Lives" in other.read("line-up/")
    assert other.client.post(link, follow=True).redirect_chain[-1][0] == f"{CASE_URL}/lab/"
    assert "2 Lives" in other.read("line-up/")
    player.client.post("/resume/")
    assert new_player().client.get(link).status_code == 404


def test_hints_turn_to_a_culprit_at_large_before_a_better_fix_for_a_caught_one(player):
    player.accuse("remove-greeting")
    assert "Call on Tools" in player.post("hint/", seen=0).text
    player.accuse("basic-profile")
    assert "Call on Context" in player.post("hint/", seen=1).text


def test_the_exhibits_hold_both_clues_without_opening_a_raw_record(player):
    def summaries(path):
        return re.sub(r"<details>.*?</details>", "", player.read(path), flags=re.DOTALL)

    for chat in (0, 1):
        clocks = re.findall(
            r"It is (\d\d:\d\d:\d\d)", summaries(f"crime-scene/context/?chat={chat}")
        )
        assert len(set(clocks)) == 3
        assert "browsing history" in summaries(f"crime-scene/tools/?chat={chat}")


def test_the_fixed_release_is_chosen_when_the_closed_case_links_to_the_chat(player):
    player.solve()
    link = re.search(r'href="(/chat/\?[^"]+)"', player.read("closed/"))[1]
    assert "selected>CR-2041, fixed" in player.read(link)
