"""What each piece of evidence shows, for a game's pages and a talk's slides alike."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from cases import desk
from cases.bench import combine
from cases.exhibits import display, panels, scene_traces
from cases.fix_order import by_priority, fixes_of, in_order
from cases.guards import try_guard
from cases.schema import Charge
from costlab.core.diagnosis import report
from costlab.core.diagnosis.guards import USUAL_ALERT
from costlab.core.document import Intervals
from costlab.core.gate.check_words import drawn
from costlab.core.gate.decision import Check
from costlab.core.schema import InputError
from costlab.core.units import Unit, show
from costlab.core.unknown import exact
from game.editions import Edition
from game.models import GateTrial
from game.play import Play
from shopbot import pictures
from shopbot.engine.release import SETTINGS
from shopbot.engine.runs import Run
from shopbot.journey.lanes import abreast

Context = dict[str, Any]
OVERVIEW = ("cost_per_resolved", "resolution_rate", "chats")
FIGURES = (
    "cost_per_resolved",
    "bulk_cost",
    "cache_hit_rate_calls",
    "cache_hit_rate_tokens",
    "profile_tokens_p95",
    "resolution_rate",
)
COST_SCALE = (0.95, 1.2)
RULINGS = {
    "PASS": ("PASS", "None of those. It may ship."),
    "WARN": (
        "WARN",
        "The whole line is inside, but the dot is past {band}. A person must review it.",
    ),
    "INCONCLUSIVE": ("INCONCLUSIVE", "The line crosses the limit, or there are too few chats."),
    "BLOCK": ("BLOCK", "The whole line is past the limit."),
    "INVALID": ("INVALID", "The test was not a fair one, whatever it shows."),
    "DEPLOY": ("PASS", "This is the build that passed."),
    "REFUSE": ("BLOCK", "This build has no PASS of its own."),
    "PROMOTE": ("PASS", "Every line is inside the limit. Give it to everyone."),
    "WAIT": ("INCONCLUSIVE", "Something is unknown, or a line crosses the limit."),
    "ROLL BACK": ("BLOCK", "Some line is wholly past the limit. Undo the release."),
}
"""The shape of each one's stamp, and what it means."""


def body_of(healthy: Run, *stages: Run) -> pictures.Body:
    """What each run paid for a resolved chat, as receipts."""
    body = pictures.body(healthy.charge_per_resolved, [run.charge_per_resolved for run in stages])
    all_resolved = all(run.resolved == run.cases for run in (healthy, stages[-1]))
    return body if all_resolved else replace(body, per="resolved")


@lru_cache(maxsize=16)
def crime(edition: Edition) -> pictures.Body:
    trial = edition.dossier.trial(edition.dossier.shipped)
    return body_of(trial.baseline, trial.candidate)


@lru_cache(maxsize=16)
def bills(edition: Edition) -> Context:
    healthy, shipped = (run.results[0] for run in edition.dossier.scene)
    body = pictures.body(healthy.charge, [shipped.charge])
    return {"healthy": healthy, "shipped": shipped, "body": body}


@lru_cache(maxsize=16)
def scene(edition: Edition) -> Context:
    healthy, shipped = edition.dossier.scene
    return {
        "comparisons": [edition.dossier.compare(measure, healthy, shipped) for measure in OVERVIEW],
        "body": body_of(healthy, shipped),
        "chats": list(zip(healthy.results, shipped.results, strict=True)),
        "week": list(edition.dossier.week.values()),
        **picture(edition, closed=False),
    }


@lru_cache(maxsize=32)
def picture(edition: Edition, *, closed: bool) -> Context:
    if not edition.case.shows_picture(closed=closed):
        return {}
    dossier = edition.dossier
    releases = {"Before": dossier.healthy, "After": dossier.shipped}
    return {"panels": panels(dossier, releases | ({"Fixed": dossier.mended} if closed else {}))}


@lru_cache(maxsize=128)
def exhibits(edition: Edition, layer: str, chat: int) -> Context:
    suspect = edition.case.suspect(layer)
    steps = [after for _, after in abreast(scene_traces(edition.dossier, chat).values())]
    return {
        "step": next((number for number, step in enumerate(steps) if step.layer == layer), 0),
        "layer": layer,
        "suspect": suspect,
        "displays": [display(edition.dossier, exhibit, chat) for exhibit in suspect.exhibits],
        "follows_scene": any(not exhibit.chats for exhibit in suspect.exhibits),
        "questions": edition.dossier.scene_questions,
        "chat": chat,
    }


