"""A diagnosis as JSON and as Markdown."""

from typing import Any

from costlab.core.diagnosis import report
from costlab.core.diagnosis.artefacts import artefacts
from costlab.core.diagnosis.cautions import cautions
from costlab.core.diagnosis.daily import daily_costs
from costlab.core.diagnosis.diagnosis import BLOCKS, Diagnosis, Signature
from costlab.core.diagnosis.fix_order import Schedule
from costlab.core.diagnosis.guards import Guard
from costlab.core.diagnosis.periods import Period, each_day
from costlab.core.document import as_markdown
from costlab.core.logs.summary import Summary
from costlab.core.receipt import counts_as_json
from costlab.core.units import Unit, for_json

TITLE = "Why the bill changed"
Json = dict[str, Any]


def markdown(d: Diagnosis) -> str:
    return "\n---\n\n".join([as_markdown(TITLE, report.sections(d)), *artefacts(d).values()])


def diagnosis_json(d: Diagnosis) -> Json:
    ratio = d.known_ratio
    comparison = {
        "cost_ratio": ratio,
        "daily_cost_ratio": ratio and ratio / d.length_ratio,
        "factors": d.factors,
    }
    mix = {
        name: {model: calls / period.calls for model, calls in period.calls_by_model.items()}
        for name, period in zip(("baseline", "current"), d.periods, strict=True)
    }
    invoice = {
        "invoice_usd": for_json(d.question.invoice, Unit.USD),
        "ratio": for_json(d.invoice_ratio, Unit.FACTOR),
        "structural": d.gap_is_structural,
    }
    return {
        "baseline": _period(d.before),
        "current": _period(d.after),
        **(comparison if d.is_whole else dict.fromkeys(comparison) | {"factors": {}}),
        "known_part": None if d.is_whole else comparison | {"coverage": report.coverage(d)},
        "volume": _signature(d.volume) | {"moved": d.volume_moved},
        "signatures": {n: _signature(s) for n, s in d.signatures.items()} | {"model_mix": mix},
        "missing_fields": list(d.missing_fields),
        "blocked": {field: BLOCKS[field] for field in d.missing_fields},
        "rule_of_thumb": d.four_factors,
        "invoice": None if d.question.invoice is None else invoice,
        "fix_order": _schedule(d.best),
        "proposed_order": d.proposed and _schedule(d.proposed),
        "guards": list(map(guard_json, d.guards)),
        "artefacts": artefacts(d),
        "prices": d.summary.prices,
        "notes": [*cautions(d), *d.summary.notes],
    }


def days_json(summary: Summary) -> Json:
    days = each_day(summary)
    unit, costs = daily_costs(days)
    rows = [
        _period(day)
        | {"day": str(day.window.first), f"cost_per_{unit}_usd": for_json(cost, Unit.USD)}
        for day, cost in zip(days, costs, strict=True)
    ]
    return {"days": rows, "prices": summary.prices, "notes": summary.notes}


def guard_json(guard: Guard) -> Json:
    return {
        "id": guard.id,
        "status": guard.status,
        "limit": for_json(guard.limit, guard.unit),
        "fired_on": list(map(str, guard.fired_on)),
        "unknown_on": list(map(str, guard.unknown_on)),
    }


def _period(period: Period) -> Json:
    return {
        "window": str(period.window),
        "calls": period.calls,
        "calls_of_known_cost": period.known_calls,
        "conversations": for_json(period.conversations, Unit.COUNT),
        **counts_as_json(period.tally.usage, period.charge),
    }


def _signature(signature: Signature) -> Json:
    figures = {"baseline": signature.before, "current": signature.after, "ratio": signature.times}
    return {name: for_json(figure, Unit.COUNT) for name, figure in figures.items()}


def _schedule(plan: Schedule) -> list[Json]:
    return [
        {
            "driver": step.fix.id,
            "factor": step.fix.factor,
            "days": step.fix.days,
            "priority": step.fix.priority,
            "simple_priority": step.fix.simple_priority,
            "bill_after": step.bill,
        }
        for step in plan.steps
    ]
