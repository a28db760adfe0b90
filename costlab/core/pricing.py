"""Rates, versioned tables of them, and the charge that they give for a call's usage."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from typing import Annotated, Any, Protocol

from pydantic import Field, model_validator

from costlab.core.schema import Frozen
from costlab.core.unknown import Count, Money, Unknown, pinned_down
from costlab.core.usage import INPUTS, Category, Usage

Rate = Annotated[Decimal, Field(ge=0, le=1_000_000, allow_inf_nan=False)]
PER_TOKEN = Decimal("0.000001")
PER_USE = Decimal("0.001")
BATCH = {"processing": "batch"}
US_ONLY_MULTIPLE = Decimal("1.1")
READ_AS_TEXT = ("image", "video", "document")
"""As input, these are billed at the rate for text, unless a model has another."""


class Extra(StrEnum):
    """Lines that only some receipts have."""

    UNSPLIT_INPUT = "unsplit_input"
    FEES = "fees"


Charge = dict[Category | Extra, Money]


class Rates(Frozen):
    """US dollars per million tokens. A rate that is left out is unknown, not free."""

    input: Rate | None = None
    cache_write: Rate | None = None
    """For the default lifetime: five minutes, or OpenAI's thirty."""
    cache_write_1h: Rate | None = None
    cache_read: Rate | None = None
    output: Rate | None = None
    batch_multiple: Rate | None = None
    """What a batched call pays, as a share of the rates above."""
    media: dict[str, Rate] = {}
    """By category and medium, as in `fresh_input_audio`."""
    fees: dict[str, Rate] = {}
    """Per thousand uses, as of `web_search`. A `request` is charged on every call."""

    @model_validator(mode="before")
    @classmethod
    def _name_was_not_split(cls, data: Any) -> Any:
        tables = [k for k, v in data.items() if isinstance(v, dict)] if type(data) is dict else []
        if set(tables) - {"media", "fees"}:
            raise ValueError('put a name that holds a dot in quotes, as in [models."gpt-4.1"]')
        return data

    def of(self, category: Category) -> Decimal | None:
        rate: Decimal | None = getattr(self, category.removeprefix("fresh_"))
        return rate

    @property
    def writes(self) -> list[Decimal]:
        return [rate for rate in (self.cache_write, self.cache_write_1h) if rate is not None]


@dataclass(frozen=True)
class Work:
    """What one model did for one call, with everything else that decides its price."""

    model: str
    usage: Usage
    terms: Mapping[str, str] = field(default_factory=dict)
    """Anything but standard service, such as `{"speed": "fast"}`."""
    us_only: bool = False
    media: Mapping[tuple[Category, str], int] = field(default_factory=dict)
    """How many of a category's tokens are not text."""
    fees: Mapping[str, int] = field(default_factory=dict)
    seller: str | None = None
    """Whose list prices apply, if not those of the model's maker."""
    at: datetime | None = None
    calls: int = 1
    """More than one, for calls that are alike enough to be priced as their sum."""


@dataclass(frozen=True)
class Quote:
    rates: Rates
    listed_as: str
    multiple: Decimal = Decimal(1)


class Prices(Protocol):
    @property
    def version(self) -> str: ...

    @property
    def size_steps(self) -> Sequence[int]:
        """Every size of prompt at which some rate changes."""

    def follows_the_clock(self, model: str) -> bool: ...

    def quote(self, work: Work) -> Quote | Unknown: ...


class PriceTable(Frozen):
    version: str = Field(min_length=1)
    models: dict[str, Rates]

    @property
    def size_steps(self) -> Sequence[int]:
        return ()

    def follows_the_clock(self, model: str) -> bool:
        return False

    def quote(self, work: Work) -> Quote | Unknown:
        alike = (name for name in self.models if name.lower() == work.model.lower())
        name = work.model if work.model in self.models else next(alike, None)
        if name is None:
            return no_price(work.model)
        rates = self.models[name]
        if not work.terms:
            return Quote(rates, name)
        if work.terms == BATCH and rates.batch_multiple is not None:
            return Quote(rates, name, rates.batch_multiple)
        return no_price(work.model, work.terms)

    def charge(self, model: str, usage: Usage, *, batch: bool = False) -> Charge:
        work = Work(model, usage, BATCH if batch else {})
        return charge(work, self.quote(work))


