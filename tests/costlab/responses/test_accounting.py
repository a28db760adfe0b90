"""Ways in which other tools have got a response's cost wrong. Each has its right answer here."""

from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from costlab.core.pricing import total
from costlab.core.receipt import Tally
from costlab.core.unknown import Unknown
from costlab.core.usage import Category
from costlab.providers.list_prices import ListPrices
from tests.costlab.builders import prices
from tests.provider import APIS, Say, body_for

LIST = ListPrices()


def claude(fresh=0, write=0, read=0, output=0, **more):
    usage = {"input_tokens": fresh, "output_tokens": output, "cache_read_input_tokens": read}
    split = {"ephemeral_5m_input_tokens": write}
    return {**usage, "cache_creation_input_tokens": write, "cache_creation": split, **more}


def chat(prompt, output, model="m", top=None, **details):
    usage = {"prompt_tokens": prompt, "completion_tokens": output, "prompt_tokens_details": details}
    return {"model": model, "usage": usage, **(top or {})}


def start(**counts):
    return {"type": "message_start", "message": {"model": "m", "usage": claude(**counts)}}


def chunk(delta=None, finish=None, **more):
    return {"id": "a", "choices": [{"delta": delta or {}, "finish_reason": finish}], **more}


def gemini(finish=None, **usage):
    return {"candidates": [{"finishReason": finish}], "usageMetadata": usage}


def counts(call):
    return tuple(None if isinstance(n := call.usage[kind], Unknown) else n for kind in Category)


def bounds(call):
    charge = total(call.charge)
    both = (charge.at_least, charge.at_most) if isinstance(charge, Unknown) else [charge]
    return tuple(None if bound is None else f"{bound.normalize():f}" for bound in both)


