"""A check in words, and drawn against its limit."""

from collections.abc import Sequence
from decimal import Decimal

from costlab.core.document import Interval
from costlab.core.gate.decision import Check, Verdict
from costlab.core.units import Unit, show
from costlab.core.unknown import Unknown, exact


def reason(check: Check) -> str:
    if check.status is Verdict.INVALID or check.unit is Unit.FAULTS:
        return check.note
    told = f"{check.title}: {check.shown_with_interval}. The limit is {check.shown_limit}."
    return f"{told} {check.note or _explanation(check)}".strip()


def _explanation(check: Check) -> str:
    if check.status is not Verdict.INCONCLUSIVE:
        return "It is just past it." * (check.shown_value == show(check.limit, check.unit))
    if isinstance(check.value, Unknown):
        return f"It is unknown because {check.value.reason}."
    if check.value is None:
        return "A release resolves nothing, or the baseline costs nothing."
    if not check.interval:
        more = check.more_cases
        return f"It needs {more:,} more cases." if more else "There are too few cases to tell."
    if check.more_cases:
        return (
            f"About {Decimal(f'{check.more_cases:.2g}'):,f} more cases like these would settle it."
        )
    if None in check.interval:
        return "There are too few cases, or too few resolved, to bound it."
    return "A hundred times as many cases might not settle it."


def drawn(check: Check, scale: Sequence[float] = ()) -> Interval:
    """`scale` has values that must fit too, so that several can be drawn alike."""
    told = Interval(check.title, check.status, check.shown_with_interval, check.shown_limit)
    value, limit = exact(check.value), exact(check.limit)
    if value is None or limit is None or not check.interval:
        return told
    lower, upper = (None if (n := exact(end)) is None else float(n) for end in check.interval)
    return told.drawn(
        lower or 0, float(value), upper, float(limit), check.bound == "at most", scale
    )
