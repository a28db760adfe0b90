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
    """One model's calls on one day. Those that differ in what is unknown are apart."""

    day: date | None
    model: str
    listed_as: str
    """The same for every spelling of the model."""
    calls: int
    usage: Usage
    charge: pricing.Charge
    rates: KeyRates | None

    @property
    def is_known(self) -> bool:
        return not isinstance(pricing.total(self.charge), Unknown)

    @property
    def unknown_lines(self) -> frozenset[str]:
        lines = {} if self.is_known else self.charge
        return frozenset(line for line, money in lines.items() if isinstance(money, Unknown))


class Day(Frozen):
    calls: int = 0
    first_minute: int
    last_minute: int
    filled: dict[str, int] = {}
    """How many of its calls have each field."""
    conversations: list[tuple[date | None, int]] = []
    """Counted by the last day on which each was seen before, so any window can count them once."""
    attempts: list[tuple[date | None, int]] = []
    most_calls: int | None = None
    most_tokens: int | None = None
    """Both are of one conversation, from its start to the end of this day."""
    fastest_ms: float | None = None
    """Of the calls that read nothing from the cache."""


class Summary(Frozen):
    format: Literal[1] = 1
    prices: str
    slices: list[Slice]
    days: dict[date, Day]
    notes: list[str]
    doubts: list[str] = []
    """Those of the notes that belong beside the answer."""
    read_with: list[str] = []
    """The options that a command needs to read the log in the same way."""
