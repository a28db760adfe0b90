"""Tries a standing check on a release, to see whether it would have fired."""

from dataclasses import dataclass
from fractions import Fraction

from cases.dossier import Dossier
from cases.measures import MEASURES
from cases.schema import Guard
from costlab.core.gate.decision import Check, Verdict, check_limit
from costlab.core.unknown import Figure, exact


@dataclass(frozen=True)
class GuardTest:
    guard: Guard
    on_healthy: Check
    on_shipped: Check

    @property
    def catches(self) -> bool:
        return self.on_shipped.status is Verdict.BLOCK and not self.cries_wolf

    @property
    def cries_wolf(self) -> bool:
        return self.on_healthy.status is not Verdict.PASS


def try_guard(dossier: Dossier, guard: Guard) -> GuardTest:
    trial = dossier.trial(dossier.shipped)
    figures = dossier.compare(guard.measure, trial.baseline, trial.candidate)
    limit: Figure = guard.limit
    if guard.times_healthy:
        healthy = exact(figures.before)
        limit = None if healthy is None else healthy * Fraction(guard.limit)
    measure = MEASURES[guard.measure]
    on_healthy, on_shipped = (
        check_limit(guard.id, measure.label, value, guard.bound, limit, measure.unit)
        for value in (figures.before, figures.after)
    )
    return GuardTest(guard, on_healthy, on_shipped)
