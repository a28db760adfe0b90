"""The six records that a team keeps after a diagnosis. What only a person can supply is blank."""

import shlex
from collections.abc import Callable

from costlab.core.diagnosis import report
from costlab.core.diagnosis.diagnosis import BLOCKS, Diagnosis
from costlab.core.document import Code, Part, Section, Table, as_markdown
from costlab.core.units import Unit, show
from costlab.core.unknown import Figure, difference, exact, ratio
from costlab.core.usage import Category

MONTH_DAYS = 30
Sheet = dict[str, list[Part]]


def _blank(headings: list[str], *rows: list[str]) -> Table:
    """Cells that are not given are left for a person."""
    return Table(headings, [[*row, *[""] * (len(headings) - len(row))] for row in rows or [[]]])


def _limit(d: Diagnosis, guard_id: str) -> str:
    return next((guard.rule for guard in d.guards if guard.id == guard_id), "")


def _signatures(d: Diagnosis) -> Sheet:
    missing = ([field, BLOCKS[field]] for field in d.missing_fields)
    windows = ["--baseline", str(d.before.window), "--current", str(d.after.window)]
    return {
        "": [f"Baseline {d.before.window}, current {d.after.window}. Prices: {d.summary.prices}."],
        "Volume": [report.signature_table([d.volume])],
        "Behaviour": [report.signature_table(d.signatures.values())],
        "What the log lacks": [
            _blank(["Field", "It blocks", "Owner", "Due"], *missing)
            if d.missing_fields
            else "Nothing."
        ],
        "To measure it again": [
            Code(shlex.join(["costlab", "diagnose", "LOG", *windows, *d.summary.read_with])),
            *d.summary.notes,
        ],
    }


def _one_page(d: Diagnosis) -> Sheet:
    def row(title: str, each: Figure) -> list[str]:
        daily = exact(ratio(d.after.conversations, d.after.window.length))
        month = ratio(each, 1 / (daily * MONTH_DAYS)) if daily else d.after.conversations
        return [title, show(each, Unit.MONEY), show(month, Unit.MONEY)]

    ratified = d.limits.ratified or d.before.cost_per_conversation
    now = d.after.cost_per_conversation
    factors = [[label, report.times(factor)] for label, factor in report.daily_factors(d)]
    return {
        "": [f"{report.headline(d)}.", *[report.coverage(d)] * (not d.is_whole)],
        "Where the change came from": [
            _blank(["Driver", "Factor"], *factors),
            report.invoice_gap(d),
        ],
        "In money": [
            Table(
                ["", "Per conversation", f"For {MONTH_DAYS} days at today's volume"],
                [row("Agreed", ratified), row("Now", now), row("Gap", difference(now, ratified))],
            )
        ],
        "The order of work": [
            report.schedule_table(d.best) if d.fixes else "Nothing needs fixing."
        ],
        "Considered and turned down": [_blank(["Proposal", "Why not"])],
    }


def _context_and_routing(d: Diagnosis) -> Sheet:
    size = d.signatures["input_tokens_per_call"]
    parts = (["Tools and instructions"], ["Retrieved passages"], ["History"], ["The request"])
    whole = ["The whole prompt", *(show(n, size.unit) for n in (size.before, size.after))]
    shares = (
        [model, *(show(period.share_of((model,)), Unit.SHARE) for period in d.periods)]
        for model in d.before.calls_by_model | d.after.calls_by_model
    )
    return {
        "Tokens in a call": [_blank(["Section", "Baseline", "Now", "Budget"], *parts, whole)],
        "Models in use": [
            _blank(["Model", "Baseline share", "Share now", "For which requests"], *shares)
        ],
        "The default": [_blank(["Requests", "Model"], ["Any that no rule names"])],
        "Escalations": [_blank(["Requests", "To which model", "Why", "Owner", "Expires"])],
    }


def _cache(d: Diagnosis) -> Sheet:
    def row(title: str, unit: Unit, figures: list[Figure]) -> list[str]:
        return [title, *(show(figure, unit) for figure in figures)]

    tallies, write = [period.tally for period in d.periods], Category.CACHE_WRITE
    measured = [
        row("Hits, by tokens", Unit.SHARE, [t.hit_rate_by_tokens for t in tallies]),
        row("Tokens read", Unit.WHOLE, [t.usage.cache_read for t in tallies]),
        row("Tokens written", Unit.WHOLE, [t.usage.cache_write for t in tallies]),
        row("Paid for writes", Unit.MONEY, [t.charge[write] for t in tallies]),
    ]
    choices = (
        ["What stands above the marker, in order"],
        ["Its length, and the model's minimum"],
        ["Usual gap between calls, and the lifetime chosen"],
        ["The test that the prefix never changes"],
        ["Work that is batched, and who waits for it"],
        ["Hit ratio to keep", _limit(d, "cache")],
    )
    return {
        "Measured": [Table(["", "Baseline", "Now"], measured)],
        "Chosen": [_blank(["Decision", "Ours"], *choices)],
    }


def _breaker(d: Diagnosis) -> Sheet:
    def most(name: str) -> str:
        seen = [getattr(day, name) for day in d.after.days.values()]
        return "unknown" if None in seen else f"{max(seen):,}"

    caps = (
        ["Calls in a conversation", most("most_calls"), _limit(d, "loop")],
        ["Tokens in a conversation", most("most_tokens"), _limit(d, "tokens")],
    )
    fields = [[name, "no" if name in d.missing_fields else "yes"] for name in BLOCKS]
    return {
        "Caps, in code and never in a prompt": [
            _blank(
                [
                    "Cap",
                    "Most seen now",
                    "Limit",
                    "Enforced in",
                    "Test that it trips",
                    "Who is told",
                ],
                *caps,
            )
        ],
        "Fields on every call": [Table(["Field", "Logged"], fields)],
        "Alerts that must leave cache hits out": [
            _blank(
                ["Alert", "Limit", "Owner"],
                ["A reply that is too fast, in ms", _limit(d, "latency")],
            )
        ],
    }


def _guards(d: Diagnosis) -> Sheet:
    limits = d.limits
    rows = ([guard.title, guard.rule, guard.outcome] for guard in d.guards)
    amendment = (
        [
            "Agreed cost of a conversation",
            show(limits.ratified, Unit.MONEY) if limits.ratified else "",
        ],
        ["How it is measured", "Daily, from the per-call log"],
        ["Alert", f"At {report.times(limits.alert)} the agreed cost"],
        ["Why", f"{report.headline(d)}, over {d.after.window}"],
        ["Record that is amended"],
        ["Owner"],
        ["Who is alerted"],
    )
    return {
        "In force": [
            _blank(["Guard", "Limit", "On this log", "Owner", "Alerts go to"], *rows),
            Code(report.watch_command(d)),
        ],
        "Amendment to the decision record": [_blank(["", "Amendment"], *amendment)],
    }


ARTEFACTS: dict[str, tuple[str, Callable[[Diagnosis], Sheet]]] = {
    "signatures": ("Cost signatures", _signatures),
    "diagnosis": ("The bill, on one page", _one_page),
    "context-and-routing": ("Context budget and routing", _context_and_routing),
    "cache": ("Cache record", _cache),
    "breaker": ("Breaker specification", _breaker),
    "guards": ("Guards register", _guards),
}


def artefacts(d: Diagnosis) -> dict[str, str]:
    """Each as Markdown."""
    return {
        name: as_markdown(title, [Section("", *pair) for pair in write(d).items()])
        for name, (title, write) in ARTEFACTS.items()
    }
