import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.detective import PHONE, Detective
from tests.services import program

PATIENCE_MS = 15_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def chromium():
    path = program("chromium", "chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(chromium, server):
    """Opens the site as a new visitor. Any script error or outside request fails the test."""
    contexts, faults = [], []

    def visit(viewport=PHONE, site=server.url, **options):
        options = {"reduced_motion": "reduce", **options}
        context = chromium.new_context(base_url=site, viewport=viewport, **options)
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda r: r.url.startswith(site) or faults.append(r.url))
        context.on("console", lambda m: "Content Security" in m.text and faults.append(m.text))
        return Detective(context.new_page())

    yield visit
    for context in contexts:
        context.close()
    assert faults == []
