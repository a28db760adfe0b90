import pytest

from tests.browser.detective import FULL_HD, PHONE
from tests.browser.look import faults_on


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
        if found := faults_on(page, least_text, axe=not projector):
            faults[screen] = found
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
