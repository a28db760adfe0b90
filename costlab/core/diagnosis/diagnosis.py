"""Compares two windows of a log. It is accounting, and not proof of a cause."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from math import prod

from costlab.core.diagnosis import decomposition, guards, rule_of_thumb
from costlab.core.diagnosis.decomposition import LABELS, NOT_BEHAVIOUR
from costlab.core.diagnosis.fix_order import Fix, Schedule, best_order, schedule
from costlab.core.diagnosis.guards import Guard, Limits
from costlab.core.diagnosis.periods import Period, Window, each_day
from costlab.core.diagnosis.rule_of_thumb import Habits
from costlab.core.logs.summary import Summary
from costlab.core.pricing import PER_TOKEN
from costlab.core.schema import InputError
from costlab.core.units import Unit
from costlab.core.unknown import Figure, Unknown, difference, exact, known_part, ratio
from costlab.core.usage import Category

VOLUME_MOVED = Fraction(1, 10)
STRUCTURAL_GAP = Fraction(15, 100)
WORTH_FIXING = 1.02
BLOCKS = {
    "conversation_id": "volume, retries and cost per conversation",
    "attempt": "retries per conversation",
    "cache_read_tokens": "the cache hit ratio",
    "cache_write_tokens": "what cache writes cost",
}


@dataclass(frozen=True)
class Question:
    """Everything that only a person can say."""

    baseline: Window
    current: Window
    invoice: Decimal | None = None
    """For the current window."""
    days: Mapping[str, float] = field(default_factory=dict)
    order: Sequence[str] = ()
    limits: Limits = field(default_factory=Limits)


@dataclass(frozen=True)
class Signature:
    title: str
    unit: Unit
    before: Figure
    after: Figure

    @property
    def times(self) -> Figure:
        return ratio(self.after, self.before) if exact(self.after) is not None else None


class Diagnosis:
    def __init__(self, summary: Summary, question: Question) -> None:
        self.summary, self.question = summary, question
        self.before = Period.of(summary, question.baseline, "baseline")
        self.after = Period.of(summary, question.current, "current")
        self.periods = self.before, self.after
        if strange := [name for name in (*question.days, *question.order) if name not in LABELS]:
            raise InputError(
                f"There is no driver {strange[0]!r:.40}. They are: {', '.join(LABELS)}."
            )

    @property
    def is_whole(self) -> bool:
        return not any(isinstance(period.charge, Unknown) for period in self.periods)

    @property
    def known_ratio(self) -> float | None:
        """The cost ratio, if the diagnosis is whole."""
        found = exact(ratio(*(known_part(period.charge) for period in (self.after, self.before))))
        return None if found is None else float(found)

    @property
    def length_ratio(self) -> float:
        return self.after.window.length / self.before.window.length

    @cached_property
    def factors(self) -> dict[str, float]:
        """Of the known part of the cost. Empty if there is none to compare."""
        workloads = decomposition.workloads(*self.periods)
        found = (workloads and decomposition.factors(*workloads)) or {}
        if found and self.known_ratio and not self.is_whole:
            found["unknown"] = self.known_ratio / prod(found.values())
        return found

    @property
    def behaviour(self) -> float:
        """Every factor that a team can act on."""
        return prod(factor for name, factor in self.factors.items() if name not in NOT_BEHAVIOUR)

    @cached_property
    def volume(self) -> Signature:
        has_ids = not any(isinstance(period.conversations, Unknown) for period in self.periods)
        daily = (
            ratio(p.conversations if has_ids else p.calls, p.window.length) for p in self.periods
        )
        return Signature(f"{'Conversations' if has_ids else 'Calls'} a day", Unit.COUNT, *daily)

    @property
    def volume_moved(self) -> bool:
        return abs((exact(self.volume.times) or Fraction(0)) - 1) > VOLUME_MOVED

    @cached_property
    def top_models(self) -> tuple[str, ...]:
        """The dearest, if the log has any that is cheaper."""
        rates = self.before.input_rates | self.after.input_rates
        top = tuple(sorted(model for model, rate in rates.items() if rate == max(rates.values())))
        return top if len(top) < len(rates) else ()

    @cached_property
    def signatures(self) -> dict[str, Signature]:
        def each(period: Period) -> dict[str, tuple[str, Unit, Figure]]:
            usage, top = period.tally.usage, self.top_models
            retries = difference(ratio(period.attempts, period.conversations), 1)
            share = (f"Calls on {' or '.join(top)}", Unit.SHARE, period.share_of(top))
            return {
                "input_tokens_per_call": (
                    "Input tokens per call",
                    Unit.WHOLE,
                    ratio(usage.input, period.calls),
                ),
                "output_tokens_per_call": (
                    "Output tokens per call",
                    Unit.WHOLE,
                    ratio(usage.output, period.calls),
                ),
                **({"top_model_share": share} if top else {}),
                "cache_hit_ratio": (
                    "Cache hits, by tokens",
                    Unit.SHARE,
                    period.tally.hit_rate_by_tokens,
                ),
                "retries_per_conversation": ("Retries per conversation", Unit.DECIMAL, retries),
            }

        old, new = map(each, self.periods)
        return {name: Signature(*figures, new[name][2]) for name, figures in old.items()}

    @cached_property
    def missing_fields(self) -> dict[str, int]:
        """With how many of the calls in the two windows lack each."""
        counts = {name: sum(period.without(name) for period in self.periods) for name in BLOCKS}
        return {name: count for name, count in counts.items() if count}

    @cached_property
    def four_factors(self) -> dict[str, float | None]:
        """One that rests on a missing figure is None."""
        figures = [_habits(period) for period in self.periods]
        known = {name for name in rule_of_thumb.LABELS if all(f[name] is not None for f in figures)}
        known -= {name for name in ("tokens", "tier") if not figures[0][name]}
        cacheable, read = _cacheable(self.before)
        old, new = (Habits(*(float(f[n] or 0) if n in known else 1 for n in f)) for f in figures)
        if not {"tokens", "tier"} <= known or not rule_of_thumb.cached_cost(
            old.hits, cacheable, read, 1
        ):
            known, cacheable = known - {"cache"}, 0
        found = rule_of_thumb.four_factors(old, new, cacheable, read)
        return {name: factor if name in known else None for name, factor in found.items()}

    @property
    def invoice_ratio(self) -> Figure:
        """The invoice over what the log accounts for."""
        if self.after.window != self.question.current:
            return Unknown(reason=f"the log has only {self.after.window} of that window")
        return ratio(self.question.invoice, self.after.charge)

    @property
    def gap_is_structural(self) -> bool | None:
        found = exact(self.invoice_ratio)
        return None if found is None else abs(found - 1) > STRUCTURAL_GAP

    @cached_property
    def fixes(self) -> list[Fix]:
        return best_order(
            [
                Fix(name, LABELS[name], factor, self.question.days.get(name))
                for name, factor in self.factors.items()
                if name not in NOT_BEHAVIOUR and factor >= WORTH_FIXING
            ]
        )

    @property
    def best(self) -> Schedule:
        return schedule(self.fixes, self.behaviour)

    @property
    def proposed(self) -> Schedule | None:
        """Fixes that the proposal leaves out come after it."""
        order = list(self.question.order)
        ranked = sorted(self.fixes, key=lambda fix: [*order, fix.id].index(fix.id))
        return schedule(ranked, self.behaviour) if order else None

    @cached_property
    def limits(self) -> Limits:
        return self.question.limits.or_from(self.before, self.top_models)

    @cached_property
    def days(self) -> list[Period]:
        return each_day(self.summary)

    @cached_property
    def guards(self) -> list[Guard]:
        """Over every day from the earlier window to the later."""
        windows = [period.window for period in self.periods]
        watched = Window(min(w.first for w in windows), max(w.last for w in windows))
        return guards.watch([day for day in self.days if day.window.first in watched], self.limits)


def _habits(period: Period) -> dict[str, Fraction | None]:
    usage = period.tally.usage
    rates = [each.rates.input * each.calls for each in period.slices if each.rates]
    is_priced = len(rates) == len(period.slices)
    return {
        "tokens": exact(ratio(usage.input + usage.output, period.calls)),
        "tier": exact(ratio(sum(rates, Decimal(0)), period.calls)) if is_priced else None,
        "cache": exact(period.tally.hit_rate_by_tokens),
        "retries": exact(difference(ratio(period.attempts, period.conversations), 1)),
    }


def _cacheable(period: Period) -> tuple[float, float]:
    """Input's share of what the calls would cost with no cache, and a read's share of its price."""
    uncached = read = Decimal(0)
    for each in period.slices:
        if rates := each.rates:
            tokens = known_part(each.usage.input) * PER_TOKEN
            uncached += tokens * rates.input
            read += tokens * (rates.input if rates.read is None else rates.read)
    output = known_part(period.tally.charge[Category.OUTPUT])
    return (float(uncached / (uncached + output)), float(read / uncached)) if uncached else (0, 1)
