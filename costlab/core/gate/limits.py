"""Limits, each with its unit in its type, and the checks that both policies make alike."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Annotated

from pydantic import Field

from costlab.core.gate.decision import Check, Verdict, check_limit, holds
from costlab.core.gate.outcomes import Key, Run, mismatches, named
from costlab.core.schema import Frozen
from costlab.core.units import Unit, show
from costlab.core.unknown import Figure, Unknown, known_part

Amount = Annotated[Decimal, Field(ge=0, le=10**12, allow_inf_nan=False)]


class RelativeIncrease(Frozen):
    """Growth as a share of the baseline: from 20 to 25 is 25 per cent."""

    percent_more: Amount

    @property
    def share(self) -> Decimal:
        return self.percent_more / 100


class PointsDrop(Frozen):
    """The distance between two percentages: from 100% to 98% is 2 points."""

    points_less: Amount


def check_matched(
    baseline: Sequence[Key], candidate: Sequence[Key], least: int, title: str = "Cases"
) -> Check:
    both = len({key.case_id for key in baseline} & {key.case_id for key in candidate})
    check = check_enough("matched_cases", title, both, least)
    if note := " ".join(mismatches(baseline, candidate)):
        return replace(check, status=Verdict.INVALID, note=note, more_cases=None)
    return check


def check_enough(name: str, title: str, count: int, least: int) -> Check:
    check = check_limit(name, title, count, "at least", least, Unit.COUNT, Verdict.INCONCLUSIVE)
    return replace(check, more_cases=least - count) if count < least else check


def check_cap(name: str, title: str, value: Figure, limit: Decimal | int, unit: Unit) -> Check:
    """What is known can be over the cap already."""
    check = check_limit(name, title, value, "at most", limit, unit)
    if isinstance(value, Unknown) and known_part(value) > limit:
        return replace(check, status=Verdict.BLOCK)
    return check


def naming(check: Check, runs: Sequence[Run]) -> Check:
    return replace(check, note=f"See {named([run.key for run in runs])}.") if runs else check


def reviewed(cost: Check, band: RelativeIncrease) -> Check:
    edge = band.share + (cost.unit is Unit.RATIO)
    if cost.status is Verdict.PASS and not holds(cost.value, "at most", edge):
        note = f"A rise of more than {show(band.share, Unit.SHARE)} needs a review."
        return replace(cost, status=Verdict.WARN, note=note)
    return cost
