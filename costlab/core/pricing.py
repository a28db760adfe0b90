"""Versioned price tables, and the charge that one gives for a call's usage."""

from decimal import Decimal
from typing import Annotated

from pydantic import Field

from costlab.core.schema import Frozen
from costlab.core.unknown import Count, Money, Unknown, known_part
from costlab.core.usage import Category, Usage

Rate = Annotated[Decimal, Field(ge=0, le=1_000_000, allow_inf_nan=False)]
Charge = dict[Category, Money]
PER_TOKEN = Decimal("0.000001")


class Rates(Frozen):
    """US dollars per million tokens. A rate that is left out is unknown, not free."""

    input: Rate | None = None
    cache_write: Rate | None = None
    """For the five-minute lifetime."""
    cache_write_1h: Rate | None = None
    cache_read: Rate | None = None
    output: Rate | None = None
    batch_multiple: Rate | None = None
    """What a batched call pays, as a share of the rates above."""


class PriceTable(Frozen):
    version: str = Field(min_length=1)
    models: dict[str, Rates]

    def charge(self, model: str, usage: Usage, *, batch: bool = False) -> Charge:
        rates = self.models.get(model)
        if rates is None:
            return dict.fromkeys(Category, Unknown(reason=f"no price for {model}"))
        charge: Charge = {
            Category.FRESH_INPUT: _price(usage.fresh_input, rates.input),
            Category.CACHE_WRITE: _price_writes(usage, rates),
            Category.CACHE_READ: _price(usage.cache_read, rates.cache_read),
            Category.OUTPUT: _price(usage.output, rates.output),
        }
        if not batch:
            return charge
        if rates.batch_multiple is None:
            return dict.fromkeys(Category, Unknown(reason=f"no batch price for {model}"))
        return {category: money * rates.batch_multiple for category, money in charge.items()}


def total(charge: Charge) -> Money:
    return sum(charge.values(), Decimal(0))


def _price(tokens: Count, rate: Decimal | None) -> Money:
    if rate is None:
        return Decimal(0) if tokens == 0 else Unknown(reason="a rate is missing")
    return tokens * (rate * PER_TOKEN)


def _price_writes(usage: Usage, rates: Rates) -> Money:
    by_lifetime = {"5m": rates.cache_write, "1h": rates.cache_write_1h}
    money: Money = Decimal(0)
    for lifetime, tokens in usage.write_lifetimes.items():
        money += _price(tokens, by_lifetime.get(lifetime))
    if usage.cache_write == usage.split_writes:
        return money
    rest = max(int(known_part(usage.cache_write)) - usage.split_writes, 0)
    offered = {rate for rate in by_lifetime.values() if rate is not None}
    cheapest = _price(rest, min(offered, default=None))
    if isinstance(usage.cache_write, Unknown):
        return Unknown(reason=usage.cache_write.reason) + money + cheapest
    if len(offered) > 1:
        return Unknown(reason="the lifetime of a cache write is unknown") + money + cheapest
    return money + cheapest
