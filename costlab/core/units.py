"""How figures are written, for people and for JSON."""

from decimal import ROUND_HALF_UP, Context, Decimal
from enum import StrEnum

from costlab.core.unknown import Figure, Unknown, as_decimal

ROOMY = Context(prec=5000)
BULK_CHATS = 100_000
"""A charge for one chat is too small to feel, so it is also shown for this many."""


class Unit(StrEnum):
    USD = "usd"
    USD_BULK = "usd_per_100k_chats"
    USD_RATE = "usd_per_million_tokens"
    USD_CAP = "usd_cap"
    SHARE = "share"
    HIT_RATE = "hit_rate"
    """A share of the calls that could use the cache, of which there may be none."""
    INCREASE = "relative_increase"
    RATIO = "ratio"
    """To a baseline. People read it as the increase."""
    POINTS = "percentage_points"
    """Of a drop, so a negative figure is a rise."""
    TOKENS = "tokens"
    COUNT = "count"
    WHOLE = "whole"
    DECIMAL = "decimal"
    FACTOR = "factor"
    MONEY = "money"
    """To the cent, unless it is smaller than a dollar."""
    SECONDS = "seconds"
    DOLLARS = "whole_usd"
    TIMES = "multiple"
    UNITS = "units"
    FAULTS = "faults"


def show(figure: Figure | float, unit: Unit) -> str:
    if figure is None:
        return "no cache" if unit is Unit.HIT_RATE else "undefined"
    if isinstance(figure, Unknown):
        return f"unknown ({bounds})" if (bounds := show_bounds(figure, unit)) else "unknown"
    value = as_decimal(figure)
    sign, size = "\N{MINUS SIGN}" if value < 0 else "", abs(value)
    match unit:
        case Unit.USD:
            return f"{sign}${_rounded(size, _places(size, 6))}"
        case Unit.USD_BULK:
            return f"{sign}${_rounded(size * BULK_CHATS, 0)}"
        case Unit.USD_RATE | Unit.USD_CAP:
            return f"${_rounded(size, 3).removesuffix('0')}"
        case Unit.SHARE | Unit.HIT_RATE:
            return f"{sign}{_short(size * 100)}%"
        case Unit.INCREASE:
            return f"{sign or ('+' if size else '')}{_short(size * 100)}%"
        case Unit.RATIO:
            return show(value - 1, Unit.INCREASE)
        case Unit.POINTS:
            return f"{'up ' if sign else ''}{_short(size)} points"
        case Unit.TOKENS:
            return f"{sign}{_rounded(size, 0)} token{'' if size == 1 else 's'}"
        case Unit.COUNT:
            return f"{sign}{_short(size)}"
        case Unit.WHOLE:
            return f"{sign}{_rounded(size, 0)}"
        case Unit.DECIMAL:
            return f"{sign}{_rounded(size, 2)}"
        case Unit.FACTOR:
            return f"{_rounded(size, _places(size, 2))}\N{MULTIPLICATION SIGN}"
        case Unit.MONEY:
            places = 2 if size >= 1 or not size else min(2 - size.adjusted(), 9)
            return f"{sign}${_rounded(size, places)}"
        case Unit.SECONDS:
            return f"{sign}{_short(size)} s"
        case Unit.DOLLARS:
            return f"{sign}${_rounded(size, 0)}"
        case Unit.TIMES:
            return f"{sign}{_short(size)} times"
        case Unit.UNITS:
            return f"{sign}{_rounded(size, 2)} units"
        case Unit.FAULTS:
            return f"{_rounded(size, 0)} fault{'' if size == 1 else 's'}"


def show_bounds(figure: Unknown, unit: Unit) -> str:
    if figure.at_most is not None and figure.at_most > figure.at_least:
        return f"{show(figure.at_least, unit)} to {show(figure.at_most, unit)}"
    return f"at least {show(figure.at_least, unit)}" if figure.at_least else ""


def for_json(figure: Figure, unit: Unit) -> str | int | float | None:
    """Money is a decimal string, other figures are numbers, and unknown or undefined is null."""
    if figure is None or isinstance(figure, Unknown):
        return None
    if unit in (Unit.USD, Unit.MONEY):
        return f"{round(as_decimal(figure), 12).normalize():f}"
    return int(figure) if figure == int(figure) else float(figure)


def _rounded(value: Decimal, places: int) -> str:
    return f"{value.quantize(Decimal(10) ** -places, ROUND_HALF_UP, ROOMY):,f}"


def _short(value: Decimal) -> str:
    return _rounded(value, _places(value, 1)).removesuffix(".0")


def _places(value: Decimal, usual: int) -> int:
    """More than the usual decimal places, if a small value would otherwise read as zero."""
    return max(usual, -value.adjusted()) if value else usual
