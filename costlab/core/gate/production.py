"""The production policy. A limit is met only when the whole interval is inside it."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from functools import partial
from math import inf
from typing import Annotated

from pydantic import AfterValidator, Field, NonNegativeInt

from costlab.core.gate.decision import Bound, Check, Decision, Verdict, check_limit, holds
from costlab.core.gate.estimates import Bounds, Estimate, Estimator
from costlab.core.gate.limits import (
    Amount,
    PointsDrop,
    RelativeIncrease,
    check_cap,
    check_matched,
    naming,
    reviewed,
)
from costlab.core.gate.outcomes import Outcomes
from costlab.core.schema import Frozen
from costlab.core.units import Unit
from costlab.core.unknown import ratio

MULTIPLES = [1.02**n for n in range(1, 234)]
"""Of the sample's size, up to a hundred."""
PLACES = 12
"""Past these, a bound is only the noise of floating point."""


def _not_a_share(percent: Decimal) -> Decimal:
    if 0 < percent <= 1:
        raise ValueError("it is a percentage, so write 90 and not 0.9")
    return percent


Percent = Annotated[Amount, Field(le=100), AfterValidator(_not_a_share)]


class Limits(Frozen):
    """For a slice, any that is left out is not checked."""

    minimum_cases: int = Field(ge=1, le=10**9)
    cost_per_resolved: RelativeIncrease | None = None
    resolution_floor_percent: Percent | None = None
    resolution_drop: PointsDrop | None = None
    latency_p95_ms: Amount | None = None
    case_cap_usd: Amount | None = None
    mean_cap_usd: Amount | None = None

    def check_cost(self, ratio: Estimate, cases: int) -> Check:
        assert self.cost_per_resolved
        most, title = 1 + self.cost_per_resolved.share, "Cost per resolved"
        return _judged(cases, "cost_per_resolved", title, ratio, "at most", most, Unit.RATIO)

    def check(self, by: Estimator, old: Outcomes, new: Outcomes) -> Iterator[Check]:
        judged = partial(_judged, new.cases)
        if self.cost_per_resolved:
            yield self.check_cost(by.cost_ratio(old, new), new.cases)
        if (floor := self.resolution_floor_percent) is not None:
            found = by.resolution(new)
            yield judged("resolution_floor", "Resolved", found, "at least", floor / 100, Unit.SHARE)
        if drop := self.resolution_drop:
            found, title = by.resolution_drop(old, new), "Drop in resolved"
            yield judged("resolution_drop", title, found, "at most", drop.points_less, Unit.POINTS)
        if (wait := self.latency_p95_ms) is not None:
            found, title = by.latency_p95(new), "Latency, p95 in ms"
            yield judged("latency_p95_ms", title, found, "at most", wait, Unit.WHOLE)
        if (cap := self.case_cap_usd) is not None:
            most, gap = max(run.known_cost for run in new.runs), new.gap("cost", "cost")
            dearest = most if gap is None else gap + most
            check = check_cap("case_cap_usd", "Dearest conversation", dearest, cap, Unit.USD)
            yield naming(check, [run for run in new.runs if run.known_cost > cap])
        if (cap := self.mean_cap_usd) is not None:
            mean = ratio(new.total, len(new.runs))
            yield check_cap("mean_cap_usd", "Mean cost of a conversation", mean, cap, Unit.USD)


class ProductionPolicy(Limits):
    version: str = Field(min_length=1, max_length=100)
    seed: NonNegativeInt
    resamples: int = Field(9999, ge=999, le=100_000)
    cost_per_resolved: RelativeIncrease
    cost_review_above: RelativeIncrease | None = None
    resolution_floor_percent: Percent
    resolution_drop: PointsDrop
    critical_failures: int = Field(0, ge=0, le=10**9)
    critical_labels_required: bool = False
    slices: dict[str, Limits] = Field({}, max_length=50)

    def compare(self, baseline: Outcomes, candidate: Outcomes, looks: int = 1) -> Decision:
        """It cannot release, because it does not know who measured them."""
        checks = self._checks(Estimator(self.seed, self.resamples, looks), baseline, candidate)
        return Decision(tuple(checks), self.version, may_release=False)

    def _checks(self, by: Estimator, baseline: Outcomes, candidate: Outcomes) -> Iterator[Check]:
        matched = check_matched(baseline.keys, candidate.keys, self.minimum_cases)
        yield matched
        if matched.status is Verdict.INVALID:
            return
        yield from self.check_whole(by, baseline, candidate)
        for name, limits in self.slices.items():
            old, new = baseline.in_slice(name), candidate.in_slice(name)
            checks = [check_matched(old.keys, new.keys, limits.minimum_cases)]
            checks += limits.check(by, old, new) if old.cases else ()
            yield from (check.within(name) for check in checks)

    def check_cost(self, ratio: Estimate, cases: int) -> Check:
        check = super().check_cost(ratio, cases)
        return reviewed(check, self.cost_review_above) if self.cost_review_above else check

    def check_whole(self, by: Estimator, old: Outcomes, new: Outcomes) -> Iterator[Check]:
        yield from self.check(by, old, new)
        runs = (*old.runs, *new.runs)
        if self.critical_labels_required or any(run.critical is not None for run in runs):
            count, most = new.critical_failures, self.critical_failures
            check = check_cap("critical_failures", "Critical failures", count, most, Unit.COUNT)
            yield naming(check, [run for run in new.runs if run.critical])
        if self.slices:
            lacking = [runs[0] for runs in new.by_case.values() if not runs[0].slice]
            title, unmet = "Cases with no slice", Verdict.INCONCLUSIVE
            check = check_limit(
                "unsliced_cases", title, len(lacking), "at most", 0, Unit.COUNT, unmet
            )
            yield naming(check, lacking)


def _judged(
    cases: int, name: str, title: str, estimate: Estimate, bound: Bound, limit: Decimal, unit: Unit
) -> Check:
    check = Check(name, title, Verdict.INCONCLUSIVE, estimate.value, bound, limit, unit)
    if (bounds := estimate.bounds) is None:
        return check
    found = bounds(1)
    status, (lower, upper) = _status(check, found), map(_tidied, found)
    check = replace(check, status=status, interval=(lower, upper))
    if status is not Verdict.INCONCLUSIVE:
        return check
    at = bisect_left(MULTIPLES, True, key=lambda m: _status(check, bounds(m)) is not status)
    needed = round(cases * MULTIPLES[at]) if at < len(MULTIPLES) else None
    return replace(check, more_cases=needed and max(needed - cases, 1))


def _status(check: Check, bounds: Bounds) -> Verdict:
    lower, upper = map(_tidied, bounds)
    best, worst = (lower, upper) if check.bound == "at most" else (upper, lower)
    if holds(worst, check.bound, check.limit):
        return Verdict.PASS
    is_over = holds(best, check.bound, check.limit) is False
    return Verdict.BLOCK if is_over else Verdict.INCONCLUSIVE


def _tidied(bound: float) -> Decimal | None:
    return None if bound == inf else Decimal(f"{bound:.{PLACES}f}")
