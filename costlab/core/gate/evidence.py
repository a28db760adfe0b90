"""What a release did on each case, and the figures that a gate reads from that."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

from costlab.core import pricing
from costlab.core.receipt import add_charges
from costlab.core.schema import Frozen
from costlab.core.units import Unit, for_json
from costlab.core.unknown import Count, Figure, Money, Unknown, ratio
from costlab.core.usage import Usage


class CaseResult(Frozen):
    """One conversation, with every attempt that it made."""

    case_id: str
    resolved: bool
    critical: bool
    usage: Usage
    charge: pricing.Charge
    steps: int
    """Model calls that succeeded."""
    seconds: float
    eligible_calls: int
    cache_hits: Count
    profile_tokens: tuple[int, ...]
    """The estimated size of each result of the profile tool."""


@dataclass(frozen=True)
class Evidence[Result: CaseResult]:
    results: Sequence[Result]

    @property
    def cases(self) -> int:
        return len(self.results)

    @property
    def resolved(self) -> int:
        return sum(result.resolved for result in self.results)

    @property
    def critical_failures(self) -> int:
        return sum(result.critical for result in self.results)

    @cached_property
    def usage(self) -> Usage:
        return Usage.total(result.usage for result in self.results)

    @cached_property
    def charge(self) -> pricing.Charge:
        return add_charges(result.charge for result in self.results)

    @property
    def charge_per_resolved(self) -> pricing.Charge:
        if not self.resolved:
            return dict.fromkeys(self.charge, Unknown(reason="no chat was resolved"))
        share = Decimal(1) / self.resolved
        return {category: money * share for category, money in self.charge.items()}

    @property
    def total(self) -> Money:
        return pricing.total(self.charge)

    @property
    def cost_per_attempted(self) -> Figure:
        return ratio(self.total, self.cases)

    @property
    def cost_per_resolved(self) -> Figure:
        """Unresolved conversations still cost money, so they stay in the total."""
        return ratio(self.total, self.resolved)

    @property
    def resolution_rate(self) -> Figure:
        return ratio(self.resolved, self.cases)

    @property
    def cache_hit_rate_calls(self) -> Figure:
        hits = sum(result.cache_hits for result in self.results)
        return ratio(hits, sum(result.eligible_calls for result in self.results))

    @property
    def cache_hit_rate_tokens(self) -> Figure:
        return ratio(self.usage.cache_read, self.usage.input)

    @property
    def profile_tokens_p95(self) -> int | None:
        return p95(size for result in self.results for size in result.profile_tokens)

    @property
    def steps_p95(self) -> int | None:
        return p95(result.steps for result in self.results)

    @property
    def seconds_p95(self) -> Figure:
        return ratio(p95(round(result.seconds * 1000) for result in self.results), 1000)

    def as_json(self) -> dict[str, Any]:
        return {
            "cases": self.cases,
            "cost_per_attempted_usd": for_json(self.cost_per_attempted, Unit.USD),
            "cost_per_resolved_usd": for_json(self.cost_per_resolved, Unit.USD),
            "cache_hit_rate_calls": for_json(self.cache_hit_rate_calls, Unit.SHARE),
            "cache_hit_rate_tokens": for_json(self.cache_hit_rate_tokens, Unit.SHARE),
            "profile_tokens_p95": self.profile_tokens_p95,
            "steps_p95": self.steps_p95,
            "resolution_rate": for_json(self.resolution_rate, Unit.SHARE),
            "critical_failures": self.critical_failures,
        }


def p95[Size: int | Decimal](values: Iterable[Size]) -> Size | None:
    """By nearest rank, so the result is a value that was observed."""
    ordered = sorted(values)
    return ordered[-(-95 * len(ordered) // 100) - 1] if ordered else None
