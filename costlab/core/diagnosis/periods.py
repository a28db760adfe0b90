"""A window of days, and what a log's calls in it add up to."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import Self

from costlab.core.logs.summary import Day, Slice, Summary
from costlab.core.receipt import Tally
from costlab.core.schema import InputError
from costlab.core.unknown import Count, Figure, Money, Unknown, ratio

DATES = re.compile(r"(\d{4}-\d\d-\d\d)(?:\.\.(\d{4}-\d\d-\d\d))?")


@dataclass(frozen=True)
class Window:
    """Both days are in it, by UTC."""

    first: date
    last: date

    def __post_init__(self) -> None:
        if self.last < self.first:
            raise InputError(f"The window {self} ends before it begins.")

    @classmethod
    def read(cls, text: str) -> Self:
        try:
            dates = DATES.fullmatch(text.strip()) or ("", "", "")
            first, last = date.fromisoformat(dates[1]), date.fromisoformat(dates[2] or dates[1])
        except ValueError:
            raise InputError(
                f"{text!r:.40} is not a window. Write 2027-01-04..2027-01-10."
            ) from None
        return cls(first, last)

    def __contains__(self, day: date | None) -> bool:
        return day is not None and self.first <= day <= self.last

    def __str__(self) -> str:
        return f"{self.first}..{self.last}"

    @property
    def length(self) -> int:
        return (self.last - self.first).days + 1


@dataclass(frozen=True)
class Period:
    window: Window
    slices: list[Slice]
    days: dict[date, Day]

    @classmethod
    def of(cls, summary: Summary, window: Window, name: str) -> Self:
        """Days before the log begins or after it ends are not days without traffic."""
        whole = span(summary)
        days = {day: counts for day, counts in summary.days.items() if day in window}
        if not days:
            raise InputError(f"The {name} window, {window}, is empty. The log covers {whole}.")
        inside = Window(max(window.first, whole.first), min(window.last, whole.last))
        return cls(inside, [each for each in summary.slices if each.day in window], days)

    @cached_property
    def tally(self) -> Tally:
        return Tally(self.slices)

    @cached_property
    def charge(self) -> Money:
        return self.tally.total

    @cached_property
    def calls(self) -> int:
        return sum(each.calls for each in self.slices)

    @property
    def known_calls(self) -> int:
        return sum(each.calls for each in self.slices if each.is_known)

    def without(self, field: str) -> int:
        """How many calls lack it."""
        return sum(day.calls - day.filled.get(field, 0) for day in self.days.values())

    @cached_property
    def conversations(self) -> Count:
        return self._distinct("conversations", "conversation_id")

    @cached_property
    def attempts(self) -> Count:
        return self._distinct("attempts", "conversation_id", "attempt")

    def _distinct(self, kind: str, *fields: str) -> Count:
        for field in filter(self.without, fields):
            return Unknown(reason=f"{self.without(field):,} calls have no {field}")
        counts = (pair for day in self.days.values() for pair in getattr(day, kind))
        return sum(int(count) for seen_before, count in counts if seen_before not in self.window)

    @property
    def cost_per_conversation(self) -> Figure:
        return ratio(self.charge, self.conversations)

    @cached_property
    def calls_by_model(self) -> Counter[str]:
        calls: Counter[str] = Counter()
        for each in self.slices:
            calls[each.model] += each.calls
        return calls

    def share_of(self, models: tuple[str, ...]) -> Figure:
        return ratio(sum(self.calls_by_model[model] for model in models), self.calls)

    @property
    def input_rates(self) -> dict[str, Decimal]:
        """Each priced model's lowest, which is its rate for an ordinary prompt."""
        listed = sorted(((s.rates.input, s.model) for s in self.slices if s.rates), reverse=True)
        return {model: rate for rate, model in listed}


def span(summary: Summary) -> Window:
    if not summary.days:
        raise InputError("No call in the log has a time.")
    return Window(min(summary.days), max(summary.days))


def each_day(summary: Summary) -> list[Period]:
    slices: dict[date | None, list[Slice]] = {}
    for each in summary.slices:
        slices.setdefault(each.day, []).append(each)
    return [Period(Window(day, day), slices[day], {day: n}) for day, n in summary.days.items()]
