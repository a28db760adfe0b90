"""Fills the figures that a case's text quotes, such as `{trial.shipped.bulk_cost}`, from runs."""

import re
from typing import Any

from cases.dossier import Dossier
from cases.measures import MEASURES
from cases.schema import Case
from costlab.core.schema import InputError
from costlab.core.units import Unit, show

QUOTE = re.compile(r"\{([\w.]+)\}")
SAMPLES = ("scene", "trial")
SIDES = ("healthy", "shipped", "fixed", "extra", "rise")


def tell(dossier: Dossier) -> Case:
    """The case, with every quoted figure filled in."""

    def fill(value: Any) -> Any:
        if isinstance(value, str):
            return QUOTE.sub(lambda quote: _figure(dossier, quote[1]), value)
        if isinstance(value, dict):
            return {key: fill(item) for key, item in value.items()}
        return [fill(item) for item in value] if isinstance(value, list | tuple) else value

    return Case.model_validate(fill(dossier.case.model_dump(by_alias=True)))


def _figure(dossier: Dossier, name: str) -> str:
    sample, side, measure, *rest = (*name.split("."), "", "")
    if sample not in SAMPLES or side not in SIDES or measure not in MEASURES or any(rest):
        raise InputError(
            f"{dossier.case.id}: cannot quote {{{name}}}. Write {{sample.side.measure}}, from "
            f"{' or '.join(SAMPLES)}; {', '.join(SIDES)}; and {', '.join(MEASURES)}."
        )
    plan = dossier.scene_plan if sample == "scene" else dossier.trial_plan
    fix = dossier.case.variant(dossier.case.fix)
    after = dossier.fixed(fix) if side == "fixed" else dossier.shipped
    figures = dossier.compare(
        measure, *(dossier.runner.run(plan(r)) for r in (dossier.healthy, after))
    )
    if side == "rise":
        return show(figures.rise, Unit.SHARE)
    return figures.measure.show(
        {"healthy": figures.before, "extra": figures.extra}.get(side, figures.after)
    )
