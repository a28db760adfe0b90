"""The chart on which a person chooses the windows."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from decimal import Decimal

from costlab.core.diagnosis.periods import Period, Window
from costlab.core.document import Column, Columns
from costlab.core.units import Unit, show
from costlab.core.unknown import Figure, Unknown, exact, ratio

LONGEST_CALENDAR = 800
"""Past this many days, those with no calls are not drawn."""
MEANINGS = {"baseline": "baseline", "current": "current", "partial": "only partly known"}


def daily_costs(days: Sequence[Period]) -> tuple[str, list[Figure]]:
    """For a conversation, or for a call if the log does not say which calls belong together."""
    if any(isinstance(day.conversations, Unknown) for day in days):
        return "call", [ratio(day.charge, day.calls) for day in days]
    return "conversation", [day.cost_per_conversation for day in days]


def daily_chart(
    days: Sequence[Period],
    windows: Mapping[str, Window] | None = None,
    alert: Decimal | None = None,
) -> Columns:
    unit, costs = daily_costs(days)
    by_day = {day.window.first: cost for day, cost in zip(days, costs, strict=True)}
    whole = Window(min(by_day), max(by_day))
    calendar = list(by_day)
    if whole.length <= LONGEST_CALENDAR:
        calendar = [whole.first + timedelta(days=n) for n in range(whole.length)]
    columns = []
    for day in calendar:
        cost = by_day.get(day)
        size = cost.at_least if isinstance(cost, Unknown) else exact(cost) or 0
        inside = (name for name, window in (windows or {}).items() if day in window)
        style = next(inside, "partial" if isinstance(cost, Unknown) else "")
        columns.append(
            Column(
                str(day),
                show(cost, Unit.MONEY) if day in by_day else "no calls",
                float(size),
                style,
            )
        )
    line = float(alert) if alert and unit == "conversation" else None
    used = {column.style for column in columns}
    legend = [(style, meaning) for style, meaning in MEANINGS.items() if style in used]
    legend += [("line", f"alert at {show(alert, Unit.MONEY)}")] * bool(line)
    top = max(line or 0, *(column.value for column in columns))
    known = "Known cost" if any(isinstance(cost, Unknown) for cost in costs) else "Cost"
    ends = str(whole.first), str(whole.last)
    return Columns(f"{known} per {unit}", columns, show(top, Unit.MONEY), ends, line, legend)
