"""Made-up evaluations of a candidate whose true cost is known, for trying a policy on."""

from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from math import log1p, sqrt

import numpy as np

from costlab.core.gate.bootstrap import Numbers
from costlab.core.gate.decision import Check, Decision
from costlab.core.gate.estimates import Estimate, Estimator
from costlab.core.gate.outcomes import Outcomes, Run
from costlab.core.gate.production import ProductionPolicy
from costlab.core.unknown import as_decimal

USUAL_COST, SPREAD_OF_CASES = 0.01, 0.4


@dataclass(frozen=True)
class Truth:
    """Each is a share."""

    rise: float
    """Of the cost per resolved."""
    noise: float
    """The standard deviation of one case's cost, from run to run."""
    resolved: float
    drop: float

    def sample(self, cases: int, roll: int) -> Numbers:
        random, sigma = np.random.default_rng([cases, roll]), sqrt(log1p(self.noise**2))
        usual, difficulty = (
            USUAL_COST * random.lognormal(0, SPREAD_OF_CASES, cases),
            random.random(cases),
        )
        old, new = usual * random.lognormal(0, sigma, (2, cases))
        after = max(self.resolved - self.drop, 0)
        dearer = (1 + self.rise) * after / self.resolved
        return np.column_stack([old, difficulty < self.resolved, new * dearer, difficulty < after])


def evaluate(policy: ProductionPolicy, truth: Truth, cases: int, roll: int) -> Decision:
    rows = truth.sample(cases, roll)
    baseline, candidate = (
        Outcomes(
            [
                Run(f"{n:05}", Decimal(cost), bool(label))
                for n, (cost, label) in enumerate(side.tolist())
            ]
        )
        for side in (rows[:, :2], rows[:, 2:])
    )
    return policy.compare(baseline, candidate)


def cost_check(policy: ProductionPolicy, truth: Truth, cases: int, roll: int) -> Check:
    """The same as `evaluate` gives, and quickly enough to repeat."""
    return policy.check_cost(
        _cost(Estimator(policy.seed, policy.resamples), truth, cases, roll), cases
    )


@lru_cache(maxsize=2048)
def _cost(by: Estimator, truth: Truth, cases: int, roll: int) -> Estimate:
    rows = truth.sample(cases, roll)
    old_cost, old_resolved, new_cost, new_resolved = rows.sum(axis=0).tolist()
    if not (old_resolved and new_resolved):
        return Estimate(None)
    return by.resampled(as_decimal(new_cost * old_resolved / (old_cost * new_resolved)), rows)
