"""What every screen is held to."""

from axe_playwright_python.sync_playwright import Axe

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


def faults_on(page, least_text=17, *, axe=True):
    page.evaluate(UNFOLD)
    violations = Axe().run(page).response["violations"] if axe else []
    return [
        *(f"axe {v['id']} {v['nodes'][0]['target']}" for v in violations),
        *(f"small text: {text}" for text in page.evaluate(SMALL_TEXT, least_text)),
        *(f"small target: {html}" for html in page.evaluate(SMALL_TARGETS)),
        *["scrolls sideways"] * page.evaluate("document.documentElement.scrollWidth > innerWidth"),
    ][:4]
