"""The geometry of receipts drawn to scale. Templates turn it into SVG."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import pairwise
from math import inf

from costlab.core import pricing
from costlab.core.unknown import (
    Figure,
    Money,
    Unknown,
    difference,
    exact,
    increase,
    known_part,
    ratio,
)
from costlab.core.usage import Category

LONGEST = 340
LABEL_HEIGHT = 40
CHALK_CLEARANCE = 23
HOLE_SHARE = Decimal("0.12")
"""An unknown charge has no size, so its hole is drawn at this share of the scale."""
PAPER_WIDTH = 148
TOOTH = PAPER_WIDTH / 20
TEAR_GAP = 14


@dataclass(frozen=True)
class Band:
    category: Category | pricing.Extra
    charge: Money
    start: float
    size: float
    label_at: float = 0
    """With 0, the paper has no room for a label."""

    @property
    def pattern(self) -> str:
        return "unknown" if isinstance(self.charge, Unknown) else self.category

    @property
    def middle(self) -> float:
        return round(self.start + self.size / 2, 2)


def bands(charge: pricing.Charge, scale: Decimal, length: float) -> list[Band]:
    """One band for each category with a charge, where `scale` dollars fill `length`."""
    shares = {
        category: max(_share(known_part(money), scale), HOLE_SHARE * isinstance(money, Unknown))
        for category, money in charge.items()
    }
    length /= max(float(sum(shares.values())), 1)
    drawn, start = [], 0.0
    for category, money in charge.items():
        if size := float(shares[category]) * length:
            drawn.append(Band(category, money, round(start, 2), round(size, 2)))
            start += size
    return drawn


@dataclass(frozen=True)
class Strip:
    """A piece of receipt paper."""

    top: float
    length: float
    charge: Figure
    bands: Sequence[Band] = ()

    @property
    def bottom(self) -> float:
        return round(self.top + self.length, 2)

    @property
    def has_heading(self) -> bool:
        return min((band.label_at for band in self.bands if band.label_at), default=0) > 62

    @property
    def middle(self) -> float:
        return round(self.top + self.length / 2, 2)

    @property
    def outline(self) -> str:
        """An SVG path with a torn lower edge, and a torn upper one if it is a loose piece."""
        pairs = round(PAPER_WIDTH / TOOTH / 2)
        upper = f"l{TOOTH} 4 {TOOTH} -4" * pairs if self.top else f"h{PAPER_WIDTH}"
        return f"M0 {self.top}{upper}v{self.length}{f'l-{TOOTH} 4 -{TOOTH} -4' * pairs}z"


@dataclass(frozen=True)
class Body:
    """A receipt beside the healthy one, with the pieces that fixes have torn off it."""

    healthy: Strip
    subject: Strip
    torn: list[Strip]
    per: str = "chats"

    @property
    def extra(self) -> Figure:
        return difference(self.subject.charge, self.healthy.charge)

    @property
    def rise(self) -> Figure:
        return increase(self.subject.charge, self.healthy.charge)

    @property
    def times(self) -> Figure:
        return ratio(self.subject.charge, self.healthy.charge)

    @property
    def is_huge(self) -> bool:
        """A percentage would then be too long to draw, and too large to picture."""
        return (exact(self.times) or 0) >= 4

    @property
    def excess(self) -> Strip | None:
        """The part of the receipt that lies outside the chalk."""
        length = round(self.subject.length - self.healthy.length, 2)
        return Strip(self.healthy.bottom, length, self.extra) if length > 0 else None

    @property
    def height(self) -> float:
        strips = (self.healthy, self.subject, *self.torn)
        tag = self.healthy.bottom + (84 if self.excess else 0)
        labels = (band.label_at + LABEL_HEIGHT / 2 for strip in strips for band in strip.bands)
        return round(max(tag, *(strip.bottom for strip in strips), *labels) + 22)


def body(healthy: pricing.Charge, stages: Sequence[pricing.Charge]) -> Body:
    """`stages` is the shipped receipt, then what is left of it after each fix in turn."""
    totals = [pricing.total(charge) for charge in stages]
    scale = max(known_part(money) for money in (pricing.total(healthy), *totals))
    before_crime = _receipt(healthy, scale)
    subject = _receipt(stages[-1], scale, chalk=before_crime.length)
    torn, top = [], subject.bottom
    for before, after in reversed(list(pairwise(totals))):
        if not isinstance(before, Unknown) and not isinstance(after, Unknown) and before > after:
            length = round(float(_share(before - after, scale)) * LONGEST, 2)
            torn.append(Strip(round(top + TEAR_GAP, 2), length, after - before))
            top = torn[-1].bottom
    return Body(before_crime, subject, torn)


def _receipt(charge: pricing.Charge, scale: Decimal, chalk: float = inf) -> Strip:
    drawn = bands(charge, scale, LONGEST)
    length = round(sum(band.size for band in drawn), 2)
    # Each label sits by its band, unless it would cross the next one, the chalk or the edge.
    # A short receipt names only its largest bands.
    largest = sorted(drawn, key=lambda band: -band.size)[: int(length // LABEL_HEIGHT)]
    labelled: dict[str, Band] = {}
    at = length + LABEL_HEIGHT / 2 - 3
    for position, band in reversed(list(enumerate(band for band in drawn if band in largest))):
        at = min(band.middle, at - LABEL_HEIGHT)
        if abs(at - chalk) < CHALK_CLEARANCE:
            at = chalk - CHALK_CLEARANCE
        at = max(at, (position + 0.6) * LABEL_HEIGHT)
        labelled[band.category] = replace(band, label_at=round(at, 2))
    return Strip(0, length, pricing.total(charge), [labelled.get(b.category, b) for b in drawn])


def _share(money: Decimal, scale: Decimal) -> Decimal:
    return money / scale if scale else Decimal(0)
