"""Standing checks on each day of a log. One that cannot be evaluated never passes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from math import ceil

from costlab.core.diagnosis.periods import Period
from costlab.core.gate.decision import Bound, holds
from costlab.core.logs.summary import Summary
from costlab.core.pricing import Prices, Quote, Work
from costlab.core.schema import InputError
from costlab.core.units import Unit, show
from costlab.core.unknown import Figure, Unknown, as_decimal, exact, ratio, upper_bound
from costlab.core.usage import Usage

USUAL_ALERT = Decimal(3)
SHARE_MARGIN = Fraction(15, 100)
HEADROOM = Fraction(3, 2)


@dataclass(frozen=True)
class Limits:
    """One that is None is not checked."""

    ratified: Decimal | None = None
    """The agreed cost of a conversation."""
    alert: Decimal = USUAL_ALERT
    cache_floor: Decimal | None = None
    top_models: tuple[str, ...] = ()
    top_share: Decimal | None = None
    loop_cap: int | None = None
    token_cap: int | None = None
    fastest_ms: int | None = None

    def or_from(self, baseline: Period, top_models: tuple[str, ...]) -> Limits:
        """Fills the gaps with limits that the baseline keeps with room to spare."""
        top_models = self.top_models or top_models
        cost = exact(ratio(upper_bound(baseline.charge), baseline.conversations))
        hits = exact(baseline.tally.hit_rate_by_tokens)
        share = exact(baseline.share_of(top_models)) or 0
        calls, tokens = (exact(_most(baseline, name)) for name in ("most_calls", "most_tokens"))
        fastest = exact(_fastest(baseline))
        suggested = {
            "ratified": cost and Decimal(f"{as_decimal(cost):.4g}"),
            "cache_floor": hits and _rounded(max(hits - SHARE_MARGIN, hits / 2)),
            "top_share": top_models and share + SHARE_MARGIN < 1 and _rounded(share + SHARE_MARGIN),
            "loop_cap": calls and ceil(calls * HEADROOM),
            "token_cap": tokens and ceil(tokens * HEADROOM),
            "fastest_ms": fastest and int(fastest / 2),
        }
        gaps = {
            name: value
            for name, value in suggested.items()
            if value and getattr(self, name) is None
        }
        return replace(self, top_models=top_models, **gaps)  # type: ignore[arg-type]


def spellings(models: Sequence[str], summary: Summary, prices: Prices) -> tuple[str, ...]:
    """The log's own names for these. A slip in one must not pass as a model that is never used."""
    found: list[str] = []
    for model in models:
        quote = prices.quote(Work(model, Usage.total([])))
        listed = {s.listed_as for s in summary.slices if s.model.lower() == model.lower()}
        if isinstance(quote, Quote):
            listed.add(quote.listed_as)
        if not listed:
            raise InputError(f"Neither the log nor the price list has a model {model!r:.80}.")
        found += [each.model for each in summary.slices if each.listed_as in listed] or [model]
    return tuple(dict.fromkeys(found))


@dataclass(frozen=True)
class Guard:
    id: str
    title: str
    bound: Bound
    limit: Decimal | int
    unit: Unit
    readings: dict[date, Figure]

    @property
    def rule(self) -> str:
        return f"{self.bound} {show(self.limit, self.unit)}"

    @cached_property
    def fired_on(self) -> list[date]:
        """What is known of an unknown cost can be over the limit already."""
        floors = {
            day: value.at_least if isinstance(value, Unknown) and self.bound == "at most" else value
            for day, value in self.readings.items()
        }
        return [day for day, n in floors.items() if holds(n, self.bound, self.limit) is False]

    @property
    def unknown_on(self) -> list[date]:
        """A cost that is under the limit even at its greatest is as good as known."""
        unknown = {day: n for day, n in self.readings.items() if isinstance(n, Unknown)}
        ceilings = {day: n.at_most if self.id == "cost" else None for day, n in unknown.items()}
        return [day for day, most in ceilings.items() if most is None or most > self.limit]

    @property
    def status(self) -> str:
        return "fired" if self.fired_on else "unknown" if self.unknown_on else "quiet"

    @property
    def outcome(self) -> str:
        days = self.fired_on or self.unknown_on
        if not days:
            return "Quiet"
        value = self.readings[days[0]]
        if not self.fired_on and isinstance(value, Unknown):
            return f"Unknown on {days[0]}: {value.reason}"
        return f"Fires on {days[0]}, at {show(value, self.unit)}"


def watch(days: Sequence[Period], limits: Limits) -> list[Guard]:
    return [
        Guard(id_, title, bound, limit, unit, {day.window.first: read(day) for day in days})
        for id_, title, bound, limit, unit, read in _checks(limits)
        if limit is not None
    ]


Check = tuple[str, str, Bound, Decimal | int | None, Unit, Callable[[Period], Figure]]


def _checks(limits: Limits) -> Iterator[Check]:
    alert = None if limits.ratified is None else limits.ratified * limits.alert
    yield "cost", "Daily cost per conversation", "at most", alert, Unit.USD, _cost
    yield "cache", "Cache hits, by tokens", "at least", limits.cache_floor, Unit.SHARE, _hits
    title, top = f"Share of calls on {' or '.join(limits.top_models)}", limits.top_models
    yield "tier", title, "at most", limits.top_share, Unit.SHARE, lambda day: day.share_of(top)
    title = "Calls in one conversation"
    yield "loop", title, "at most", limits.loop_cap, Unit.COUNT, lambda d: _most(d, "most_calls")
    title = "Tokens in one conversation"
    yield (
        "tokens",
        title,
        "at most",
        limits.token_cap,
        Unit.COUNT,
        lambda d: _most(d, "most_tokens"),
    )
    title = "Fastest call that is not a cache hit, in ms"
    yield "latency", title, "at least", limits.fastest_ms, Unit.COUNT, _fastest


def _cost(day: Period) -> Figure:
    return day.cost_per_conversation


def _hits(day: Period) -> Figure:
    return day.tally.hit_rate_by_tokens


def _most(period: Period, name: str) -> Figure:
    most = max(int(getattr(day, name) or 0) for day in period.days.values())
    if isinstance(period.conversations, Unknown):
        return period.conversations + most
    used = period.tally.usage.input + period.tally.usage.output
    is_short = name == "most_tokens" and isinstance(used, Unknown)
    return Unknown(reason="a token count is missing") + most if is_short else most


def _fastest(period: Period) -> Figure:
    """None if every call was a cache hit."""
    if (
        period.without("latency_ms") == period.calls
        or period.without("cache_read_tokens") == period.calls
    ):
        return Unknown(reason="it needs latency_ms and cache_read_tokens")
    days = period.days.values()
    return min((round(day.fastest_ms) for day in days if day.fastest_ms is not None), default=None)


def _rounded(share: Fraction) -> Decimal:
    return round(as_decimal(share), 2)
