import re

from playwright.sync_api import expect

from tests.browser.detective import BASIC_PROFILE, FULL_HD, MOVE_GREETING, Detective


def test_the_case_is_played_to_a_pass_and_its_report_fits_one_page(visit, tmp_path):
    player = visit().reach_scene()
    player.accuse(*MOVE_GREETING)
    player.sees("Confirmed")
    player.accuse(*BASIC_PROFILE)
    expect(player.page.locator(".torn")).to_have_count(2)
    player.page.get_by_label("Move the greeting").uncheck()
    expect(player.page.locator(".torn")).to_have_count(1)
    player.page.get_by_label("Move the greeting").check()
    expect(player.page.locator(".torn")).to_have_count(2)
    player.tap("Send it to the gate")
    expect(player.page.get_by_role("heading", level=1)).to_have_text("PASS")
    player.sees("3 Lives")
    player.tap("Close the case", "A size limit")
    player.sees("It fires")
    with player.page.expect_download() as download:
        player.tap("Download your case report")
    download.value.save_as(tmp_path / "report.html")
    sheet = player.page.context.new_page()
    sheet.set_content((tmp_path / "report.html").read_text())
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type /Page\b", sheet.pdf(format=paper))) == 1


def test_three_lost_lives_lead_to_free_play_and_the_case_still_closes(visit):
    player = visit().reach_scene()
    for suspect, change, left in [
        ("Model", "Send everything to the small model", "You have 2 left"),
        ("Context", "Turn the cache off", "You have 1 left"),
        ("Agent", "Never retry", "so this is Free Play"),
        ("Retrieval", "Fetch three passages", "No Life lost"),
    ]:
        player.accuse(suspect, change)
        player.sees(left)
    player.accuse(*BASIC_PROFILE)
    player.accuse(*MOVE_GREETING)
    player.tap("Send it to the gate", "Close the case")
    player.sees("Case closed")


def test_a_double_tap_a_second_tab_and_back_cost_one_life_between_them(visit):
    player = visit().reach_scene()
    second = Detective(player.page.context.new_page())
    second.page.goto(player.page.url)
    for tab in (player, second):
        tab.choose("Model", "Send everything to the small model")
    player.control("Accuse Model").dblclick()
    player.sees("That cost a Life")
    second.tap("Accuse Model")
    second.sees("2 Lives")
    player.page.go_back()
    player.sees("Who did it?")
    player.sees("2 Lives")


def test_the_case_can_be_closed_by_keyboard_alone(visit):
    page = visit(FULL_HD).page

    def tab_to(text):
        name = "e => (e.labels?.[0] ?? e).textContent"
        for _ in range(80):
            page.keyboard.press("Tab")
            if text in page.evaluate(f"({name})(document.activeElement)")[:90]:
                return
        raise AssertionError(f"Tab never reached {text}")

    def enter(*texts):
        for text in texts:
            tab_to(text)
            with page.expect_navigation():
                page.keyboard.press("Enter")

    page.goto("/")
    enter("skip to the case", "Open the case file", "Go to the Crime scene", "Run both releases")
    for suspect, across, first, down in [("Context", 1, "an hour", 4), ("Tools", 3, "Refuse a", 2)]:
        enter("Line-up")
        for start, key, presses in [("Model", "ArrowRight", across), (first, "ArrowDown", down)]:
            tab_to(start)
            for _ in range(presses):
                page.keyboard.press(key)
        enter(f"Accuse {suspect}")
    enter("Send it to the gate", "Close the case")
    expect(page.get_by_role("heading", level=1)).to_have_text("Case closed")


def test_the_case_can_be_closed_without_javascript(visit):
    player = visit(java_script_enabled=False).reach_scene()
    player.tap("Context", "See it in the Journey", "Next", "Go back", "Tell me where")
    player.accuse(*MOVE_GREETING)
    player.accuse(*BASIC_PROFILE)
    player.tap("Send it to the gate", "Close the case", "A size limit")
    player.sees("It fires")


def test_a_resume_link_carries_the_game_to_another_device(visit):
    phone = visit().reach_scene()
    phone.accuse("Agent", "Never retry")
    phone.tap("Continue on another device")
    laptop = visit(FULL_HD)
    laptop.page.goto(phone.page.get_by_label("Resume link").input_value())
    laptop.tap("Continue here")
    laptop.sees("2 Lives")


def test_an_accusation_with_no_signal_keeps_the_player_in_the_game(visit):
    player = visit(is_mobile=True, reduced_motion="no-preference").reach_scene()
    assert player.page.evaluate("innerWidth") == 360
    player.choose("Model", "Send everything to the small model")
    player.page.context.set_offline(True)
    player.tap("Accuse Model")
    player.sees("No connection. Nothing is lost")
    player.page.context.set_offline(False)
    player.tap("Accuse Model")
    player.sees("You have 2 left")
