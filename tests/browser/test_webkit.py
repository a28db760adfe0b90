"""Every browser on an iPhone is WebKit, so its pages are held to Chromium's."""

import pytest
from pyvirtualdisplay import Display
from selenium import webdriver
from selenium.webdriver.webkitgtk.service import Service

from tests.browser import hall
from tests.services import program

# WebKit's window goes no narrower than about 450 px, which still has a phone's layout.
WINDOW = (480, 900)
LOOK = """async () => {
  await document.fonts.ready;
  const all = (selector) => [...document.querySelectorAll(selector)];
  const isUnderlined = (e) => getComputedStyle(e).textDecorationLine === "underline";
  return {
    height: document.querySelector("main").offsetHeight,
    pictures: all("main svg").map((e) => parseFloat(getComputedStyle(e).width) || 0),
    underlined: all("main *").filter(isUnderlined).map((e) => e.textContent),
  };
}"""


@pytest.fixture
def webkit():
    driver = program("WebKitWebDriver")
    program("Xvfb")
    with Display(manage_global_env=False) as display:
        service = Service(driver, env=display.env())
        with webdriver.WebKitGTK(service=service) as browser:
            browser.set_window_size(*WINDOW)
            yield browser


def test_a_case_and_a_tally_look_as_they_do_in_chromium(webkit, visit, server):
    webkit.get(f"{server.url}/glossary/")
    player = visit(webkit.execute_script("return {width: innerWidth, height: innerHeight}"))
    page = player.page
    addresses = {page.url for _ in player.tour()}
    talk = hall.Talk(visit, server.host_link)
    hall.join(player, talk.link)
    talk.go_to_vote()
    talk.decide([player], "Tools")
    addresses.add(page.url)

    for cookie in page.context.cookies():
        webkit.add_cookie({"name": cookie["name"], "value": cookie["value"], "path": "/"})
    for address in sorted(addresses):
        page.goto(address)
        webkit.get(address)
        wanted, found = page.evaluate(LOOK), webkit.execute_script(f"return ({LOOK})()")
        assert found["underlined"] == wanted["underlined"], address
        assert found["pictures"] == pytest.approx(wanted["pictures"], rel=0.15), address
        assert found["height"] == pytest.approx(wanted["height"], rel=0.15), address
