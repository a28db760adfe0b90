"""Real list prices, from the table that ships in genai-prices. It is never updated online.

Only its rates are used, because its own sums read a missing counter or rate as zero.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence
from datetime import UTC, datetime
from decimal import Decimal
from functools import cached_property, lru_cache

from genai_prices import __version__
from genai_prices.data import providers
from genai_prices.data_snapshot import find_provider_by_id
from genai_prices.types import ModelInfo, ModelPrice, Provider, TieredPrices, TimeOfDateConstraint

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
_MODELS = [model for provider in providers for model in provider.models]
_BY_THE_CLOCK = [
    model
    for model in _MODELS
    if isinstance(model.prices, list)
    and any(isinstance(each.constraint, TimeOfDateConstraint) for each in model.prices)
]


class ListPrices:
    version = f"genai-prices {__version__}"

    @cached_property
    def size_steps(self) -> Sequence[int]:
        lists = (listed for model in _MODELS for listed in _price_lists(model))
        rates = (rate for listed in lists for rate in vars(listed).values())
        tiered = (rate for rate in rates if isinstance(rate, TieredPrices))
        return sorted({tier.start + 1 for rate in tiered for tier in rate.tiers})

    def follows_the_clock(self, model: str) -> bool:
        return any(each.is_match(model) for each in _BY_THE_CLOCK)

    def quote(self, work: Work) -> Quote | Unknown:
        # Both are made coarse, so that calls which must cost the same share one cached quote.
        at = work.at or datetime.now(UTC)
        half_hour = at.replace(minute=at.minute // 30 * 30, second=0, microsecond=0)
        steps = self.size_steps
        passed = bisect_right(steps, known_part(work.usage.input) / work.calls)
        size = steps[passed - 1] if passed else 0
        return _quote(work.model, work.seller, tuple(work.terms.items()), half_hour, size)


def _price_lists(model: ModelInfo) -> list[ModelPrice]:
    own = (
        [model.prices] if isinstance(model.prices, ModelPrice) else [c.prices for c in model.prices]
    )
    return [*own, *(variant.prices for variant in model.price_variants or ())]


def seller_at(url: str) -> str | None:
    return next((each.id for each in providers if re.match(each.api_pattern, url)), None)


@lru_cache(maxsize=1024)
def _find(name: str, seller: str | None) -> tuple[Provider, ModelInfo] | None:
    if seller is None and BEDROCK_ID.match(name):
        seller = converse.SELLER
    elif seller is None and ":" in name:
        return None  # A tag, as Ollama has, or a fine-tune: the maker's price is not its price.
    makers = (each for each in providers if each.model_match and each.model_match.is_match(name))
    provider = find_provider_by_id(providers, seller) if seller else next(makers, None)
    model = provider and provider.find_model(name, all_providers=providers)
    return (provider, model) if provider and model else None


@lru_cache(maxsize=4096)
def _quote(
    name: str, seller: str | None, terms: tuple[tuple[str, str], ...], at: datetime, size: int
) -> Quote | Unknown:
    found = _find(name.lower(), seller) if name else None
    if found is None:
        return no_price(name)
    provider, model = found
    # Asked for terms that it does not list, the library would give the standard price.
    variants = [
        v for v in model.price_variants or () if not v.constraint or v.constraint.active(at)
    ]
    if terms and not (model in provider.models and any(v.when == dict(terms) for v in variants)):
        return no_price(name, dict(terms))
    listed = model.get_prices(at, dict(terms))
    rates = _at_size(listed, RATES, size)
    if not rates or any(getattr(listed, key) for key in NOT_COUNTED_HERE):
        return no_price(name)
    if openai.is_claude(model.id) and {"input", "cache_write"} <= rates.keys():
        rates.setdefault("cache_write_1h", rates["input"] * CLAUDE_HOUR_MULTIPLE)
    extras = {"media": _at_size(listed, MEDIA, size), "fees": _at_size(listed, FEES, size)}
    return Quote(Rates.model_validate(rates | extras), f"{model.id} at {provider.name}")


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
