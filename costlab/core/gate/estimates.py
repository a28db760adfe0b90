"""The figures that a sample only estimates, each with the interval that the sample allows."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from math import inf, sqrt

import numpy as np

from costlab.core.gate import bootstrap, proportions
from costlab.core.gate.evidence import p95
from costlab.core.gate.outcomes import Outcomes
from costlab.core.unknown import Figure, Unknown, difference, exact, ratio

Bounds = tuple[float, float]
FEWEST_TO_RESAMPLE = 10


@dataclass(frozen=True)
class Estimate:
    value: Figure
    bounds: Callable[[float], Bounds] | None = None
    """Given a multiple of the sample's size, if a sample that large looked the same."""


@dataclass(frozen=True)
class Estimator:
    """For two releases on the same cases."""

    seed: int
    resamples: int
    looks: int = 1
    """How many decisions share the chance of an error."""

    @property
    def alpha(self) -> float:
        return proportions.ALPHA / self.looks

    def cost_ratio(self, baseline: Outcomes, candidate: Outcomes) -> Estimate:
        value = ratio(candidate.cost_per_resolved, baseline.cost_per_resolved)
        if exact(value) is None or baseline.cases < FEWEST_TO_RESAMPLE:
            return Estimate(value)
        # A case's repetitions are summed first, because they are not independent of each other.
        columns = [
            [float(sum(getattr(run, field) for run in runs)) for runs in side.by_case.values()]
            for side in (baseline, candidate)
            for field in ("cost", "resolved")
        ]
        return self.resampled(value, np.array(columns).T)

    def resampled(self, value: Figure, cases: bootstrap.Numbers) -> Estimate:
        tail = bootstrap.TAIL / self.looks
        return narrowing(value, bootstrap.interval(cases, self.seed, self.resamples, tail))

    def resolution(self, side: Outcomes) -> Estimate:
        if isinstance(side.resolved, Unknown):
            return Estimate(side.resolution_rate)
        share = Fraction(side.resolved, len(side.runs))

        def bounds(times: float) -> Bounds:
            n = round(side.cases * times)
            return proportions.share_bounds(float(share * n), n, self.alpha)

        return Estimate(share, bounds)

    def resolution_drop(self, baseline: Outcomes, candidate: Outcomes) -> Estimate:
        """In percentage points."""
        if isinstance(gap := difference(baseline.resolved, candidate.resolved), Unknown):
            return Estimate(gap)
        pairs = zip(_shares(baseline), _shares(candidate), strict=True)
        drops = [a - b for a, b in pairs if a != b]
        lost, gained = sum(d for d in drops if d > 0), -sum(d for d in drops if d < 0)

        def bounds(times: float) -> Bounds:
            counts = float(lost * times), float(gained * times), round(baseline.cases * times)
            lower, upper = proportions.drop_bounds(*counts, alpha=self.alpha)
            return 100 * lower, 100 * upper

        return Estimate(Fraction(lost - gained) * 100 / baseline.cases, bounds)

    def latency_p95(self, side: Outcomes) -> Estimate:
        """Of each case's slowest repetition."""
        if (gap := side.gap("latency_ms", "latency")) is not None:
            return Estimate(gap)
        waits = [max(run.latency_ms or 0 for run in runs) for runs in side.by_case.values()]
        found = proportions.percentile_bounds(list(map(float, waits)), 0.95, self.alpha)
        return narrowing(p95(waits), found)


def _shares(side: Outcomes) -> list[Fraction | int]:
    counts = ((sum(bool(r.resolved) for r in runs), len(runs)) for runs in side.by_case.values())
    return [resolved if runs == 1 else Fraction(resolved, runs) for resolved, runs in counts]


def narrowing(value: Figure, found: Bounds) -> Estimate:
    middle = float(exact(value) or 0)

    def bounds(times: float) -> Bounds:
        lower, upper = (b if b == inf else middle + (b - middle) / sqrt(times) for b in found)
        return lower, upper

    return Estimate(value, bounds)
