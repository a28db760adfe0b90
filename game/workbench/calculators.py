"""The calculators. Each lives in its link, so nothing is stored."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import prod
from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import urlencode
from django.views.decorators.http import require_safe

from costlab.core.diagnosis import report, rule_of_thumb
from costlab.core.diagnosis.calculators import Version, Window
from costlab.core.diagnosis.diagnosis import STRUCTURAL_GAP
from costlab.core.diagnosis.fix_order import Fix, best_order, schedule
from costlab.core.diagnosis.report import times
from costlab.core.diagnosis.rule_of_thumb import Habits, blended_price
from costlab.core.document import Bars, Column, Columns, Note, Part, Table
from costlab.core.units import Unit, show
from game.workbench import playground
from game.workbench.fields import number, whole
from shopbot.errors import is_htmx

Values = dict[str, Any]
MONTH_DAYS = 30
CALLS_DRAWN = 30


def _money(amount: float | None) -> str:
    return show(amount, Unit.MONEY)


def _cache_fields() -> dict[str, dict[str, forms.Field]]:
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


def _cache(v: Values) -> Iterator[Part]:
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
            (name, f"{show(n, Unit.UNITS)}, {_money(n * unit)}", n, "" if name == best else "plain")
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


FIXES = {
    "tokens": "Trim the prompt",
    "tier": "Restore routing",
    "cache": "Mend the cache",
    "retries": "Cap the retries",
}


def _bill_fields() -> dict[str, dict[str, forms.Field]]:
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


def _bill(v: Values) -> Iterator[Part]:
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
            [name, _money(v["ratified"] * n), _money(month * n)]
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


def _resolved_fields() -> dict[str, dict[str, forms.Field]]:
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


def _resolved(v: Values) -> Iterator[Part]:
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
            (f"{name}, per {what}", _money(cost), cost or 0, style)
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
            ["The model", *(_money(model) for model, _ in months)],
            ["Follow-up", *(_money(people) if given else "not given" for _, people in months)],
            *[["In all", *(_money(sum(month)) for month in months)]] * given,
            [
                f"The model, to resolve {v['target']:,}",
                *(_money(e.to_resolve(v["target"])) for e in versions.values()),
            ],
        ],
    )
    yield Note("An unresolved conversation is still paid for, so the resolved ones carry its cost.")


@dataclass(frozen=True)
class Calculator:
    title: str
    about: str
    fields: Callable[[], dict[str, dict[str, forms.Field]]]
    work_out: Callable[[Values], Iterator[Part]]
    """Yields a headline first."""


CALCULATORS = {
    "cache": Calculator(
        "Does the cache pay?",
        "A [[cache write]] costs extra, and pays only if it is read in time.",
        _cache_fields,
        _cache,
    ),
    "bill": Calculator(
        "Four habits, one bill",
        "Small changes multiply. See by how much, and which to fix first.",
        _bill_fields,
        _bill,
    ),
    "resolved": Calculator(
        "Cheaper, or just worse?",
        "Compare two versions by what a [[resolved]] conversation costs.",
        _resolved_fields,
        _resolved,
    ),
    "gate": Calculator(
        "Would it pass the gate?",
        "Invent a candidate, and see what [[noise]], the limits and the number of cases "
        "do to its verdict.",
        playground.fields,
        playground.work_out,
    ),
}


@require_safe
def calculator(request: HttpRequest, name: str) -> HttpResponse:
    if name not in CALCULATORS:
        raise Http404
    chosen = CALCULATORS[name]
    groups = chosen.fields()
    fields = {key: field for group in groups.values() for key, field in group.items()}
    usual = {
        key: "" if field.initial is None else str(field.initial) for key, field in fields.items()
    }
    given = {key: request.GET.get(key, value) for key, value in usual.items()}
    form = forms.Form(given)
    form.fields.update(fields)
    path = request.path + f"?{urlencode({k: v for k, v in given.items() if v != usual[k]})}".rstrip(
        "?"
    )
    context: dict[str, Any] = {
        "calculator": chosen,
        "calculators": CALCULATORS,
        "form": form,
        "groups": {title: [form[key] for key in group] for title, group in groups.items()},
        "link": request.build_absolute_uri(path),
    }
    if form.is_valid():
        context["headline"], *context["parts"] = chosen.work_out(form.cleaned_data)
    response = render(request, f"workbench/calculator.html{'#result' * is_htmx(request)}", context)
    response["HX-Replace-Url"] = path
    return response
