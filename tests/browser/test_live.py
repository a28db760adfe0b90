import json

import pytest

from tests.browser.detective import FULL_HD, PHONE
from tests.browser.look import faults_on
from tests.provider import ANSWER, Say, body_for


def tour(host, server, folder, provider):
    """Yields a name at each screen."""
    page = host.page
    (folder / "live.toml").unlink(missing_ok=True)
    page.goto(server.host_link)
    host.tap("Live models")
    host.sees("nothing here can spend money")
    yield "off"
    provider.turn_on(folder, cap=100)
    provider.pace = 0.11  # So that no two calls share the second that the greeting names.
    page.reload()
    host.tap("Run it, and spend")
    host.sees("The release broke the cache")
    yield "trial"
    host.tap("Back to live models", "Chat on test")
    provider.script = [Say(status=500), Say(wait=60), Say(status=401)]
    host.ask("Where is my order?")
    host.sees("Call 2: waiting for m.")
    yield "waiting"
    provider.hurry.set()
    host.sees(ANSWER)
    host.ask("And when will it come?")
    host.sees("did not accept the key")
    yield "answered"
    page.goto("/host/live/")
    yield "ledger"
    host.tap("Your rooms", "Open the room")
    page.get_by_text("Let the players ask a live model").click()
    host.tap("Grant it")
    host.sees("They may use test")
    yield "granted"
    page.goto("/cases/")
    host.tap("Read a receipt", "No cache counter")
    host.sees("Why the holes?")
    yield "holes"
    page.get_by_label("as JSON").fill("Hello")
    host.tap("Print its receipt")
    host.sees("'Hello' is not JSON")
    body = body_for("anthropic", Say(usage=(640, 900, 5200, 85))) | {"model": "claude-haiku-4-5"}
    page.get_by_label("as JSON").fill(json.dumps(body))
    host.tap("Print its receipt")
    host.sees("$2.00 a million for an hour")
    yield "pasted"


@pytest.mark.parametrize("viewport", [PHONE, FULL_HD], ids=["phone", "full HD"])
def test_a_host_goes_live_and_reads_a_receipt(visit, live_server_and_folder, provider, viewport):
    server, folder = live_server_and_folder
    host = visit(viewport, server.url)
    for screen in tour(host, server, folder, provider):
        assert faults_on(host.page, axe=viewport is PHONE) == [], screen
