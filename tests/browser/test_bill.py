import re

import pytest
from playwright.sync_api import expect

from tests.browser.detective import FULL_HD, PHONE
from tests.browser.look import faults_on

LOG = "Timestamp;Model;Input Tokens;Output Tokens;Cache Read Tokens;Conversation ID\n" + "".join(
    f"{day:02}/03/2027;gpt-4.1;{1000 if day < 7 else '4.000'};100;0;chat-{day}\n"
    for day in range(1, 13)
)


def mark(page, first, last, *, drag):
    bars = page.locator(".picker rect")
    bars.first.scroll_into_view_if_needed()
    spots = [
        (box["x"] + box["width"] / 2, box["y"] + box["height"] - 3)
        for box in (bars.nth(n).bounding_box() for n in (first, last))
    ]
    if drag:
        page.mouse.move(*spots[0])
        page.mouse.down()
        page.mouse.move(*spots[1])
        page.mouse.up()
    else:
        for spot in spots:
            page.mouse.click(*spot)


def tour(learner):
    """Yields a name at each screen."""
    page = learner.page
    page.goto("/cases/")
    learner.tap("Diagnose a log")
    yield "upload"
    page.get_by_label("Your log").set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": LOG.encode()}
    )
    learner.tap("Read it")
    learner.sees("could be day-first or month-first. Say which under More options.")
    page.get_by_label("In a date such as").select_option("day-first")
    learner.tap("Read it")
    learner.sees("Drag across the chart")
    mark(page, 0, 5, drag=False)
    mark(page, 6, 11, drag=False)
    learner.tap("Compare them")
    learner.sees("The bill is 3.14")
    learner.tap("Delete this log's counters")
    expect(page.get_by_text("12 calls")).to_have_count(0)
    learner.tap("Or take the sample")
    learner.sees("Drag across the chart")
    mark(page, 0, 6, drag=True)
    mark(page, 34, 28, drag=True)
    yield "windows"
    learner.tap("Compare them")
    learner.sees("The bill is 4.4")
    learner.sees("Retries per conversation")
    for days, field in zip((0.5, 2, 1, 1, 0.5), page.get_by_label(": days").all(), strict=True):
        field.fill(str(days))
    page.get_by_label("Its place").nth(1).fill("1")
    learner.tap("Put them in order")
    learner.sees("The best spends")
    with page.expect_download() as download:
        learner.tap("Download the report")
    assert "The best spends" in download.value.path().read_text()
    yield "diagnosis"
    learner.tap("Does the cache pay?")
    learner.sees("One hour is cheapest")
    yield "cache"
    page.get_by_label("Minutes between them").fill("90")
    learner.sees("No cache is cheapest")
    page.goto(page.get_by_label("Share these figures").input_value())
    learner.sees("No cache is cheapest")
    learner.tap("Four habits")
    learner.sees("The bill is 4.42")
    yield "four-factors"
    learner.tap("Cheaper, or just worse?")
    learner.sees("B costs 20% more")
    yield "resolved"


@pytest.mark.parametrize("viewport", [PHONE, FULL_HD], ids=["phone", "full HD"])
def test_a_learner_diagnoses_a_log_and_uses_the_calculators(visit, viewport):
    learner = visit(viewport)
    for screen in tour(learner):
        assert faults_on(learner.page, axe=viewport is PHONE) == [], screen


def test_a_log_with_other_names_offers_them_for_each_field(visit):
    learner = visit()
    page, log = learner.page, 'when,model,input_tokens,"<b>out, für"\n2027-03-01,gpt-4.1,1000,100\n'
    page.goto("/bill/")
    page.get_by_label("Your log").set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": log.encode()}
    )
    learner.tap("Read it")
    learner.sees("it has no column timestamp, output_tokens")
    expect(page.locator(".failure")).to_be_in_viewport(ratio=0.9)
    field = page.get_by_label("Timestamp")
    offered = field.evaluate("field => [...field.list.options].map(option => option.value)")
    assert offered == ["when", "model", "input_tokens", "<b>out, für"]
    field.fill("when")
    page.get_by_label("Output tokens").fill("<b>out, für")
    learner.tap("Read it")
    expect(page).to_have_title(re.compile("Your log"))
