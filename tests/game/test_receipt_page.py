import html
import json

import pytest

from game.workbench.receipt import MOST_CALLS, SAMPLES
from tests.provider import Say, body_for

BODY = body_for("bedrock", Say())


def paste(client, text, **form):
    response = client.post("/receipt/", {"response": text, **form})
    assert response.status_code == 200
    return response.text


def test_a_response_is_explained_counter_by_counter_and_needs_no_database(client):
    page = paste(client, json.dumps(BODY), model="global.anthropic.claude-sonnet-4-6")
    for text in ("Amazon Bedrock Converse", "cacheReadInputTokens", "$0.30 a million", "$0.000900"):
        assert text in page
    assert "No model is named" in paste(client, json.dumps(BODY))


@pytest.mark.parametrize("name", SAMPLES)
def test_each_sample_is_priced_and_says_that_it_is_invented(client, name):
    page = client.get("/receipt/", {"sample": name}).text
    assert "1 call, invented" in page
    assert "Priced as" in page
    assert ("Why the holes?" in page) == (name in ("No cache counter", "A stream, cut short"))


def test_pasted_text_stays_text_and_stays_in_the_box(client):
    markup = "</textarea><script>alert(1)</script>"
    for text in (markup, json.dumps(BODY | {"model": markup})):
        page = paste(client, text)
        assert markup not in page
        assert text in html.unescape(page)


def test_too_many_calls_are_refused(client):
    lines = '{"model": "m"}\n' * MOST_CALLS
    assert "</b> 2,000 calls" in paste(client, lines)
    assert "Use costlab receipt for more" in paste(client, lines * 2)
