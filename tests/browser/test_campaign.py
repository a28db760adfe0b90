import pytest
from playwright.sync_api import expect

from cases import cold
from cases.story import tell
from costlab.core.glossary import load_glossary
from costlab.paths import ROOT
from tests.browser import hall
from tests.browser.look import faults_on
from tests.support import CAMPAIGN

WITH_PICTURES = ("crime-scene", "closed", "paper-next-morning", "ruled-rebuilt")


@pytest.mark.parametrize("name", CAMPAIGN[1:])
def test_a_case_is_closed_on_a_phone(visit, dossiers, name):
    player, case = visit(), tell(dossiers[name])
    player.page.goto("/cases/")
    player.tap(case.title)
    faults = {s: faults_on(player.page, axe=s in WITH_PICTURES) for s in player.close(case)}
    assert {screen: found for screen, found in faults.items() if found} == {}
    player.tap("Open the field notebook")
    player.sees("Guard:")
    assert faults_on(player.page) == []


def test_a_cold_case_is_found_by_its_code_and_closed(visit, dossier):
    fixtures = ROOT / "fixtures"
    case = cold.generate(
        "H000002", fixtures, dossier.world, load_glossary(fixtures), dossier.runner
    )
    player = visit()
    player.page.goto("/cases/")
    assert faults_on(player.page) == []
    player.page.get_by_label("type a code").fill("h000002")
    player.tap("Find it")
    player.sees(case.title)
    assert list(player.close(case))[-1] == "closed"


def test_a_room_closes_the_night_shift(visit, server):
    talk = hall.Talk(visit, server.host_link, case="night-shift")
    phone = hall.join(visit(), talk.link)
    talk.go_to_vote()
    for choice in ("Context", "Keep the cache alive"):
        talk.decide([phone], choice)
        talk.press("PageDown")
    while talk.slide != "picture-slide":
        talk.press("PageDown")
    talk.stage.sees("6.25 units")
    phone.page.goto("/cases/")
    phone.sees("1 of 8 closed")


def test_an_experiment_is_run_shared_and_replayed(visit):
    player, friend = visit(), visit()
    player.page.goto("/lab/")
    player.page.get_by_label("Passages per search").fill("1")
    player.tap("Run it")
    assert faults_on(player.page) == []
    friend.page.goto(player.page.get_by_label("Share this experiment").input_value())
    friend.sees("Critical failures: 1")
    friend.tap("Watch the Journey", "Next")
    friend.sees("The policy pages are searched")


def test_taps_made_while_an_answer_is_on_its_way_all_count(visit, dossiers):
    player, case, held = visit(), tell(dossiers["endless-apology"]), []
    player.page.goto("/cases/")
    player.tap(case.title)
    next(screen for screen in player.close(case) if screen == "verdict")
    player.tap("Close the case")
    player.page.route("**/guard/", lambda route: held.append(route), times=1)
    for guard in (case.guards[0], *case.guards):
        player.control(guard.title).click()
    held[0].continue_()
    expect(player.page.locator(".guards .card")).to_have_count(len(case.guards))
