"""Plays the game in a browser, by what is on the screen."""

from playwright.sync_api import expect

from tests.support import CASE_URL

PHONE = {"width": 360, "height": 740}
FULL_HD = {"width": 1920, "height": 1080}
MOVE_GREETING = ("Context", "Move the greeting below")
BASIC_PROFILE = ("Tools", "name, tier, points")


class Detective:
    def __init__(self, page):
        self.page = page

    def control(self, name):
        page = self.page
        return page.get_by_role("link", name=name).or_(page.get_by_role("button", name=name)).first

    def tap(self, *names):
        for name in names:
            self.control(name).click()
            expect(self.page.locator("form[hx-swap=none].htmx-request")).to_have_count(0)
            self.page.wait_for_load_state()

    def sees(self, text):
        expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()

    def reach_scene(self):
        self.page.goto(f"{CASE_URL}/")
        self.tap("Open the case file", "Go to the Crime scene", "Run both releases")
        return self

    def choose(self, suspect, change):
        self.page.get_by_role("navigation", name="Places").get_by_text("Line-up").click()
        self.page.locator(".parade label", has_text=suspect).click()
        self.page.get_by_label(change).locator("visible=true").check()

    def accuse(self, suspect, change):
        self.choose(suspect, change)
        self.tap(f"Accuse {suspect}")

    def ask(self, question):
        answers = self.page.locator(".turn").count()
        self.page.get_by_label("Your question").fill(question)
        self.page.keyboard.press("Enter")
        expect(self.page.locator(".turn")).to_have_count(answers + 1)

    def close(self, case):
        """From a case's map to its guard, by way of its tempting fix. Yields at each screen."""
        self.tap("Open the case file")
        yield "case-file"
        self.tap("Go to the Crime scene", "Run both releases")
        yield "crime-scene"
        for layer in case.suspects:
            self.tap(f"Call on {layer.title()}")
            yield layer
        for charge in [charge for charge in case.charges.values() if charge.tempting][:1]:
            self.accuse(charge.layer.title(), charge.title)
            self.sees("Shipped anyway, it would draw")
            yield "tempted"
        for charge in case.variant(case.fix):
            self.accuse(charge.layer.title(), charge.title)
        yield "lab"
        self.tap("Send it to the gate")
        yield "verdict"
        self.tap("Close the case")
        if case.has_fix_order:
            yield "to-order"
            self.tap(*(charge.title for charge in case.variant(case.fix)))
            self.sees("The best spends")
        if case.desk:
            self.tap("Take the release desk")
        for paper in case.desk:
            yield f"paper-{paper.id}"
            self.page.locator(f"button[value='{paper.answer}']").click()
            self.sees("Well judged")
            yield f"ruled-{paper.id}"
            self.tap("One last job" if paper is case.desk[-1] else "The next paper")
        for guard in case.guards:
            self.tap(guard.title)
        self.sees("For your notebook")
        yield "closed"

    def tour(self):
        """A whole game and every other page. Yields a name at each screen."""
        self.page.goto("/")
        yield "home"
        for screen, taps in {
            "prologue": ["Start here"],
            "receipt": ["Where is my order?"],
            "call": ["Follow the calls", "Next call"],
            "broken-cache": ["Next call", "Now break it", "Add it"],
            "map": ["Take the case"],
            "case-file": ["Open the case file"],
            "reproduce": ["Go to the Crime scene"],
            "crime-scene": ["Run both releases"],
            "model": ["Call on Model"],
            "context": ["Cleared", "Call on Context"],
            "retrieval": ["Suspect", "Call on Retrieval"],
            "tools": ["Cleared", "Call on Tools"],
            "agent": ["Suspect", "Call on Agent"],
            "journey": ["Alibi unclear", "Crime scene", "Context", "See it in the Journey"],
        }.items():
            self.tap(*taps)
            yield screen
        self.tap("Go back")
        self.choose("Model", "Send everything to the small model")
        yield "lineup"
        self.tap("Accuse Model", "Tell me where")
        self.sees("Call on Context")
        yield "miss"
        self.accuse(*BASIC_PROFILE)
        self.tap("Send it to the gate anyway")
        self.sees("This release does not ship")
        yield "block"
        self.accuse(*MOVE_GREETING)
        yield "lab"
        self.tap("Send it to the gate")
        self.sees("Every check holds")
        yield "pass"
        self.tap("Close the case", "A test that every call")
        self.sees("The method that you just used")
        yield "closed"
        self.tap("open bench")
        yield "open-bench"
        self.tap("ShopBot")
        self.ask("Where is my order?")
        yield "chat"
        for screen in ("Watch the Journey", "Glossary", "Continue on another device"):
            self.tap(screen)
            yield screen
        self.page.goto("/nowhere/")
        yield "not-found"