def no_price(model: str, terms: Mapping[str, str] | None = None) -> Unknown:
    service = "".join(f"{value} " for value in (terms or {}).values())
    return Unknown(reason=f"no {service}price for {model}" if model else "no model is named")


def charge(work: Work, quote: Quote | Unknown) -> Charge:
    if isinstance(quote, Unknown):
        return dict.fromkeys(Category, quote)
    usage, rates = work.usage, quote.rates
    lines: Charge = {
        Category.FRESH_INPUT: _price(usage.fresh_input, rates.input, "input"),
        Category.CACHE_WRITE: _price_writes(usage, rates),
        Category.CACHE_READ: _price(usage.cache_read, rates.cache_read, "cache read"),
        Category.OUTPUT: _price(usage.output, rates.output, "output"),
    }
    if usage.unsplit_input:
        lines[Extra.UNSPLIT_INPUT] = _price_unsplit(usage, rates)
    for category in {category for category, _ in work.media}:
        lines[category] = _price_media(work, category, rates)
    if (times := multiple(work, quote)) != 1:
        lines = {line: money * times for line, money in lines.items()}
    if fees := {**work.fees, **({"request": work.calls} if "request" in rates.fees else {})}:
        each = (_price(n, rates.fees.get(name), name, PER_USE) for name, n in fees.items())
        lines[Extra.FEES] = sum(each, Decimal(0))
    return lines


def multiple(work: Work, quote: Quote) -> Decimal:
    """Of every rate for tokens."""
    return quote.multiple * (US_ONLY_MULTIPLE if work.us_only else 1)


def total(charge: Charge) -> Money:
    return pinned_down(sum(charge.values(), Decimal(0)))


def _price(count: Count, rate: Decimal | None, what: str, per: Decimal = PER_TOKEN) -> Money:
    if count == 0 or rate == 0:
        return Decimal(0)
    if isinstance(count, Unknown) and count.at_most == 0:
        return count
    if rate is None:
        return Unknown(reason=f"the price list has no {what.replace('_', ' ')} rate")
    return count * (rate * per)


def _price_writes(usage: Usage, rates: Rates) -> Money:
    by_lifetime = {"5m": rates.cache_write, "30m": rates.cache_write, "1h": rates.cache_write_1h}
    money: Money = Decimal(0)
    for lifetime, tokens in usage.write_lifetimes.items():
        money += _price(tokens, by_lifetime.get(lifetime), f"{lifetime} cache write")
    if isinstance(usage.cache_write, Unknown):
        dearest = max(rates.writes, default=None)
        return money + _price(usage.cache_write, dearest, "cache write")
    rest = usage.cache_write - usage.split_writes
    if not (rest and rates.writes):
        return money + _price(rest, None, "cache write")
    return money + _between(rest, rates.writes, "the lifetime of a cache write is unknown")


def _price_unsplit(usage: Usage, rates: Rates) -> Money:
    open_to = {kind: count for kind in INPUTS if isinstance(count := usage[kind], Unknown)}
    possible = [rates.of(category) for category in open_to if category != Category.CACHE_READ]
    if Category.CACHE_WRITE in open_to:
        possible += rates.writes
    if Category.CACHE_READ in open_to:
        # A read with no listed rate costs somewhere between nothing and fresh input.
        listed = rates.cache_read is not None
        possible += [rates.cache_read] if listed else [Decimal(0), rates.input]
    reason = next(iter(open_to.values())).reason
    known = [rate for rate in possible if rate is not None]
    if len(known) < len(possible):
        return Unknown(reason=reason)
    return _between(usage.unsplit_input, known, reason)


def _between(tokens: int, rates: list[Decimal], reason: str) -> Money:
    least, most = (tokens * rate * PER_TOKEN for rate in (min(rates), max(rates)))
    return pinned_down(Unknown(reason=reason, at_least=least, at_most=most))


def _price_media(work: Work, category: Category, rates: Rates) -> Money:
    count, text_rate = work.usage[category], rates.of(category)
    media = {medium: n for (within, medium), n in work.media.items() if within == category}
    if isinstance(count, Unknown) or sum(media.values()) > count:
        return Unknown(reason=f"its {' and '.join(media)} tokens cannot be told from the text")
    money = _price(count - sum(media.values()), text_rate, category)
    for medium, tokens in media.items():
        usual = text_rate if category in INPUTS and medium in READ_AS_TEXT else None
        money += _price(tokens, rates.media.get(f"{category}_{medium}", usual), medium)
    return money
