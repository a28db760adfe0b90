"""A case's fixes, landing one after another. Each step's bill comes from a run."""

from collections.abc import Sequence

from cases.dossier import Dossier
from cases.schema import Charge
from costlab.core.diagnosis.fix_order import Fix, Schedule, best_order, schedule
from costlab.core.schema import InputError
from costlab.core.unknown import exact, ratio


def fixes_of(dossier: Dossier) -> list[Fix]:
    """Each factor is what that fix alone takes off the shipped release."""
    start = _bill(dossier, [])
    return [
        Fix(charge.id, charge.title, start / _bill(dossier, [charge]), charge.days)
        for charge in dossier.case.variant(dossier.case.fix)
    ]


def in_order(dossier: Dossier, order: Sequence[str]) -> Schedule:
    fixes, charges = {fix.id: fix for fix in fixes_of(dossier)}, dossier.case.named(order)
    bills = [_bill(dossier, charges[: count + 1]) for count in range(len(charges))]
    return schedule([fixes[name] for name in order], _bill(dossier, []), bills)


def by_priority(dossier: Dossier) -> Schedule:
    return in_order(dossier, [fix.id for fix in best_order(fixes_of(dossier))])


def _bill(dossier: Dossier, charges: Sequence[Charge]) -> float:
    """As a multiple of the healthy release's."""
    trial = dossier.trial(dossier.fixed(charges))
    times = exact(ratio(trial.candidate.cost_per_attempted, trial.baseline.cost_per_attempted))
    if not times:
        raise InputError("a fix order needs a known charge before and after each fix.")
    return float(times)
