"""Runs confirmed changes together. Savings can overlap, so their sum is not the result."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from cases.dossier import Dossier
from cases.schema import Charge
from costlab.core.gate.decision import holds
from costlab.core.unknown import Figure, difference, exact, increase
from shopbot.engine.runs import Run


@dataclass(frozen=True)
class Combined:
    healthy: Run
    stages: list[Run]
    """The shipped release, then the same with each change added in turn."""
    alone: Sequence[tuple[Charge, Figure]]
    """What each change saves on a resolved chat by itself."""
    keeps_purpose: bool
    within_budget: bool

    @property
    def saved_together(self) -> Figure:
        return difference(self.stages[0].cost_per_resolved, self.stages[-1].cost_per_resolved)

    @property
    def sum_of_savings(self) -> Figure:
        savings = [exact(saving) for _, saving in self.alone]
        return None if None in savings else sum(filter(None, savings), Fraction(0))


def combine(dossier: Dossier, charges: Sequence[Charge]) -> Combined:
    healthy = dossier.lab(dossier.healthy)
    stages = [dossier.lab(dossier.fixed(charges[:count])) for count in range(len(charges) + 1)]
    shipped_cost = stages[0].cost_per_resolved
    alone = [
        (charge, difference(shipped_cost, dossier.lab(dossier.fixed([charge])).cost_per_resolved))
        for charge in charges
    ]
    rise, policy = increase(stages[-1].cost_per_resolved, healthy.cost_per_resolved), dossier.policy
    limits = filter(None, [policy.cost_per_resolved, policy.cost_review_above])
    within_budget = all(holds(rise, "at most", limit.share) for limit in limits)
    keeps_purpose = dossier.keeps_purpose(stages[-1])
    return Combined(healthy, stages, alone, keeps_purpose, within_budget)