def lab_test(play: Play, charge_id: str) -> Context:
    return {
        "finding": play.finding(charge_id),
        "outcome": play.outcome_of(charge_id),
        "cost_a_life": play.progress.cost_a_life(charge_id),
        "sample": len(play.dossier.lab_questions),
    }


def bench(play: Play, ticked: Sequence[Charge]) -> Context:
    context = {"confirmed": play.confirmed_charges, "ticked": ticked}
    try:
        combined = combine(play.dossier, ticked)
    except InputError as clash:
        return {**context, "clash": str(clash)}
    run = "+".join(charge.id for charge in ticked)
    body = body_of(combined.healthy, *combined.stages)
    return {**context, "combined": combined, "body": body, "bench_run": run}


def gate_trial(play: Play, trial: GateTrial) -> Context:
    dossier = play.dossier
    result, shipped = dossier.trial(play.release_of(trial)), dossier.trial(dossier.shipped)
    return {
        "trial": trial,
        "result": result,
        "verdict": result.decision.verdict,
        "changes": [_describe(play, setting, value) for setting, value in trial.changes.items()],
        "figures": [
            (
                dossier.compare(name, result.baseline, shipped.candidate),
                dossier.read(name, result.candidate),
            )
            for name in FIGURES
        ],
        "body": body_of(result.baseline, shipped.candidate, result.candidate),
        "intervals": _intervals([check for check in result.decision.checks if check.interval][:1]),
        "prices": dossier.world.prices.version,
    }


def guards(play: Play) -> Context:
    tried = play.investigation.guards
    tests = [
        (guard, try_guard(play.dossier, guard) if guard.id in tried else None)
        for guard in play.case.guards
    ]
    return {"guards": tests, "caught_by": [guard for guard, test in tests if test and test.catches]}


def fix_order(play: Play, order: Sequence[str] | None = None, title: str = "Your order") -> Context:
    if not play.case.has_fix_order:
        return {}
    dossier, order = play.dossier, play.investigation.fix_order if order is None else order
    fixes = {fix.id: fix for fix in fixes_of(dossier)}
    left = [fix for name, fix in fixes.items() if name not in order]
    context: Context = {"ordered": [fixes[name] for name in order], "to_order": left}
    if left:
        return context
    own, best, alert = in_order(dossier, order), by_priority(dossier), float(USUAL_ALERT)
    return context | {
        "own_order": [report.falling_bill(title, own, alert), report.schedule_table(own)],
        "best_order": [
            report.falling_bill("By priority", best, alert),
            report.schedule_table(best),
        ],
        "comparison": report.compared(best, own),
    }


@lru_cache(maxsize=64)
def paper(edition: Edition, number: int, *, revealed: bool) -> Context:
    own, policy = edition.case.desk[number - 1], edition.dossier.policy
    ruling = desk.rule_on(edition.dossier, own)
    band = show((policy.cost_review_above or policy.cost_per_resolved).share, Unit.INCREASE)
    choices = [(name, RULINGS[name][1].format(band=band)) for name in desk.CHOICES[own.step]]
    context = {"paper": own, "number": number, "facts": ruling.facts, "choices": choices}
    # A paper's ruling can rest on more than its drawing, so the drawing carries no verdict.
    parts = _intervals([*ruling.shown, *(ruling.hidden if revealed else ())], judged=False)
    parts = [replace(part, explains_itself=number == 1 and not revealed) for part in parts]
    told = {"answer": ruling.answer, "stamp": RULINGS[ruling.answer][0]} if revealed else {}
    return context | {"parts": parts} | told


def _intervals(checks: Sequence[Check], *, judged: bool = True) -> list[Intervals]:
    ends = (exact(end) for check in checks for end in check.interval or ())
    scale = [*COST_SCALE, *(float(end) for end in ends if end is not None)]
    rows = [drawn(check, scale) for check in checks]
    rows = rows if judged else [replace(row, status="") for row in rows]
    return [Intervals(rows)] * bool(rows)


def _describe(play: Play, setting: str, value: Any) -> str:
    """A change in the words of its charge, if it is one."""
    for charge in play.case.charges.values():
        if (charge.setting, charge.value) == (setting, value):
            return charge.title
    return describe(setting, value)


def describe(setting: str, value: Any) -> str:
    if isinstance(value, dict):
        value = [f"{topic} to {tier}" for topic, tier in value.items()]
    if isinstance(value, list):
        value = ", ".join(value) or "none"
    if isinstance(value, bool):
        value = "yes" if value else "no"
    return f"{SETTINGS[setting].title}: {str(value).replace('_', ' ')}"
