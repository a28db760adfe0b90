"""A log's counters by day and model. A diagnosis needs no more, and no more is ever kept."""

from datetime import date
from decimal import Decimal
from typing import Literal, NamedTuple

from costlab.core import pricing
from costlab.core.schema import Frozen
from costlab.core.unknown import Unknown
from costlab.core.usage import Usage


class KeyRates(NamedTuple):
    input: Decimal
    read: Decimal | None
    hour_write: Decimal | None


class Slice(Frozen):
    """One model's calls on one day. Those whose cost is known are apart from the rest."""

    day: date | None
    model: str
    calls: int
    usage: Usage
    charge: pricing.Charge
    rates: KeyRates | None

    @property
    def is_known(self) -> bool:
        return not isinstance(pricing.total(self.charge), Unknown)


class Day(Frozen):
    calls: int = 0
    filled: dict[str, int] = {}
    """How many of its calls have each field."""
    conversations: list[tuple[date | None, int]] = []
    """Counted by the last day on which each was seen before, so any window can count them once."""
    attempts: list[tuple[date | None, int]] = []
    most_calls: int | None = None
    most_tokens: int | None = None
    """Both are of one conversation."""
    fastest_ms: float | None = None
    """Of the calls that read nothing from the cache."""


class Summary(Frozen):
    format: Literal[1] = 1
    prices: str
    slices: list[Slice]
    days: dict[date, Day]
    notes: list[str]
