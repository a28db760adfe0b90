"""Real list prices, from the table that ships in genai-prices. It is never updated online.

Only its rates are used, because its own sums read a missing counter or rate as zero.
"""

import re
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache

from genai_prices import __version__
from genai_prices.data import providers
from genai_prices.types import ModelInfo, ModelPrice, Provider, TieredPrices

from costlab.core.pricing import Quote, Rates, Work, no_price
from costlab.core.responses import converse, openai
from costlab.core.unknown import Unknown, known_part

RATES = {
    "input": "input_mtok",
    "cache_write": "cache_write_mtok",
    "cache_write_1h": "cache_write_1h_mtok",
    "cache_read": "cache_read_mtok",
    "output": "output_mtok",
}
MEDIA = {
    f"{category}_{medium}": f"{key.format(medium)}_mtok"
    for category, key in (
        ("fresh_input", "input_{}"),
        ("cache_read", "cache_{}_read"),
        ("output", "output_{}"),
    )
    for medium in ("audio", "image", "video")
}
FEES = {
    "web_search": "web_searches_kcount",
    "file_search": "storage_searches_kcount",
    "request": "requests_kcount",
}
NOT_COUNTED_HERE = ("output_reasoning_mtok", "output_citation_mtok")
CLAUDE_HOUR_MULTIPLE = 2
BEDROCK_ID = re.compile(r"arn:aws|([a-z-]+\.)?(anthropic|amazon|meta|mistral|openai)\.[a-z]")


class ListPrices:
    version = f"genai-prices {__version__}"

    def quote(self, work: Work) -> Quote | Unknown:
        # Both are made coarse, so that calls which must cost the same share one cached quote.
        minute = (work.at or datetime.now(UTC)).replace(second=0, microsecond=0)
        listing = (work.model, work.seller, tuple(work.terms.items()), minute)
        size = known_part(work.usage.input)
        quote, steps = _quote(*listing, 0)
        passed = [step for step in steps if size >= step]
        return _quote(*listing, max(passed))[0] if passed else quote


def seller_at(url: str) -> str | None:
    return next((each.id for each in providers if re.match(each.api_pattern, url)), None)


@lru_cache(maxsize=1024)
def _find(name: str, seller: str | None) -> tuple[Provider, ModelInfo] | None:
    if seller is None and BEDROCK_ID.match(name):
        seller = converse.SELLER
    elif seller is None and ":" in name:
        return None  # A tag, as Ollama has, or a fine-tune: the maker's price is not its price.
    for each in providers:
        if each.id == seller if seller else each.model_match and each.model_match.is_match(name):
            model = each.find_model(name, all_providers=providers)
            return (each, model) if model else None
    return None


@lru_cache(maxsize=4096)
def _quote(
    name: str, seller: str | None, terms: tuple[tuple[str, str], ...], at: datetime, size: int
) -> tuple[Quote | Unknown, set[int]]:
    """With the sizes of prompt at which it changes."""
    found = _find(name.lower(), seller) if name else None
    if found is None:
        return no_price(name), set()
    provider, model = found
    # Asked for terms that it does not list, the library would give the standard price.
    variants = [
        v for v in model.price_variants or () if not v.constraint or v.constraint.active(at)
    ]
    if terms and not (model in provider.models and any(v.when == dict(terms) for v in variants)):
        return no_price(name, dict(terms)), set()
    listed = model.get_prices(at, dict(terms))
    rates = _at_size(listed, RATES, size)
    if not rates or any(getattr(listed, key) for key in NOT_COUNTED_HERE):
        return no_price(name), set()
    if openai.is_claude(model.id) and {"input", "cache_write"} <= rates.keys():
        rates.setdefault("cache_write_1h", rates["input"] * CLAUDE_HOUR_MULTIPLE)
    extras = {"media": _at_size(listed, MEDIA, size), "fees": _at_size(listed, FEES, size)}
    tiered = (rate for rate in vars(listed).values() if isinstance(rate, TieredPrices))
    steps = {tier.start + 1 for rate in tiered for tier in rate.tiers}
    return Quote(Rates.model_validate(rates | extras), f"{model.id} at {provider.name}"), steps


def _at_size(listed: ModelPrice, keys: dict[str, str], size: int) -> dict[str, Decimal]:
    """Past a tier's start, its rate applies to every token of the call."""
    rates = {}
    for name, key in keys.items():
        rate = getattr(listed, key)
        if isinstance(rate, TieredPrices):
            rate = [rate.base, *(tier.price for tier in rate.tiers if size > tier.start)][-1]
        if rate is not None:
            rates[name] = rate
    return rates
