"""Limits, each with its unit in its type, and the checks that both policies make alike."""

from dataclasses import replace
from decimal import Decimal
from typing import Annotated

from pydantic import Field

from costlab.core.gate.decision import Check, Verdict, check_limit, holds
from costlab.core.gate.outcomes import Outcomes, mismatches
from costlab.core.schema import Frozen
from costlab.core.units import Unit, show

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


def check_matched(baseline: Outcomes, candidate: Outcomes, least: int) -> Check:
    both = len(baseline.by_case.keys() & candidate.by_case.keys())
    check = check_limit(
        "matched_cases", "Cases", both, "at least", least, Unit.COUNT, Verdict.INCONCLUSIVE
    )
    if note := " ".join(mismatches(baseline, candidate)):
        return replace(check, status=Verdict.INVALID, note=note)
    return replace(check, more_cases=least - both) if both < least else check


def reviewed(cost: Check, band: RelativeIncrease) -> Check:
    edge = band.share + (cost.unit is Unit.RATIO)
    if cost.status is Verdict.PASS and not holds(cost.value, "at most", edge):
        note = f"A rise of more than {show(band.share, Unit.SHARE)} needs a review."
        return replace(cost, status=Verdict.WARN, note=note)
    return cost
