"""Figures and pictures for templates."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from django import template
from django.utils.html import format_html

from costlab.core import pricing
from costlab.core.receipt import Receipt, Tally, section_tokens
from costlab.core.source import Block
from costlab.core.trace import ModelCall, Trace
from costlab.core.units import Unit, show, show_bounds
from costlab.core.unknown import Figure, Unknown, exact, known_part, ratio
from shopbot import pictures

register = template.Library()


@register.filter
def figure(value: Figure, unit: str) -> str:
    if not isinstance(value, Unknown):
        return show(value, Unit(unit))
    bounds = show_bounds(value, Unit(unit))
    return format_html('<span class="hole">unknown</span> <span class="bounds">{}</span>', bounds)


@register.filter
def usd(value: Figure) -> str:
    """Short enough for a drawing: an unknown charge loses its lower bound."""
    return "unknown" if isinstance(value, Unknown) else show(value, Unit.USD)


@register.filter
def is_number(value: Figure) -> bool:
    return exact(value) is not None


@register.filter
def percent_of(value: Figure, scale: Figure) -> str:
    """The width of a bar."""
    return f"{float(100 * (exact(ratio(value, scale)) or 0)):.1f}"


@register.filter
def receipt(trace: Trace) -> Receipt:
    return Receipt(trace)


@register.filter
def tally(call: ModelCall) -> Tally:
    return Tally([call])


@register.inclusion_tag("shopbot/charge_bar.html")
def charge_bar(charge: pricing.Charge, scale: Decimal | None = None) -> dict[str, Any]:
    drawn = pictures.bands(charge, scale or known_part(pricing.total(charge)), 100)
    return {"bands": drawn}


@register.inclusion_tag("shopbot/prompt.html")
def prompt_layout(blocks: Sequence[Block], cached_blocks: int) -> dict[str, Any]:
    """A prompt's sections above and below the cache boundary, with their sizes."""
    above, below = section_tokens(blocks[:cached_blocks]), section_tokens(blocks[cached_blocks:])
    return {"above": above, "below": below, "largest": max([*above.values(), *below.values()])}
