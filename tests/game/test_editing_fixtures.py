import re

import pytest

from game import editions
from tests.support import CASE, replace_in

PAGES = [
    "/",
    "case-file/",
    "crime-scene/",
    "crime-scene/model/",
    "lab/",
    "verdict/",
    "closed/",
    "report/",
    f"/journey/case/{CASE}/scene/0/?step=99",
]
EDITS = {
    "another rate": ("prices/teaching.toml", "output = 5\n", "output = 7\n"),
    "a longer profile": (
        "shop/customers/asha.json",
        '"points":',
        f'"bio": "{"x" * 900}", "points":',
    ),
}


def money(player):
    return {page: re.findall(r"\$[\d,.]*\d", player.read(page)) for page in PAGES}


def solved(new_player):
    player = new_player().reach_lineup()
    player.solve()
    return player


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_moves_every_page_of_a_new_game_and_none_of_an_old_one(new_player, fixtures, edit):
    def story(player):
        return re.search(r"chats cost (\$[\d,]+)", player.read("case-file/"))[1]

    early = solved(new_player)
    before, told_before = money(early), story(early)
    path, old, new = EDITS[edit]
    replace_in(fixtures / path, old, new)
    editions.stored_edition.cache_clear()
    late = solved(new_player)
    assert [page for page, figures in money(late).items() if figures == before[page]] == []
    assert story(late) != told_before
    assert money(early) == before


def test_a_game_in_progress_tests_new_charges_on_its_own_fixtures(new_player, fixtures):
    first, second = new_player().reach_lineup(), new_player().reach_lineup()
    expected = re.findall(r"\$[\d.]+", first.accuse("frontier-model"))
    replace_in(fixtures / "prices/teaching.toml", "input = 3\n", "input = 30\n")
    assert re.findall(r"\$[\d.]+", second.accuse("frontier-model")) == expected


def test_a_broken_fixture_is_named_and_games_in_progress_go_on(new_player, fixtures):
    player = new_player().reach_lineup()
    replace_in(fixtures / "prices/teaching.toml", "input = 1\n", "input = -1\n")
    response = new_player().client.get("/")
    assert response.status_code == 503
    assert "teaching.toml: models.standard.input" in response.text
    assert "Confirmed" in player.accuse("move-greeting")


def test_html_in_a_case_stays_text(new_player, fixtures):
    replace_in(
        fixtures / f"cases/{CASE}.toml", "Monday, ten", "<script>x</script> [[<i>|token]] ten"
    )
    page = new_player().reach_lineup().get("case-file/").text
    assert "&lt;script&gt;x" in page
    assert "<i>" not in page
