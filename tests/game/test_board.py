"""The case board, the notebook, cold cases and a host's own cases."""

import html
import re
from concurrent.futures import Future

import pytest
from django.test import Client

from costlab.paths import ROOT
from game import cold_cases
from game.models import StoredWorld
from game.rooms.hosts import host_path
from game.shelf import current_shelf
from tests.services import eventually
from tests.support import CASE, replace_in

NIGHT = (ROOT / "fixtures/cases/night-shift.toml").read_text()


def main_button(page):
    return re.search(r'class="button"[^>]*>([^<]+)', page)[1]


def test_the_board_shows_progress_and_suggests_what_is_next(new_player):
    player = new_player()
    assert main_button(player.read("/cases/")) == "Next: The Expensive Greeting"
    assert "At the Line-up" in player.reach_lineup().read("/cases/")
    player.solve()
    player.post("open/", start_over="")
    page = player.read("/cases/")
    assert (main_button(page), "1 of 8 closed" in page) == ("Next: The Bargain", True)


def test_the_notebook_holds_only_what_the_player_has_earned(player, new_player, dossier):
    lesson, guard = dossier.case.story.lesson[:40], "A size limit on what the profile tool returns"
    assert lesson not in player.read("/notebook/download/")
    player.solve()
    player.post("guard/", guard="spend-alarm")
    page = player.read("/notebook/")
    assert (lesson in page, guard in page, "triples" in page) == (True, False, False)
    player.post("guard/", guard="payload-budget")
    download = player.client.get("/notebook/download/")
    assert "attachment" in download["Content-Disposition"]
    assert all(text in download.text for text in (lesson, guard, "at most 1,000 tokens"))
    assert lesson not in new_player().read("/notebook/")


def test_a_cold_case_is_fetched_in_the_background_and_shares_the_stored_fixtures(player):
    waiting = player.client.get("/cold/", {"code": "e-000 003"}, follow=True)
    assert "Down to the archive" in waiting.text
    eventually(lambda: "E000003" in player.read("/cases/cold-e000003/"))
    player.client.post("/cases/cold-e000003/open/")
    assert "Your other files" in player.read("/cases/")
    assert StoredWorld.objects.count() == 1


@pytest.mark.parametrize("query", ["code=X1", "code=", "level=Z", "code=M" + "1" * 5000])
def test_a_bad_code_gets_a_message(db, client, query):
    answer = client.get(f"/cold/?{query}")
    assert (answer.status_code, "six digits" in answer.text) == (400, True)


def test_a_full_queue_of_cold_cases_refuses_only_new_codes(db, client, monkeypatch):
    monkeypatch.setattr(cold_cases._backroom, "_kept", {})
    monkeypatch.setattr(cold_cases._backroom, "do", lambda *_: Future())
    statuses = [client.get(f"/cases/cold-h9000{n:02}/").status_code for n in (*range(11), 0)]
    assert statuses == [200] * 10 + [429, 200]


@pytest.fixture
def shelve(db, settings, tmp_path):
    """Puts a changed copy of a case in the data folder, and waits for its check."""
    settings.DATA_DIR = tmp_path
    (tmp_path / "cases").mkdir()

    def shelve(old="", new=""):
        text = NIGHT.replace('"night-shift"', '"ours"').replace("The Night Shift", "Our Own")
        assert old in text
        (tmp_path / "cases/ours.toml").write_text(text.replace(old, new, 1))
        eventually(lambda: not current_shelf().checking)

    return shelve


def test_a_hosts_case_loads_from_the_data_folder_and_its_html_stays_text(shelve, client):
    shelve("Three in the morning", "<script>alert(1)</script> [[<i>|token]]")
    assert re.search("From your host.*Guest case.*Our Own", client.get("/cases/").text, re.DOTALL)
    page = client.post("/cases/ours/open/", follow=True).text
    assert "&lt;script&gt;alert" in page
    assert "<i>" not in page


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("statement =", "<b>statement =", "ours.toml: Invalid statement (at line"),
        ("signal =", "singal =", "ours.toml: suspects.model.singal: there is no such field"),
        ('harmed = "cost_per_resolved"', "", "ours.toml: harmed: this is missing"),
        ('"hello-1", "hello-2"', '"nope"', "picture"),
        ('value = "5m"', 'value = "1h"', "ours.toml: shipped.changes: the shipped release passes"),
        ('id = "ours"', 'id = "bargain"', "ours.toml: id: 'bargain' is taken"),
    ],
)
def test_a_bad_case_is_left_out_and_only_a_host_is_told(shelve, client, old, new, told):
    shelve(old, new)
    board = client.get("/cases/").text
    assert ("The Bargain" in board, "Our Own" in board, "ours.toml" in board) == (
        True,
        False,
        False,
    )
    assert [client.get(p).status_code for p in ("/", "/chat/", "/cases/ours/")] == [200, 200, 404]
    assert told in html.unescape(Client().get(host_path(), follow=True).text)


def test_a_game_outlives_its_case_file(shelve, client):
    shelve()
    client.post("/cases/ours/open/")
    shelve("format = 1", "format = ")
    assert "Our Own" in client.get("/cases/").text
    assert client.post("/cases/ours/case-file/accept/", follow=True).status_code == 200


def test_a_broken_campaign_file_costs_only_its_own_case(db, client, fixtures):
    replace_in(fixtures / f"cases/{CASE}.toml", "[story]", "[story")
    assert client.get("/").status_code == 200
    assert "0 of 7 closed" in client.get("/cases/").text
