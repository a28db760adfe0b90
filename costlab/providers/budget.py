"""The spend ledger's rules: what is set aside before a call, and what stays spent after it."""

from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Protocol

from costlab.core import pricing
from costlab.core.pricing import Prices, Work
from costlab.core.unknown import Money, Unknown, known_part, upper_bound
from costlab.core.usage import Usage

PROVIDERS_OWN_TOKENS = 1000
"""For the text that a provider adds, such as how to call tools."""


@dataclass(frozen=True)
class Settlement:
    spent: Decimal
    is_exact: bool
    """Otherwise `spent` is the most that the call can have cost."""
    request_id: str
    failure: str


class Ledger(Protocol):
    def reserve(self, model: str, worst: Decimal) -> int:
        """Returns an entry that outlasts a crash, or raises Halted if a cap has no room for it."""

    def settle(self, entry: int, settlement: Settlement) -> None: ...


def worst_case(
    prices: Prices, model: str, seller: str | None, request_bytes: int, output_cap: int
) -> Money:
    """No token is shorter than a byte, and each is taken at the dearest rate that could apply."""
    tokens = request_bytes + PROVIDERS_OWN_TOKENS
    usage = Usage(fresh_input=tokens, cache_write=0, cache_read=0, output=output_cap)
    work = Work(model, usage, us_only=True, seller=seller)
    quote = prices.quote(work)
    if not isinstance(quote, Unknown) and (rates := quote.rates).input is not None:
        dearest = max(rates.input, rates.cache_read or Decimal(0), *rates.writes)
        quote = replace(quote, rates=rates.model_copy(update={"input": dearest}))
    return pricing.total(pricing.charge(work, quote))


def spent(reserved: Decimal, charge: Money, usage: Usage) -> Decimal:
    """A call that does not say what it used keeps its whole reservation."""
    most = upper_bound(charge)
    # Every prompt has tokens, so a count of none is a server that does not count.
    return max(reserved, known_part(charge)) if most is None or usage.input == 0 else most
