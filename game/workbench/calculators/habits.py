"""Four habits that multiply, and the order in which to fix them."""

from collections.abc import Iterator
from math import prod

from django import forms

from costlab.core.diagnosis import report, rule_of_thumb
from costlab.core.diagnosis.artefacts import MONTH_DAYS
from costlab.core.diagnosis.diagnosis import STRUCTURAL_GAP
from costlab.core.diagnosis.fix_order import Fix, best_order, schedule
from costlab.core.diagnosis.report import times
from costlab.core.diagnosis.rule_of_thumb import Habits, blended_price
from costlab.core.document import Bars, Note, Part, Table
from game.workbench.calculators.fields import Values, money, number, whole

FIXES = {
    "tokens": "Trim the prompt",
    "tier": "Restore routing",
    "cache": "Mend the cache",
    "retries": "Cap the retries",
}


def fields() -> dict[str, dict[str, forms.Field]]:
    def pair(
        name: str, label: str, usual: tuple[float, float], least: float, most: float
    ) -> dict[str, forms.Field]:
        return {
            f"{name}_{when}": number(f"{label}, {when}", value, least, most)
            for when, value in zip(("before", "now"), usual, strict=True)
        }

    days = {
        f"{name}_days": number(FIXES[name], n, 0.1, 365)
        for name, n in zip(FIXES, (0.5, 0.5, 1, 2), strict=True)
    }
    return {
        "The four signatures": pair("tokens", "Tokens per call", (2100, 3360), 1, 10**7)
        | pair("tier", "% on the dear model", (50, 100), 0, 100)
        | pair("cache", "% cache hits", (71, 9), 0, 100)
        | pair("retries", "Retries per chat", (0.2, 0.7), 0, 100),
        "Days that each fix takes": days
        | {
            "first": forms.ChoiceField(
                label="Compare with starting on", choices=FIXES.items(), initial="retries"
            )
        },
        "Prices and volume": {
            "gap": number("The dear model, as a multiple", 3, 1, 1000),
            "cacheable": number("% of spend that can be cached", 40, 0, 100),
            "write": number("A missed prefix, as a multiple", 1, 1, 10),
            "ratified": number("Agreed dollars per chat", 0.6, 0, 10**6),
            "chats": whole("Chats a day", 240, 0, 10**9),
            "alert": number("Alert, as a multiple", 3, 1, 100),
            "invoice": number("The invoice, as a multiple", None, 0, 10**6),
        },
    }


def work_out(v: Values) -> Iterator[Part]:
    before, now = (
        Habits(
            v[f"tokens_{w}"],
            blended_price(v[f"tier_{w}"] / 100, v["gap"]),
            v[f"cache_{w}"] / 100,
            v[f"retries_{w}"],
        )
        for w in ("before", "now")
    )
    factors = rule_of_thumb.four_factors(before, now, v["cacheable"] / 100, write=v["write"])
    product, month = prod(factors.values()), v["ratified"] * v["chats"] * MONTH_DAYS
    yield f"The bill is {times(product)}"
    yield Bars.of_factors([(rule_of_thumb.LABELS[n], times(f), f) for n, f in factors.items()])
    yield Table(
        ["", "Per chat", f"For {MONTH_DAYS} days"],
        [
            [name, money(v["ratified"] * n), money(month * n)]
            for name, n in (("Agreed", 1), ("Now", product))
        ],
    )
    if v["invoice"] is not None:
        left = v["invoice"] / product
        verdict = (
            "Something structural changed."
            if abs(left - 1) > STRUCTURAL_GAP
            else "The four explain it."
        )
        yield Note(f"The invoice is {times(left)} this product. {verdict}", is_warning=True)
    fixes = best_order([Fix(n, FIXES[n], f, v[f"{n}_days"]) for n, f in factors.items() if f > 1])
    if fixes:
        best = schedule(fixes, product)
        other = schedule(sorted(fixes, key=lambda fix: fix.id != v["first"]), product)
        yield from (
            report.schedule_table(best),
            report.falling_bill("In that order", best, v["alert"]),
        )
        yield report.falling_bill(f"If “{FIXES[v['first']]}” comes first", other, v["alert"])
        yield from (report.compared(best, other), report.priority_table(best))
    yield Note(
        "This is a rule of thumb. Real workloads with these signatures can differ by half or more."
    )
