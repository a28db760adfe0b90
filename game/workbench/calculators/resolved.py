"""Two versions, by what a resolved conversation costs."""

from collections.abc import Iterator

from django import forms

from costlab.core.diagnosis.calculators import Version
from costlab.core.document import Bars, Note, Part, Table
from costlab.core.units import Unit, show
from game.workbench.calculators.fields import Values, money, number, whole


def fields() -> dict[str, dict[str, forms.Field]]:
    def version(name: str, cost: float, rate: float) -> dict[str, forms.Field]:
        return {
            f"{name}_cost": number("Dollars per conversation", cost, 0, 10**6),
            f"{name}_resolved": number("% resolved", rate, 0, 100),
        }

    return {
        "Version A": version("a", 0.01, 90),
        "Version B": version("b", 0.008, 60),
        "A month": {
            "volume": whole("Conversations", 100_000, 0, 10**10),
            "target": whole("Resolutions needed", 90_000, 0, 10**10),
            "follow_up": number("Dollars to follow up an unresolved one", None, 0, 10**6),
        },
    }


def work_out(v: Values) -> Iterator[Part]:
    versions = {n.upper(): Version(v[f"{n}_cost"], v[f"{n}_resolved"] / 100) for n in "ab"}
    a, b = (version.per_resolved for version in versions.values())
    if a is None or b is None:
        yield "With nothing resolved, there is no cost per resolved one"
    elif a == b or not a:
        yield "B costs the same per resolved one" if a == b else "A is free, and B is not"
    else:
        yield (
            f"B costs {show(abs(b / a - 1), Unit.SHARE)} {'more' if b > a else 'less'} per "
            "resolved one"
        )
    yield Bars.of_amounts(
        [
            (f"{name}, per {what}", money(cost), cost or 0, style)
            for name, each in versions.items()
            for what, cost, style in (
                ("conversation", each.cost, "plain"),
                ("resolved one", each.per_resolved, "up"),
            )
        ]
    )
    months = [each.month(v["volume"], v["follow_up"] or 0) for each in versions.values()]
    given = v["follow_up"] is not None
    yield Table(
        ["A month", *versions],
        [
            [
                "Resolved",
                *(show(v["volume"] * each.resolution, Unit.WHOLE) for each in versions.values()),
            ],
            ["The model", *(money(model) for model, _ in months)],
            ["Follow-up", *(money(people) if given else "not given" for _, people in months)],
            *[["In all", *(money(sum(month)) for month in months)]] * given,
            [
                f"The model, to resolve {v['target']:,}",
                *(money(e.to_resolve(v["target"])) for e in versions.values()),
            ],
        ],
    )
    yield Note("An unresolved conversation is still paid for, so the resolved ones carry its cost.")