CONVERSE = {"inputTokens": 10, "outputTokens": 100, "cacheReadInputTokens": 4000}
CONVERSE |= {"cacheWriteInputTokens": 2000, "cacheDetails": [{"ttl": "5m", "inputTokens": 2000}]}
REASONING = {
    "input_tokens": 100,
    "output_tokens": 500,
    "input_tokens_details": {"cached_tokens": 0},
}
REASONING["output_tokens_details"] = {"reasoning_tokens": 400}
COMPACTED = [claude(50000, output=300, type="compaction"), claude(200, output=10, type="message")]
ZEROS = {"usage": chat(0, 0, cached_tokens=0)["usage"], "choices": [], "id": "a"}
SNAPSHOT = {"promptTokenCount": 15, "candidatesTokenCount": 1, "totalTokenCount": 16}
CASES = {
    "reads are not charged twice": (
        [chat(1000, 100, cached_tokens=800)],
        (200, 0, 800, 100),
        ("0.00234",),
    ),
    "a write is not also input": ([{"usage": claude(write=2000)}], (0, 2000, 0, 0), ("0.0075",)),
    "cache tokens are not free": ([{"usage": CONVERSE}], (10, 2000, 4000, 100), ("0.01023",)),
    "reasoning is inside the output": ([{"usage": REASONING}], (100, 0, 0, 500), ("0.0078",)),
    "running totals are not summed": (
        [
            start(fresh=5, read=3000, output=1),
            {"type": "message_delta", "usage": claude(5, 0, 3000, 40)},
        ],
        (5, 0, 3000, 40),
        ("0.001515",),
    ),
    "compaction is billed": (
        [{"usage": claude(200, output=10, iterations=COMPACTED)}],
        (50200, 0, 0, 310),
        ("0.15525",),
    ),
    "dropped cache counters are not zero": (
        [{"type": "message", "usage": {"input_tokens": 10, "output_tokens": 20}}],
        (10, None, None, 20),
        ("0.00033", None),
    ),
    "a negative remainder is not clamped": (
        [chat(10, 20, cached_tokens=2000)],
        (None, None, None, None),
        ("0.0003", None),
    ),
    "an alias with no price is not free": (
        [chat(1000, 100, "my-alias", cached_tokens=0)],
        (1000, 0, 0, 100),
        ("0", None),
    ),
    "a cancelled stream is still a call": (
        [start(fresh=1000, output=1), {"type": "error", "error": {"type": "overloaded_error"}}],
        (1000, 0, 0, None),
        ("0.003", None),
    ),
    "reported zeros are kept": ([chunk({"content": "Hi"}, "stop"), ZEROS], (0, 0, 0, 0), ("0",)),
    "a stream with no usage is unknown": (
        [chunk({"content": "Hi"}), chunk(finish="stop")],
        (None,) * 4,
        ("0", None),
    ),
    "an error is an attempt": ([{"error": {"message": "Overloaded"}}], (None,) * 4, ("0", None)),
    "an unknown split is bounded": ([chat(1000, 100)], (None, 0, None, 100), ("0.0018", "0.0045")),
    "a total that hides cache tokens proves no zero": (
        [{"usage": {"inputTokens": 10, "outputTokens": 20, "totalTokens": 2030}}],
        (10, None, None, 20),
        ("0.00033", None),
    ),
    "the last snapshot counts, though it is lower": (
        [
            gemini(**SNAPSHOT),
            gemini("STOP", promptTokenCount=13, candidatesTokenCount=8, totalTokenCount=21),
        ],
        (13, 0, 0, 8),
        ("0.000159",),
    ),
    "an unfinished snapshot is a placeholder": (
        [gemini(**SNAPSHOT)],
        (15, 0, 0, None),
        ("0.000045", None),
    ),
    "gemini's counters must add up": (
        [gemini("STOP", promptTokenCount=1000, candidatesTokenCount=10, totalTokenCount=1500)],
        (None, 0, None, None),
        ("0.00045", None),
    ),
    "audio is not priced as text": (
        [chat(1000, 100, cached_tokens=0, audio_tokens=900)],
        (1000, 0, 0, 100),
        ("0.0018", None),
    ),
    "a search is not free": (
        [{"usage": claude(1000, server_tool_use={"web_search_requests": 2})}],
        (1000, 0, 0, 0),
        ("0.003", None),
    ),
    "a dearer tier is not standard": (
        [{"usage": claude(1000, speed="fast")}],
        (1000, 0, 0, 0),
        ("0", None),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_right_answer(read, name):
    documents, tokens, charge = CASES[name]
    [call] = read(*documents)
    assert (counts(call), bounds(call)) == (tokens, charge)


@pytest.mark.parametrize(
    ("model", "write"),
    [("gpt-5.5", 0), ("gpt-35-turbo", 0), ("gpt-5.6", None), ("gpt-6", None), ("x/claude-4", None)],
)
def test_a_missing_write_counter_matters_only_where_writes_have_a_fee(read, model, write):
    [call] = read(chat(1000, 1, model, cached_tokens=400))
    assert (counts(call)[1], call.usage.input) == (write, 1000)


ADVISOR = claude(1000, type="advisor_message", model="claude-opus-5")
AUDIO = {"promptTokenCount": 2000, "totalTokenCount": 2000}
AUDIO["promptTokensDetails"] = [{"modality": "AUDIO", "tokenCount": 1000}]
PLAIN = {"inputTokens": 1000, "outputTokens": 0, "totalTokens": 1000}
UNSPLIT = {**PLAIN, "inputTokens": 0, "cacheWriteInputTokens": 1000}


@pytest.mark.parametrize(
    ("model", "usage", "charge"),
    [
        ("claude-haiku-4-5", claude(1000), ("0.001",)),
        ("claude-haiku-4-5", claude(1000, service_tier="batch"), ("0.0005",)),
        ("claude-haiku-4-5", claude(1000, inference_geo="us"), ("0.0011",)),
        ("claude-haiku-4-5", claude(1000, speed="fast"), ("0", None)),
        ("claude-haiku-4-5", claude(server_tool_use={"web_search_requests": 2}), ("0.02",)),
        ("claude-haiku-4-5", claude(1000, iterations=[claude(1000), ADVISOR]), ("0.006",)),
        ("claude-sonnet-4-5", claude(200_000), ("0.6",)),
        ("claude-sonnet-4-5", claude(1, read=200_000), ("0.120006",)),
        ("global.anthropic.claude-sonnet-4-6", PLAIN, ("0.003",)),
        ("us.anthropic.claude-sonnet-4-6", PLAIN, ("0.0033",)),
        ("global.anthropic.claude-sonnet-4-6", UNSPLIT, ("0.00375", "0.006")),
        ("us.amazon.nova-lite-v1:0", UNSPLIT, ("0", None)),
        ("gemini-2.0-flash", AUDIO, ("0.0008",)),
        ("deepseek-r1:8b", chat(1000, 0, cached_tokens=0)["usage"], ("0", None)),
    ],
)
def test_list_prices_and_their_guards(read, model, usage, charge):
    assert bounds(read(usage, model=model, table=LIST)[0]) == charge


def test_a_listed_model_with_no_rates_is_not_free(read):
    from genai_prices.data import providers

    [router] = [each for each in providers if each.id == "openrouter"]
    empty = [
        model.id
        for model in router.models
        if not vars(model.prices if not isinstance(model.prices, list) else model)
    ]
    assert empty
    for model in empty:
        body = chat(1000, 10, model, cached_tokens=0)
        body["usage"]["is_byok"] = False
        assert total(read(body, table=LIST)[0].charge) != 0


def test_a_call_is_priced_on_the_day_that_it_was_made(read):
    early, late = (
        total(read(chat(1000, 0, "o3", {"created": at}, cached_tokens=0), table=LIST)[0].charge)
        for at in (1_746_000_000, 1_760_000_000)
    )
    assert (early, late) == (Decimal("0.01"), Decimal("0.002"))


tokens = st.integers(0, 10**7)


@given(st.sampled_from(APIS), st.tuples(tokens, tokens, tokens, tokens))
def test_the_same_work_has_the_same_counters_in_any_format(read, api, usage):
    assert counts(read(body_for(api, Say(usage=usage)))[0]) == usage


@given(
    st.lists(st.tuples(tokens, tokens, tokens), min_size=1, max_size=4), st.tuples(tokens, tokens)
)
def test_the_bounds_hold_whatever_the_hidden_split_was(read, calls, rates):
    table = prices(input=rates[0] // 10, cache_read=rates[1] // 10, output=5)
    hidden = Tally(read(*(chat(fresh + hit, out) for fresh, hit, out in calls), table=table)).total
    true = Tally(
        read(*(chat(f + h, out, cached_tokens=h) for f, h, out in calls), table=table)
    ).total
    assert (
        hidden == true if isinstance(hidden, Decimal) else hidden.at_least <= true <= hidden.at_most
    )
