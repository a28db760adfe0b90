"""The policy playground: what limits and the number of cases do to a verdict."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from django import forms

from costlab.core.document import Bars, Code, Intervals, Note, Part
from costlab.core.gate.check_words import drawn, reason
from costlab.core.gate.comparison import MEANING
from costlab.core.gate.decision import Verdict, holds
from costlab.core.gate.playground import Truth, cost_check, evaluate
from costlab.core.gate.production import ProductionPolicy
from costlab.core.unknown import exact
from game.workbench.calculators.fields import Values, number, whole

SIZES = (30, 100, 300, 1000)
REPEATS = 20


def fields() -> dict[str, dict[str, forms.Field]]:
    return {
        "The truth, which no gate can see": {
            "rise": number("Rise in cost, %", 3, -90, 300),
            "noise": number("Noise from run to run, %", 15, 0, 300),
            "resolved": number("Resolved before, %", 99, 10, 100),
            "drop": number("Drop in resolved, points", 0, 0, 100),
        },
        "The test": {
            "cases": whole("Test chats, or cases", 300, 10, 2000),
            "roll": whole("Luck: try another number", 2, 1, 10**6),
        },
        "The policy, as production has it": {
            "limit": number("Largest rise allowed, %", 10, 0, 1000),
            "review": number("Review a rise over, %", 8, 0, 1000),
            "floor": number("Must resolve, %", 90, 2, 100),
            "most_drop": number("Largest drop allowed, points", 2, 0, 100),
            "fewest": whole("Fewest test chats", 300, 1, 10**6),
        },
    }


def work_out(v: Values) -> Iterator[Part]:
    limit, review, floor, drop = (
        Decimal(f"{v[name]:g}") for name in ("limit", "review", "floor", "most_drop")
    )
    settings = {
        "minimum_cases": v["fewest"],
        "cost_per_resolved": {"percent_more": limit},
        "cost_review_above": {"percent_more": review},
        "resolution_floor_percent": floor,
        "resolution_drop": {"points_less": drop},
    }
    policy = ProductionPolicy.model_validate(
        settings | {"version": "mine-1", "seed": 1, "resamples": 999}
    )
    truth = Truth(*(v[name] / 100 for name in ("rise", "noise", "resolved", "drop")))
    cases, roll = v["cases"], v["roll"]
    decision = evaluate(policy, truth, cases, roll)
    yield f"{decision.verdict}: {MEANING[decision.verdict]}"
    if decision.deciding:
        yield Note(reason(decision.deciding), is_warning=True)
    yield Intervals([drawn(check) for check in decision.checks if check.interval])

    yield "Now only the check on cost, for the same candidate on fewer cases and on more:"
    ladder = [
        replace(cost_check(policy, truth, n, roll), title=f"{n:,} cases")
        for n in sorted({*SIZES, cases})
    ]
    ends = [
        float(n)
        for check in ladder
        for end in check.interval or ()
        if (n := exact(end)) is not None
    ]
    yield Intervals([drawn(check, ends) for check in ladder], explains_itself=False)

    repeats = [cost_check(policy, truth, cases, roll + n) for n in range(REPEATS)]
    counts = Counter(check.status for check in repeats)
    yield f"That check again, on {REPEATS} separate tests of {cases:,} cases each:"
    yield Bars.of_amounts(
        [
            (s, str(counts[s]), counts[s], "up" * (s is Verdict.BLOCK))
            for s in reversed(Verdict)
            if s is not Verdict.INVALID
        ]
    )
    bare = sum(bool(holds(check.value, "at most", check.limit)) for check in repeats)
    side = "inside" if v["rise"] <= v["limit"] else "over"
    yield (
        f"The truth is {side} the limit. A gate that looked only at the dot would pass {bare} "
        f"of the {REPEATS}."
    )
    yield Note(
        "These evaluations are made up. To judge your own results by this policy, save "
        "it as mine.toml:"
    )
    yield Code(
        f'version = "mine-1"\nseed = 1\nminimum_cases = {v["fewest"]}\n'
        f"cost_per_resolved = {{ percent_more = {limit} }}\n"
        f"cost_review_above = {{ percent_more = {review} }}\n"
        f"resolution_floor_percent = {floor}\nresolution_drop = {{ points_less = {drop} }}"
    )
    yield Code("costlab gate compare old.csv new.csv --policy mine.toml")
    yield Note("Or have it measure your releases itself, in your own CI:")
    yield Code("costlab gate init my-gate")
