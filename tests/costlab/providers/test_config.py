from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from costlab.core.pricing import total
from costlab.core.schema import InputError
from costlab.providers.budget import PROVIDERS_OWN_TOKENS, worst_case
from costlab.providers.config import read_config
from costlab.providers.live import Provider
from costlab.providers.minimums import known_minimums
from tests.costlab.builders import prices, usage
from tests.provider import KEY

CLAUDE = '[sources.a]\napi = "anthropic"\nmodel = "claude-sonnet-4-6"\n'


def open_source(folder, text):
    (folder / "live.toml").write_text(text)
    return Provider("a", read_config(folder).sources["a"], folder)


def test_a_key_alone_turns_nothing_on_and_the_default_cap_is_a_dollar(tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    config = read_config(tmp_path)
    assert (config.sources, config.cap_usd) == ({}, 1)


def test_a_listed_model_at_its_own_provider_needs_no_price_file(tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    worst = open_source(tmp_path, CLAUDE).tariff.worst_case("claude-sonnet-4-6", 9000, 400)
    assert worst == (10_000 * 6 + 400 * 15) * Decimal("1.1") / 10**6


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLAUDE.replace("4-6", "99"), "no full price"),
        (CLAUDE + 'url = "http://127.0.0.1:1"', "no full price"),
        (CLAUDE + 'small_model = "my-alias"', "my-alias has no full price"),
        (CLAUDE + 'prices = "half.toml"', "no full price"),
        (CLAUDE + 'prices = "none.toml"', "Cannot read none.toml"),
        (CLAUDE + "free = true", "only a source with a url"),
        (CLAUDE + 'key_variable = "NOT_SET"', "Set NOT_SET"),
        (CLAUDE + f'key_variable = "{KEY}"', "key_variable"),
        (CLAUDE + f'key = "{KEY}"', "no such field"),
        (CLAUDE + f'url = "http://me:{KEY}@127.0.0.1:1"', "no password"),
        (CLAUDE.replace("anthropic", "bedrock"), "needs a region"),
        ("cap_usd = -1\n" + CLAUDE, "cap_usd"),
        (CLAUDE.replace(".a]", ".Synthetic]"), "cannot be called"),
    ],
)
def test_a_source_that_is_not_safe_to_use_is_refused(
    tmp_path, monkeypatch, provider, text, message
):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    (tmp_path / "half.toml").write_text('version = "1"\n[models.claude-sonnet-4-6]\ninput = 1')
    with pytest.raises(InputError, match=message) as refusal:
        open_source(tmp_path, text)
    assert KEY not in str(refusal.value)


@given(
    st.lists(st.integers(0, 100), min_size=5, max_size=5),
    st.lists(st.integers(0, 50_000), min_size=4, max_size=4),
    st.sampled_from(["5m", "1h"]),
)
def test_no_call_within_its_sizes_costs_more_than_was_reserved(rates, tokens, lifetime):
    names = ("input", "cache_write", "cache_write_1h", "cache_read", "output")
    table = prices(**dict(zip(names, rates, strict=True)))
    size = max(sum(tokens[:3]) - PROVIDERS_OWN_TOKENS, 0)
    worst = worst_case(table, "m", None, size, tokens[3])
    assert total(table.charge("m", usage(*tokens, lifetime=lifetime))) <= worst


@pytest.mark.parametrize(
    ("model", "minimum"),
    [
        ("claude-haiku-4-5-20251001", 4096),
        ("us.anthropic.claude-sonnet-4-20250514-v1:0", 1024),
        ("claude-sonnet-4-6", 1024),
        ("claude-opus-4-7", 2048),
        ("claude-opus-4-8", 1024),
        ("claude-opus-5", 512),
        ("claude-opus-5-5", None),
        ("gpt-5-mini", 1024),
        ("gpt-5.6", None),
        ("llama3.2", None),
    ],
)
def test_a_minimum_is_known_only_where_it_is_documented(model, minimum):
    assert known_minimums().of(model) == minimum
