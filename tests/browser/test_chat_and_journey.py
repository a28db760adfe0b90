import pytest
from playwright.sync_api import expect


@pytest.fixture
def chatting(visit):
    player = visit()
    player.page.goto("/chat/")
    player.ask("Where is my order?")
    return player


def test_a_chat_takes_suggestions_follow_ups_and_another_customer(chatting):
    page = chatting.page
    chatting.ask("can I cancel it?")
    chatting.sees("cannot be cancelled")
    expect(page.get_by_label("Your question")).to_have_value("")
    page.reload()
    expect(page.locator(".receipt")).to_have_count(2)
    page.get_by_label("Customer").select_option("ravi")
    chatting.tap("How many points do I have?")
    chatting.sees("Ravi, a Silver member")
    expect(page.locator(".receipt")).to_have_count(1)


def test_an_error_or_a_dead_network_loses_no_typing(chatting):
    page, field = chatting.page, chatting.page.get_by_label("Your question")
    field.fill("x" * 2500)
    chatting.tap("Ask")
    chatting.sees("Please keep it to 2,000")
    expect(field).to_have_value("x" * 2500)
    page.context.set_offline(True)
    field.fill("Is delivery free?")
    chatting.tap("Ask")
    chatting.sees("No connection")
    page.context.set_offline(False)
    chatting.tap("Ask")
    chatting.sees("Rs 999")


def test_a_term_explains_itself_on_a_tap(chatting):
    chatting.tap("Cache read")
    expect(chatting.page.get_by_role("dialog")).to_contain_text("cheapest kind")


def finish(player, total):
    player.page.get_by_label("Step").press("End")
    expect(player.page.locator("[data-charge]")).to_have_text(total)


def test_the_journey_plays_pauses_steps_and_seeks_to_the_receipts_total(chatting):
    page, total = chatting.page, chatting.page.locator(".total").inner_text()
    chatting.tap("Watch the Journey", "Next", "Next")
    chatting.sees("Step 3 of")
    chatting.tap("Prev")
    chatting.sees("Step 2 of")
    page.get_by_label("Speed").select_option("4")
    chatting.tap("Play")
    page.wait_for_function("() => document.getElementById('journey').dataset.step >= 4")
    chatting.tap("Pause")
    paused_at = page.locator("output").inner_text()
    page.wait_for_timeout(1300)
    expect(page.locator("output")).to_have_text(paused_at)
    finish(chatting, total)


def test_the_journey_resumes_where_its_socket_dropped(chatting):
    total, asked_from = chatting.page.locator(".total").inner_text(), []

    def drop_after_five_frames(socket):
        asked_from.append(socket.url.rpartition("=")[2])
        passed = []

        def forward(message):
            if len(passed) < 5:
                passed.append(socket.send(message))

        socket.connect_to_server().on_message(forward)

    chatting.page.route_web_socket("**/journey/**", drop_after_five_frames)
    chatting.tap("Watch the Journey")
    finish(chatting, total)
    assert asked_from == ["0", "5", "10"]


def test_the_journey_works_where_websockets_are_blocked(chatting):
    total = chatting.page.locator(".total").inner_text()
    chatting.page.route_web_socket("**/journey/**", lambda socket: socket.close())
    chatting.tap("Watch the Journey")
    finish(chatting, total)
