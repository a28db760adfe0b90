"""A quantity that nobody measured. It survives every sum, and is never read as zero."""

from decimal import Decimal
from fractions import Fraction
from typing import NoReturn

from costlab.core.schema import Frozen


class Unknown(Frozen):
    reason: str
    at_least: Decimal = Decimal(0)
    """The part that is known. Counts and charges are never negative, so it is a lower bound."""
    at_most: Decimal | None = None
    """The most that it can add to a sum, where anything limits that."""

    def __add__(self, other: int | Decimal | Unknown) -> Unknown:
        mine, theirs = self.at_most, upper_bound(other)
        return Unknown(
            reason=self.reason,
            at_least=self.at_least + known_part(other),
            at_most=None if mine is None or theirs is None else mine + theirs,
        )

    __radd__ = __add__

    def __mul__(self, factor: int | Decimal) -> Unknown:
        at_most = None if self.at_most is None else self.at_most * factor
        return Unknown(reason=self.reason, at_least=self.at_least * factor, at_most=at_most)

    __rmul__ = __mul__

    def __bool__(self) -> NoReturn:
        raise TypeError("An unknown value is neither zero nor non-zero.")


type Count = int | Unknown
type Money = Decimal | Unknown
type Figure = int | Decimal | Fraction | Unknown | None
"""Any measurement. `None` is undefined, as the cost per resolved chat is when none is resolved."""


def known_part(value: int | Decimal | Unknown) -> Decimal:
    return value.at_least if isinstance(value, Unknown) else Decimal(value)


def upper_bound(value: int | Decimal | Unknown) -> Decimal | None:
    return value.at_most if isinstance(value, Unknown) else Decimal(value)


def pinned_down(value: Money) -> Money:
    """A sum of unknowns is known, if its bounds meet."""
    return known_part(value) if known_part(value) == upper_bound(value) else value


def exact(figure: Figure) -> Fraction | None:
    """The figure as a number that compares exactly, if it is one."""
    return None if figure is None or isinstance(figure, Unknown) else Fraction(figure)


def ratio(top: Figure, bottom: Figure) -> Fraction | Unknown | None:
    if top is None or bottom is None or bottom == 0:
        return None
    if isinstance(bottom, Unknown):
        return Unknown(reason=bottom.reason)
    if isinstance(top, Unknown):
        return top * as_decimal(1 / Fraction(bottom))
    return Fraction(top) / Fraction(bottom)


def difference(after: Figure, before: Figure) -> Fraction | Unknown | None:
    if after is None or before is None:
        return None
    if isinstance(after, Unknown):
        return Unknown(reason=after.reason)
    if isinstance(before, Unknown):
        return Unknown(reason=before.reason)
    return Fraction(after) - Fraction(before)


def increase(after: Figure, before: Figure) -> Fraction | Unknown | None:
    """Relative growth: 0.1 is ten per cent more."""
    return ratio(difference(after, before), before)


def as_decimal(value: float | Decimal | Fraction) -> Decimal:
    numerator, denominator = value.as_integer_ratio()
    return Decimal(numerator) / denominator
