"""Runs rooms in a browser, by what is on the screen."""

from playwright.sync_api import expect

from tests.browser.detective import BASIC_PROFILE, FULL_HD, MOVE_GREETING, Detective
from tests.support import CASE

FORMATS = {"talk": "A talk", "workshop": "each person plays", "teams": "in teams"}
SETTLE_MS = 800
TEAM = "<b>Owls</b> & co"


def open_room(visit, host_link, kind, viewport=FULL_HD, case=CASE):
    """A host on the room's own page, and the players' link."""
    host = visit(viewport)
    host.page.goto(host_link)
    host.page.get_by_label(FORMATS[kind]).check()
    host.page.locator("select").select_option(case)
    host.tap("Open the room")
    return host, host.page.get_by_label("The players' link").input_value()


def join(phone, link, team=None):
    phone.page.goto(link)
    if team:
        phone.page.get_by_label("team").fill(team)
        phone.page.keyboard.press("Enter")
    expect(phone.page.locator(".alias")).to_be_visible()
    return phone


def vote(phone, choice):
    phone.page.locator(".choices").get_by_role("button", name=choice).click()
    phone.sees("Your vote is in")


class Talk:
    def __init__(self, visit, host_link, console_viewport=FULL_HD, case=CASE):
        self.console, self.link = open_room(visit, host_link, "talk", console_viewport, case)
        self.room_url = self.console.page.url
        self.stage = Detective(self.console.page.context.new_page())
        self.stage.page.set_viewport_size(FULL_HD)
        self.stage.page.goto(f"{self.room_url}stage/")
        self.console.tap("Open the console")

    def click(self, *labels):
        """On the console."""
        for label in labels:
            self._then_wait(self.console.control(label).click)

    def press(self, *keys):
        """With a clicker, on the stage."""
        for key in keys:
            self._then_wait(lambda key=key: self.stage.page.keyboard.press(key))

    def _then_wait(self, act):
        fields = [s.page.locator("[name=version]") for s in (self.stage, self.console)]
        before = fields[0].input_value()
        act()
        for field in fields:
            expect(field).not_to_have_value(before)

    @property
    def slide(self):
        return self.stage.page.locator(".slide").get_attribute("class").split()[1]

    def go_to_vote(self):
        self.click("Short route")
        while self.slide != "vote-slide":
            self.press("PageDown")

    def decide(self, phones, *choices):
        for phone, choice in zip(phones, choices * len(phones), strict=False):
            vote(phone, choice)
        self.click("Close the vote")
        self.stage.page.wait_for_timeout(SETTLE_MS)

    def play(self, phones):
        """A whole talk with three phones, a miss, a second round and a tie. Yields each screen."""
        yield "lobby"
        number = 0
        while self.slide != "vote-slide":
            self.press("PageDown")
            number += 1
            yield f"{number:02}-{self.slide}"
            if self.slide == "hunch-slide":
                self.decide(phones, "Model", "Agent", "Model")
                yield "hunches"
        self.decide(phones, "Model", "Tools", "Tools")
        yield "tally"
        self.click("Second round", "Show a hint")
        yield "hint"
        self.decide(phones, "Model")
        yield "shift"
        self.click("Vote on the change")
        yield "charges"
        self.decide(phones, "Send everything", "Cap the length", "batch queue")
        yield "tie"
        self.press("1", "PageDown")
        yield "miss"
        for suspect, change in (("Tools", "name, tier, points"), ("Context", "Move the greeting")):
            self.click("Vote on the suspect")
            self.decide(phones, suspect)
            self.click("Vote on the change")
            self.decide(phones, change)
            for screen in ("lab", "bench", "gate", "checks"):
                self.press("PageDown")
                yield f"{suspect}-{screen}"
        while self.slide != "vote-slide":
            self.press("PageDown")
            number += 1
            yield f"{number:02}-{self.slide}"
        self.decide(phones, "same prefix")
        for screen in ("guard", "method", "end"):
            self.press("PageDown")
            yield screen


def workshop(visit, host_link, viewport):
    """A team on two devices, and their host. Yields a name and who is looking at each screen."""
    host, link = open_room(visit, host_link, "teams", viewport)
    room_url, code = host.page.url, host.page.locator(".tabs a").first.inner_text()
    yield "overview", host
    for screen in ("Preflight", "Pack", "Your rooms"):
        host.tap(screen)
        yield screen, host
    host.page.goto(f"{room_url}board/")
    yield "empty-board", host

    first, second = visit(viewport), visit(viewport)
    join(first, link, TEAM)
    second.page.goto("/join/")
    for typed, screen in (("BBB BBB", "wrong-code"), (code.lower(), "teams")):
        second.page.get_by_label("Type the code").fill(typed)
        second.tap("Join")
        yield screen, second
    second.tap(f"Join {TEAM}")
    yield "case-file", second
    first.tap("Go to the Crime scene", "Run both releases")
    first.accuse("Model", "Send everything to the small model")
    second.sees("Latest test: Send everything")
    second.sees("2 Lives")
    yield "news", second
    host.sees("Model: Send everything")
    yield "board", host

    host.page.get_by_label("Tell the room").fill("Coffee in ten minutes")
    host.tap("Announce", "Pause the room")
    first.sees("Paused")
    first.sees("Coffee in ten minutes")
    yield "paused", first
    host.tap("Resume the room", "Take it down", TEAM, "Recover this seat")
    yield "team", host

    replacement = visit(viewport)
    replacement.page.goto("/join/")
    replacement.page.get_by_label("Type the code").fill(host.page.inner_text(".seat-code"))
    replacement.tap("Join")
    replacement.accuse(*BASIC_PROFILE)
    second.accuse(*MOVE_GREETING)
    second.tap("Send it to the gate")
    replacement.sees("Your team has closed the case")
    yield "lost-seat", first

    host.page.goto(f"{room_url}debrief/")
    host.sees("1 of 1 teams closed the case")
    yield "debrief", host
    host.page.goto(room_url)
    host.tap("Close the room")
    second.tap("Carry on alone")
    yield "afterwards", second
    second.tap("Carry on from where the room got to")
    second.sees("Every check holds")
