import re

import pytest

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("question", range(3))
def test_each_question_makes_three_calls_that_write_then_read(client, question):
    assert "Receipt" in client.get(f"/prologue/{question}/receipt/").text
    pages = [client.get(f"/prologue/{question}/call/{n}/").text for n in (1, 2, 3)]
    assert ["are stored in a" in page for page in pages] == [True, False, False]
    assert ["so it comes from the" in page for page in pages] == [False, True, True]


@pytest.mark.parametrize("word", ["Please", "<b>é</b>", "You"])
def test_any_word_breaks_the_cache(client, word):
    page = client.get("/prologue/0/cache/", {"word": word}).text
    before, after = re.findall(r'class="sum"[^>]*>\$([\d.]+)', page)
    assert float(after) > 1.4 * float(before)
    assert "<b>é" not in page


@pytest.mark.parametrize("word", ["", "x" * 31, "\x00"])
def test_a_word_that_does_not_fit_is_refused(client, word):
    assert "Type 1 to 30 letters" in client.get("/prologue/0/cache/", {"word": word}).text


@pytest.mark.parametrize("path", ["9/receipt", "0/call/0", "0/call/4"])
def test_a_step_that_does_not_exist_is_not_found(client, path):
    assert client.get(f"/prologue/{path}/").status_code == 404
