from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from costlab.core.cache import PromptCache
from costlab.core.prefix import first_difference
from tests.costlab.builders import send, text_of, units_spent

PROMPT = [text_of(1024), text_of(10, "q")]
MARK = {0: "5m"}


@pytest.fixture
def warm():
    cache = PromptCache()
    assert send(cache, PROMPT, MARK).writes == {"5m": 1024}
    return cache


def test_the_same_prefix_is_read_whatever_follows_it(warm):
    split = send(warm, [PROMPT[0], text_of(7, "z")], MARK, at=1)
    assert (split.fresh, split.read, split.writes) == (7, 1024, {})


def test_one_different_character_spoils_the_prefix(warm):
    assert send(warm, [PROMPT[0][:-1] + "b", PROMPT[1]], MARK, at=1).read == 0


def test_each_model_has_its_own_cache(warm):
    assert send(warm, PROMPT, MARK, at=1, model="other").read == 0


def test_a_hit_renews_the_lifetime_and_silence_ends_it(warm):
    assert [send(warm, PROMPT, MARK, at=at).read for at in (299, 598, 898)] == [1024, 1024, 0]


def test_requests_sent_before_the_first_reply_starts_all_miss(warm):
    assert [send(warm, PROMPT, MARK, at=at).read for at in (0.4, 0.6)] == [0, 1024]


def test_a_prefix_under_the_minimum_is_sent_uncached():
    split = send(PromptCache(), [text_of(1023)], MARK)
    assert (split.fresh, split.writes, split.eligible) == (1023, {}, False)


def test_stable_text_with_no_breakpoint_of_its_own_is_not_stored():
    cache = PromptCache()
    send(cache, [PROMPT[0], "first"], {1: "5m"})
    assert send(cache, [PROMPT[0], "second"], {1: "5m"}, at=1).read == 0


@pytest.mark.parametrize(("stored_at", "found"), [(16, True), (15, False)])
def test_a_breakpoint_looks_back_twenty_blocks(stored_at, found):
    cache, blocks = PromptCache(), [text_of(100)] * 36
    send(cache, blocks, {stored_at: "5m"})
    assert (send(cache, blocks, {35: "5m"}, at=1).read > 0) is found


def test_mixed_lifetimes_are_billed_in_order(warm):
    blocks = [PROMPT[0], text_of(200, "b"), text_of(30, "c"), text_of(4, "d")]
    split = send(warm, blocks, {1: "1h", 2: "5m"}, at=1)
    assert (split.read, split.writes, split.fresh) == (1024, {"1h": 200, "5m": 30}, 4)


@pytest.mark.parametrize("marks", [dict.fromkeys(range(5), "5m"), {0: "5m", 1: "1h"}])
def test_breakpoints_that_a_provider_would_refuse_are_refused(marks):
    with pytest.raises(ValueError, match="cache"):
        send(PromptCache(), [text_of(1024)] * 5, marks)


def test_the_right_lifetime_depends_on_the_gap():
    spent = [units_spent(5, 12 * 60, lifetime) for lifetime in ("5m", "1h", None)]
    assert spent == [Decimal("6.25"), Decimal("2.4"), 5]


@given(
    st.lists(st.tuples(st.lists(st.integers(0, 900), min_size=1, max_size=4), st.integers(0, 3)))
)
def test_every_token_lands_in_exactly_one_category(requests):
    cache = PromptCache()
    for at, (sizes, mark) in enumerate(requests):
        split = send(cache, [text_of(n) for n in sizes], {mark % len(sizes): "5m"}, at=100 * at)
        assert min(split.fresh, split.read, *split.writes.values()) >= 0
        assert split.fresh + split.read + sum(split.writes.values()) == sum(sizes)


def test_the_first_difference_is_counted_in_bytes():
    found = first_difference("café 1", "café 2")
    assert (found.byte, found.shared, found.first, found.second) == (7, "café ", "1", "2")
    assert first_difference("same", "same") is None
