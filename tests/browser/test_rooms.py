import pytest
from playwright.sync_api import expect

from costlab.cli.child import serving
from tests.browser import hall
from tests.browser.detective import FULL_HD, PHONE
from tests.browser.look import SMALL_TEXT, faults_on
from tests.browser.wifi import wifi_to

OVERFLOWS = "slide => slide.scrollHeight > slide.clientHeight"


def connection(phone, how):
    expect(phone.page.locator("html")).to_have_attribute("data-connection", how)


def test_a_whole_talk_with_a_stage_a_console_and_three_phones(visit, server):
    talk, page_loads, faults, seen = hall.Talk(visit, server.host_link, PHONE), [], {}, set()
    phones = [hall.join(visit(), talk.link) for _ in range(3)]
    phones[0].page.on("request", lambda r: "/static/" in r.url or page_loads.append(r.method))
    for screen in talk.play(phones):
        stage = talk.stage.page
        found = ["overflows"] * stage.locator("#slide").evaluate(OVERFLOWS)
        found += stage.evaluate(SMALL_TEXT, 36)
        if talk.slide not in seen:
            seen.add(talk.slide)
            found += faults_on(phones[0].page) + faults_on(talk.console.page, axe=len(seen) == 1)
        if found:
            faults[screen] = found
    assert faults == {}
    assert set(page_loads) == {"POST"}
    talk.stage.sees("with 2 Lives left")
    phones[1].tap("Carry on alone", "Carry on from where the room got to")
    phones[1].sees("Every check holds")


def test_the_stage_alone_runs_a_talk_by_show_of_hands(visit, server):
    talk = hall.Talk(visit, server.host_link)
    talk.console.page.close()
    talk.console = talk.stage
    for setting in ("By show of hands", "Short route"):
        talk.stage.tap("Menu")
        talk.click(setting)
    expect(talk.stage.page.locator(".invite")).to_be_hidden()
    winners = ["Context", "Move the greeting", "Tools", "name, tier, points"]
    while talk.slide != "end-slide":
        if talk.slide == "vote-slide":
            pick = talk.stage.page.locator("[id^=pick-]", has_text=winners.pop(0))
            talk.press(pick.get_attribute("data-key"))
        talk.press("PageDown")
    talk.stage.sees("with 3 Lives left")


@pytest.mark.parametrize("viewport", [PHONE, FULL_HD], ids=["phone", "1080p"])
def test_a_workshop_team_on_two_devices(visit, server, viewport):
    screens = hall.workshop(visit, server.host_link, viewport)
    faults = {screen: faults_on(who.page, axe=viewport == PHONE) for screen, who in screens}
    assert {screen: found for screen, found in faults.items() if found} == {}


def test_a_phone_whose_socket_drops_or_is_blocked_keeps_up(visit, server):
    talk = hall.Talk(visit, server.host_link)
    with wifi_to(server) as flaky, wifi_to(server) as strict:
        strict.blocks_websockets = True
        sites = (server.url, flaky.url, strict.url)
        phones = [hall.join(visit(site=s), talk.link.replace(server.url, s)) for s in sites]
        for phone, how in zip(phones, ("socket", "socket", "polling"), strict=True):
            connection(phone, how)
        flaky.drop_connections()
        talk.go_to_vote()
        talk.decide(phones, "Tools")
        for phone in phones:
            phone.sees("3 votes")


def test_phones_recover_unaided_when_the_server_is_killed_during_a_vote(visit, tmp_path):
    with serving(tmp_path) as first:
        talk = hall.Talk(lambda viewport: visit(viewport, first.url), first.host_link)
        early, late = (hall.join(visit(site=first.url), talk.link) for _ in range(2))
        talk.go_to_vote()
        hall.vote(early, "Model")
        first.process.kill()
    late.page.locator(".choices").get_by_role("button", name="Tools").click()
    late.sees("It keeps trying by itself")
    with serving(tmp_path, first.port):
        late.sees("Your vote is in")
        for screen in (early, late, talk.stage, talk.console):
            connection(screen, "socket")
        talk.click("Close the vote")
        for screen in (early, late, talk.stage):
            screen.sees("2 votes")


def test_a_wandering_phone_and_a_double_click_lose_nothing(visit, server):
    talk = hall.Talk(visit, server.host_link)
    phone = hall.join(visit(), talk.link)
    while talk.slide != "journey-slide":
        if talk.slide == "hunch-slide":
            talk.decide([phone], "Tools")
        talk.press("PageDown")
    phone.tap("Replay it yourself")
    talk.go_to_vote()
    phone.tap("A vote is open")
    phone.page.locator(".locker").get_by_text("Tools").click()
    phone.sees("The errand book")
    phone.page.go_back()
    hall.vote(phone, "Model")
    talk.press("PageDown")
    talk.stage.page.keyboard.press("PageDown")
    talk.stage.page.wait_for_timeout(300)
    phone.sees("1 vote")


def test_a_stamp_in_motion_does_not_shrink_its_slide(visit, server):
    talk = hall.Talk(lambda size: visit(size, reduced_motion="no-preference"), server.host_link)
    talk.click("Straight to the answer")
    while talk.slide != "closed-slide":
        talk.press("PageDown")
    assert talk.stage.page.locator(".slide").evaluate("slide => slide.style.zoom") == "1"
