"""Splits a change in cost exactly between its drivers, by Shapley values on the logarithm."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import reduce
from math import comb, exp, log, prod
from operator import and_

from costlab.core.diagnosis.periods import Period
from costlab.core.logs.summary import Slice
from costlab.core.pricing import PER_TOKEN, Extra
from costlab.core.unknown import Unknown, known_part
from costlab.core.usage import Category

ByModel = Mapping[str, float]
MixByModel = Mapping[str, Mapping[str, float]]
PER_MODEL = ("model_share", "input_per_call", "output_per_call", "cache_mix", "prices")
LABELS = {
    "calls": "Number of calls",
    "conversations": "Number of conversations",
    "attempts_per_conversation": "Attempts per conversation",
    "calls_per_attempt": "Calls per attempt",
    "calls_per_conversation": "Calls per conversation",
    "model_share": "Choice of model",
    "input_per_call": "Input per call",
    "output_per_call": "Output per call",
    "cache_mix": "Use of the cache",
    "prices": "Prices",
    "unknown": "Gaps in what is known",
}
VOLUME = ("calls", "conversations")
NOT_BEHAVIOUR = (*VOLUME, "unknown")
NOISE = 1e-13
"""What floating point leaves of a logarithm that should be zero."""


@dataclass(frozen=True)
class Workload:
    counts: Mapping[str, float]
    """They multiply to the number of calls."""
    model_share: ByModel
    input_per_call: ByModel
    output_per_call: ByModel
    cache_mix: MixByModel
    """Shares of the input."""
    prices: MixByModel
    """For a token of each kind of input, a token of `output`, and a call's `fees`."""


def factors(before: Workload, after: Workload) -> dict[str, float] | None:
    """They multiply to the cost ratio. None if some mixture of the two would cost nothing."""
    sides = _borrowing(before, after), _borrowing(after, before)
    size = len(PER_MODEL)
    costs = [_cost_of_a_call(*(sides[n >> bit & 1] for bit in range(size))) for n in range(2**size)]
    if min(costs) <= 0:
        return None
    # A count only scales the cost, so in every one of the mixtures its effect is its own ratio.
    found = {name: after.counts[name] / count for name, count in before.counts.items()}
    for bit, name in enumerate(PER_MODEL):
        value = sum(
            log(costs[n | 1 << bit] / costs[n]) / (size * comb(size - 1, n.bit_count()))
            for n in range(2**size)
            if not n >> bit & 1
        )
        found[name] = exp(value) if abs(value) > NOISE else 1.0
    return found


def cost(workload: Workload) -> float:
    return prod(workload.counts.values()) * _cost_of_a_call(*[workload] * len(PER_MODEL))


def _cost_of_a_call(
    share: Workload, given: Workload, made: Workload, mix: Workload, priced: Workload
) -> float:
    total = 0.0
    for model, part in share.model_share.items():
        price = defaultdict(float, priced.prices[model])
        per_token = sum(n * price[kind] for kind, n in mix.cache_mix.get(model, {}).items())
        reading = given.input_per_call[model] * per_token
        total += part * (reading + made.output_per_call[model] * price["output"] + price["fees"])
    return total


def _borrowing(own: Workload, other: Workload) -> Workload:
    """What one window never used, whether a model or a kind of token, it takes from the other."""
    return Workload(
        own.counts,
        own.model_share,
        {**other.input_per_call, **own.input_per_call},
        {**other.output_per_call, **own.output_per_call},
        {**other.cache_mix, **own.cache_mix},
        {
            m: {**other.prices.get(m, {}), **own.prices.get(m, {})}
            for m in {*own.prices, *other.prices}
        },
    )


def workloads(before: Period, after: Period) -> tuple[Workload, Workload] | None:
    """Of the known part of the cost. A count that either window lacks merges into the next."""
    periods = before, after
    has = {
        name: not any(isinstance(getattr(period, name), Unknown) for period in periods)
        for name in ("conversations", "attempts")
    }
    old, new = _comparable(before, after)
    return (_workload(before, old, **has), _workload(after, new, **has)) if old and new else None


def _comparable(*periods: Period) -> list[list[Slice]]:
    """For each model, the calls that lack the same things, so a gap is not taken for a change."""
    calls: dict[str, dict[int, Counter[frozenset[str]]]] = defaultdict(lambda: defaultdict(Counter))
    for side, period in enumerate(periods):
        for each in period.slices:
            if each.is_known or any(map(known_part, each.charge.values())):
                calls[each.listed_as][side][each.unknown_lines] += each.calls
    chosen = {
        (model, lines)
        for model, sides in calls.items()
        for lines, _ in reduce(and_, sides.values()).most_common(1)
    }
    return [[s for s in p.slices if (s.listed_as, s.unknown_lines) in chosen] for p in periods]


def _workload(
    period: Period, slices: list[Slice], *, conversations: bool, attempts: bool
) -> Workload:
    calls: Counter[str] = Counter()
    tokens: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    paid: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for each in slices:
        calls[each.listed_as] += each.calls
        for kind, (count, money) in _known_lines(each).items():
            tokens[each.listed_as][kind] += count
            paid[each.listed_as][kind] += money
    made = {model: sum(s.calls for s in period.slices if s.listed_as == model) for model in calls}
    inputs = {
        model: {kind: n for kind, n in own.items() if n and kind not in ("output", "fees")}
        for model, own in tokens.items()
    }
    total, priced = period.calls, sum(made.values())
    chats, tries = known_part(period.conversations), known_part(period.attempts)
    counts: dict[str, int | Decimal] = {"calls": total}
    if attempts:
        counts = {
            "conversations": chats,
            "attempts_per_conversation": tries / chats,
            "calls_per_attempt": total / tries,
        }
    elif conversations:
        counts = {"conversations": chats, "calls_per_conversation": total / chats}
    return Workload(
        {name: float(count) for name, count in counts.items()},
        {model: n / priced for model, n in made.items()},
        {model: sum(inputs[model].values()) / n for model, n in calls.items()},
        {model: tokens[model]["output"] / n for model, n in calls.items()},
        {m: {k: n / sum(own.values()) for k, n in own.items()} for m, own in inputs.items() if own},
        {m: {k: paid[m][k] / n for k, n in own.items() if n} for m, own in tokens.items()},
    )


def _known_lines(each: Slice) -> dict[str, tuple[float, float]]:
    """Each kind of token, with what is known to have been paid for it."""
    counts: dict[str, float] = {kind: float(known_part(each.usage[kind])) for kind in Category}
    counts |= {Extra.UNSPLIT_INPUT: each.usage.unsplit_input, Extra.FEES: each.calls}
    paid = {str(kind): float(known_part(money)) for kind, money in each.charge.items()}
    lines = {str(kind): (count, paid.get(kind, 0.0)) for kind, count in counts.items()}
    # A longer lifetime is another way to use the cache, and not a rise in its price.
    if (hour := each.usage.write_lifetimes.get("1h")) and each.rates and each.rates.hour_write:
        count, money = lines[Category.CACHE_WRITE]
        own = money if hour == count else hour * float(each.rates.hour_write * PER_TOKEN)
        lines |= {"hour_write": (hour, own), Category.CACHE_WRITE: (count - hour, money - own)}
    return lines
