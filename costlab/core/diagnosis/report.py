"""A diagnosis in words, tables and charts."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from math import prod

from costlab.core.diagnosis import rule_of_thumb
from costlab.core.diagnosis.cautions import cautions
from costlab.core.diagnosis.daily import daily_chart
from costlab.core.diagnosis.decomposition import LABELS, VOLUME
from costlab.core.diagnosis.diagnosis import BLOCKS, STRUCTURAL_GAP, Diagnosis, Signature
from costlab.core.diagnosis.fix_order import Schedule
from costlab.core.diagnosis.guards import Guard
from costlab.core.document import Bars, Code, Column, Columns, Note, Part, Section, Table
from costlab.core.units import Unit, show
from costlab.core.unknown import Figure, Unknown, difference

MOST_MODELS_SHOWN = 12
MOST_GAPS_SHOWN = 6
STEPS_DRAWN = 40
ADVICE = {
    "attempts_per_conversation": "stop retrying failures that cannot succeed",
    "calls_per_attempt": "find the extra step in the loop, and cap it in code",
    "calls_per_conversation": "look for retries and loops, and cap them in code",
    "model_share": "send each kind of request to the cheapest model that passes its tests",
    "input_per_call": "count the prompt's tokens by section, and send only what an answer needs",
    "output_per_call": "look for longer answers or more thinking, and cap the output",
    "cache_mix": "keep the prefix identical, and keep one model for a whole task",
    "prices": "compare the price list, the service tier and the size of prompt",
}


def times(factor: Figure | float) -> str:
    return "\N{EN DASH}" if factor is None else show(factor, Unit.FACTOR)


def headline(d: Diagnosis) -> str:
    if not (d.factors and d.known_ratio):
        return "Too little of this log has a known cost to compare"
    what = "The bill" if d.is_whole else "The known part of the bill"
    daily = "" if d.length_ratio == 1 else "Day for day, "
    return f"{daily}{what} is {times(d.known_ratio / d.length_ratio)} the baseline".capitalize()


def sections(d: Diagnosis) -> list[Section]:
    return [
        Section("verdict", headline(d), list(_verdict(d))),
        Section("windows", "The two windows", list(_windows(d))),
        Section("signatures", "The signatures", list(signature_parts(d))),
        Section("rule-of-thumb", "The rule of thumb", list(_rule_of_thumb(d))),
        Section("invoice", "The invoice", [invoice_gap(d)]),
        Section("fix-order", "The fix order", list(_fix_order(d))),
        Section("guards", "The guards", list(_guards(d))),
        Section(
            "reading", "How the log was read", [f"Prices: {d.summary.prices}.", *d.summary.notes]
        ),
    ]


def _verdict(d: Diagnosis) -> Iterator[Part]:
    if d.volume_moved:
        old, new = (show(n, Unit.COUNT) for n in (d.volume.before, d.volume.after))
        yield Note(
            f"Volume first: {d.volume.title.lower()} went from {old} to {new}. That is a "
            "question of "
            f"capacity. Everything else comes to {times(d.behaviour if d.factors else None)}.",
            is_warning=True,
        )
    if not d.is_whole:
        yield Note(coverage(d), is_warning=True)
    yield from (Note(text, is_warning=True) for text in cautions(d))
    if not d.factors:
        yield "The windows have no calls with a cost that can be compared, so there is no split."
        return
    if not d.volume_moved:
        yield f"{d.volume.title} barely moved, so any change is in what each one costs."
    yield factor_chart(d)
    if d.fixes:
        first = d.fixes[0]
        yield f"Start with {first.title.lower()}, at {times(first.factor)}: {ADVICE[first.id]}."
    yield Note(
        "These factors multiply to the whole change. They are accounting, and not proof "
        "of a cause: one change can move two, as when a longer prompt draws a longer answer."
    )


def coverage(d: Diagnosis) -> str:
    old, new = (f"{p.known_calls:,} of {p.calls:,}" for p in d.periods)
    gaps = list(dict.fromkeys(gap for period in d.periods for gap in period.tally.gaps))
    return (
        f"This is not the whole bill. The cost is known for {old} calls in the baseline, and {new} "
        f"now. For the rest, {'; '.join(gaps[:MOST_GAPS_SHOWN])}. Only what is certain is counted."
    )


def daily_factors(d: Diagnosis) -> list[tuple[str, float]]:
    """Largest first. A longer window is not more traffic, so the volume is for a day."""
    reads = [period.tally.usage.cache_read for period in d.periods]
    sees_no_cache = all(isinstance(read, Unknown) and not read.at_least for read in reads)
    each = [
        (d.volume.title, factor / d.length_ratio) if name in VOLUME else (LABELS[name], factor)
        for name, factor in d.factors.items()
        # With no cache counter at all, a factor of one would say that the cache did not move.
        if name != "cache_mix" or not sees_no_cache
    ]
    return sorted(each, key=lambda pair: -pair[1])


def factor_chart(d: Diagnosis) -> Bars:
    return Bars.of_factors([(label, times(factor), factor) for label, factor in daily_factors(d)])


def _windows(d: Diagnosis) -> Iterator[Part]:
    def row(title: str, unit: Unit, figures: Iterable[Figure]) -> list[str]:
        return [title, *(show(figure, unit) for figure in figures)]

    alert = d.limits.ratified and d.limits.ratified * d.limits.alert
    yield daily_chart(d.days, {"baseline": d.before.window, "current": d.after.window}, alert)
    yield Table(
        ["", "Baseline", "Current"],
        [
            ["From", *(str(p.window.first) for p in d.periods)],
            ["To", *(str(p.window.last) for p in d.periods)],
            row("Calls", Unit.COUNT, (p.calls for p in d.periods)),
            row("Conversations", Unit.COUNT, (p.conversations for p in d.periods)),
            row(d.volume.title, Unit.COUNT, (d.volume.before, d.volume.after)),
            row("Charge", Unit.MONEY, (p.charge for p in d.periods)),
            row("Per conversation", Unit.MONEY, (p.cost_per_conversation for p in d.periods)),
        ],
    )


def signature_table(signatures: Iterable[Signature]) -> Table:
    rows = [[s.title, show(s.before, s.unit), show(s.after, s.unit), _moved(s)] for s in signatures]
    return Table(["Signature", "Baseline", "Current", "Moved"], rows)


def _moved(signature: Signature) -> str:
    return times(None if isinstance(signature.times, Unknown) else signature.times)


def signature_parts(d: Diagnosis) -> Iterator[Part]:
    yield signature_table(d.signatures.values())
    models = [
        model for model, _ in (d.before.calls_by_model + d.after.calls_by_model).most_common()
    ]
    rows = [
        [model or "(unnamed)", *(show(p.share_of((model,)), Unit.SHARE) for p in d.periods)]
        for model in models[:MOST_MODELS_SHOWN]
    ]
    if rest := tuple(models[MOST_MODELS_SHOWN:]):
        rows.append([f"{len(rest)} more", *(show(p.share_of(rest), Unit.SHARE) for p in d.periods)])
    yield Table(["Share of calls", "Baseline", "Current"], rows)
    for field, count in d.missing_fields.items():
        whose = (
            "The log has" if count == d.before.calls + d.after.calls else f"{count:,} calls have"
        )
        yield Note(f"{whose} no {field}, which blocks {BLOCKS[field]}.", is_warning=True)
    yield Note("The signature that moved most need not be the largest factor on the bill.")


def _rule_of_thumb(d: Diagnosis) -> Iterator[Part]:
    found = d.four_factors
    known = [factor for factor in found.values() if factor is not None]
    rows = [
        [rule_of_thumb.LABELS[n], "unknown" if f is None else times(f)] for n, f in found.items()
    ]
    product = times(prod(known)) if len(known) == len(found) else "unknown"
    yield Table(["Factor", ""], [*rows, ["Their product", product]])
    yield Note(
        "These four can be worked out on a napkin. They treat input and output alike and leave out "
        "cache writes, so where they disagree with the exact factors, trust those."
    )


def invoice_gap(d: Diagnosis) -> Part:
    invoice, charge = d.question.invoice, d.after.charge
    if invoice is None:
        return "No invoice was given, so the log has not been checked against one."
    told = (
        f"The invoice is {show(invoice, Unit.MONEY)}, and the log accounts for "
        f"{show(charge, Unit.MONEY)}."
    )
    if d.gap_is_structural is None:
        why = f", as {d.invoice_ratio.reason}" if isinstance(d.invoice_ratio, Unknown) else ""
        return Note(f"{told} They cannot be compared{why}.", is_warning=True)
    gap = f"{told} The gap is {show(difference(d.invoice_ratio, 1), Unit.INCREASE)}"
    if not d.gap_is_structural:
        return f"{gap}, so the log explains the invoice."
    return Note(
        f"{gap}. Over {show(STRUCTURAL_GAP, Unit.SHARE)} is structural: look for calls "
        "that are not "
        "logged, another workload on the same key, or other prices.",
        is_warning=True,
    )


def schedule_table(plan: Schedule) -> Table:
    rows = [
        [
            f"{number}. {step.fix.title}",
            times(step.fix.factor),
            "?" if step.fix.days is None else f"{step.fix.days:g}",
            times(step.bill),
        ]
        for number, step in enumerate(plan.steps, 1)
    ]
    return Table(["Fix", "Factor", "Days", "Bill after"], rows)


def priority_table(plan: Schedule) -> Table:
    rows = [
        [s.fix.title, *(show(n, Unit.DECIMAL) for n in (s.fix.priority, s.fix.simple_priority))]
        for s in plan.steps
        if s.fix.days
    ]
    return Table(["Priority", "(1 \N{MINUS SIGN} 1/f) ÷ days", "(f \N{MINUS SIGN} 1) ÷ days"], rows)


def falling_bill(title: str, plan: Schedule, alert: float | None = None) -> Columns:
    """Every fix must have its days."""
    end = plan.steps[-1].done_on or 1
    step = max(min(s.fix.days or end for s in plan.steps), end / STEPS_DRAWN)
    days = [n * step for n in range(round(end / step) + 1)]
    days[-1] = max(days[-1], end)
    bills = [plan.bill_on(day + 1e-9) for day in days]
    columns = [
        Column(
            f"Day {day:.3g}", times(bill), bill, "current" if alert and bill > alert else "baseline"
        )
        for day, bill in zip(days, bills, strict=True)
    ]
    legend = [("line", f"alert at {times(alert)}")] if alert else []
    return Columns(
        title, columns, times(max(alert or 0, *bills)), ("Today", f"Day {end:g}"), alert, legend
    )


def compared(best: Schedule, proposed: Schedule) -> str:
    if best.spent is None or proposed.spent is None:
        return "Give the days for every fix, to see what each order spends."
    least, own = (show(plan.spent, Unit.COUNT) for plan in (best, proposed))
    told = f"While the fixes are made, that order spends what the baseline would in {own} days."
    if proposed.spent <= best.spent + 1e-9:
        return f"{told} Going by priority does no better."
    return f"{told} The best spends {least} days' worth."


def _fix_order(d: Diagnosis) -> Iterator[Part]:
    if not d.fixes:
        yield (
            "No driver but volume is known to have raised the bill, so there is nothing to "
            "put in order."
        )
        return
    yield f"The bill starts at {times(d.behaviour)}, with volume left out."
    yield schedule_table(d.best)
    if d.best.spent is None:
        yield Note(
            "Only you know how many days each fix takes. Those with no estimate are in "
            "order of size."
        )
    else:
        yield falling_bill("The bill, as the fixes land", d.best)
    if any(fix.days for fix in d.fixes):
        yield priority_table(d.best)
        yield Note(
            "The order follows the first priority, which spends least while you fix. "
            "Here f is the factor."
        )
    if proposed := d.proposed:
        yield from ("Your own order:", schedule_table(proposed), compared(d.best, proposed))


def guard_table(guards: Sequence[Guard]) -> Table:
    return Table(["Guard", "Limit", "On this log"], [[g.title, g.rule, g.outcome] for g in guards])


def _guards(d: Diagnosis) -> Iterator[Part]:
    if not d.guards:
        yield "The baseline has too little that is known to set a guard from."
        return
    yield guard_table(d.guards)
    yield Note(
        "A limit that you did not give is set from the baseline. A daily alert misses a rise that "
        "stays under it, which is why a release needs a gate too."
    )
    yield from ("As a daily job, which fails when a guard fires:", Code(watch_command(d)))


def watch_command(d: Diagnosis) -> str:
    limits = d.limits
    words = ["costlab", "watch", "LOG", "--window", "yesterday", *d.summary.read_with]
    for name, value in vars(limits).items():
        if name == "top_models":
            words += [word for m in value if limits.top_share for word in ("--top-model", m)]
        elif value is not None:
            words += [
                f"--{name.replace('_', '-')}",
                f"{value:f}" if name == "ratified" else str(value),
            ]
    return shlex.join(words)
