"""Whether a cache pays, and which lifetime to choose."""

from collections.abc import Iterator

from django import forms

from costlab.core.diagnosis.calculators import Window
from costlab.core.document import Bars, Column, Columns, Note, Part, Table
from costlab.core.units import Unit, show
from game.workbench.calculators.fields import Values, money, number, whole

CALLS_DRAWN = 30


def fields() -> dict[str, dict[str, forms.Field]]:
    return {
        "Your traffic": {
            "calls": whole("Calls that share a prefix", 5, 1, 1000),
            "gap": number("Minutes between them", 12, 0.01, 10_000),
            "prefix": whole("Tokens in the prefix", 4000, 1, 10**7),
            "minimum": whole("The model's minimum", 1024, 0, 10**6),
        },
        "Your prices": {
            "price": number("Dollars per million input tokens", 3, 0, 10_000),
            "read": number("A read, as a multiple", 0.1, 0, 0.99),
            "write": number("A five-minute write", 1.25, 1, 100),
            "hour": number("A one-hour write", 2, 1, 100),
        },
    }


def work_out(v: Values) -> Iterator[Part]:
    windows = {
        "Five minutes": Window("5m", v["write"], v["read"]),
        "One hour": Window("1h", v["hour"], v["read"]),
    }
    long_enough = v["prefix"] >= v["minimum"]
    paid = {
        n: w.each_call(v["calls"], v["gap"], long_enough=long_enough) for n, w in windows.items()
    }
    totals = {"No cache": float(v["calls"])} | {name: sum(units) for name, units in paid.items()}
    best, unit = min(totals, key=totals.__getitem__), v["prefix"] * v["price"] / 1e6
    saving = show(1 - totals[best] / v["calls"], Unit.SHARE)
    yield (
        "No cache is cheapest" if best == "No cache" else f"{best} is cheapest, and saves {saving}"
    )
    if not long_enough:
        yield Note(
            "The prefix is under the minimum, so nothing is cached, and no error says so.",
            is_warning=True,
        )
    yield Bars.of_amounts(
        [
            (name, f"{show(n, Unit.UNITS)}, {money(n * unit)}", n, "" if name == best else "plain")
            for name, n in totals.items()
        ]
    )
    tallest = max(1, v["write"], v["hour"])
    for name, units in paid.items():
        columns = [
            Column(f"Call {n}", show(each, Unit.UNITS), each, "baseline" if each < 1 else "current")
            for n, each in enumerate(units[:CALLS_DRAWN], 1)
        ]
        ends, legend = (
            ("Call 1", f"Call {len(columns)}"),
            [("current", "missed"), ("baseline", "read"), ("line", "no cache")],
        )
        yield Columns(
            f"{name}, call by call", columns, show(tallest, Unit.UNITS), ends, 1, legend, tallest
        )
    rows = [
        [name, f"Use {w.break_even_uses}", show(w.break_even_hits, Unit.SHARE)]
        for name, w in windows.items()
    ]
    yield Table(["Lifetime", "Pays from", "Hit rate to break even"], rows)
    yield Note("A unit is the prefix sent once with no cache. Each read starts the lifetime again.")
