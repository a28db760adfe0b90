import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.browser.detective import FULL_HD, PHONE

SMALL_TEXT = """least => [...document.querySelectorAll("body *")]
  .filter(e => [...e.childNodes].some(n => n.nodeType === 3 && n.data.trim()))
  .filter(e => e.checkVisibility())
  .filter(e => {
    const scale = e.getScreenCTM ? Math.hypot(e.getScreenCTM().a, e.getScreenCTM().b) : 1;
    const size = parseFloat(getComputedStyle(e).fontSize) * scale;
    return size > 0 && size < least - 0.01;
  }).map(e => e.textContent.trim().slice(0, 40))"""
# A term inside a sentence is exempt, as it is in WCAG.
SMALL_TARGETS = """() =>
  [...document.querySelectorAll("a:not(.term, .skip), button, summary, select, input")]
  .filter(e => e.checkVisibility())
  .map(e => e.matches("[type=radio], [type=checkbox]") ? e.labels[0] : e)
  .filter(e => Math.min(e.offsetWidth, e.offsetHeight) < 48).map(e => e.outerHTML.slice(0, 90))"""
UNFOLD = "() => document.querySelectorAll('details').forEach(e => { e.open = true })"


@pytest.mark.parametrize(
    ("viewport", "projector", "least_text"),
    [(PHONE, False, 17), (FULL_HD, False, 17), (FULL_HD, True, 36)],
    ids=["phone", "1080p", "projector"],
)
def test_every_screen_is_accessible_and_fits(visit, viewport, projector, least_text):
    player, faults = visit(viewport), {}
    page = player.page
    if projector:
        page.goto("/")
        player.tap("Projector view")
    for screen in player.tour():
        page.evaluate(UNFOLD)
        violations = [] if projector else Axe().run(page).response["violations"]
        found = [
            *(f"axe {v['id']} {v['nodes'][0]['target']}" for v in violations),
            *(f"small text: {text}" for text in page.evaluate(SMALL_TEXT, least_text)),
            *(f"small target: {html}" for html in page.evaluate(SMALL_TARGETS)),
            *["scrolls sideways"]
            * page.evaluate("document.documentElement.scrollWidth > innerWidth"),
        ]
        if found:
            faults[screen] = found[:4]
    assert faults == {}


def test_the_first_page_is_at_most_60_kb_without_fonts(visit):
    page = visit().page
    page.goto("/", wait_until="networkidle")
    sizes = page.evaluate("performance.getEntries().map(e => [e.name, e.encodedBodySize ?? 0])")
    assert 20_000 < sum(size for name, size in sizes if ".woff2" not in name) <= 60_000


@pytest.mark.parametrize(("motion", "moves"), [("no-preference", True), ("reduce", False)])
def test_motion_is_brief_and_off_when_reduced(visit, motion, moves):
    player = visit(reduced_motion=motion).reach_scene()
    player.accuse("Tools", "name, tier, points")
    seconds = player.page.evaluate(
        """[...document.querySelectorAll("*")].map(e => getComputedStyle(e))
        .filter(s => s.animationName !== "none").map(s => parseFloat(s.animationDuration))"""
    )
    assert bool(seconds) is moves
    assert all(length < 0.6 for length in seconds)
