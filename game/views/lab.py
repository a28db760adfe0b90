from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_safe

from cases.bench import combine
from cases.schema import Charge
from costlab.core.schema import InputError
from game.play import Play
from game.rules import Stage
from game.views.common import body_of, needs, show
from shopbot.errors import is_htmx


@require_safe
@needs(Stage.LAB)
def lab(request: HttpRequest, play: Play, charge_id: str | None = None) -> HttpResponse:
    charge_id = charge_id or play.progress.attempts[-1].charge
    outcome = play.outcome_of(charge_id)
    if outcome is None:
        return redirect(play.url(Stage.LAB))
    charges = play.case.charges
    return show(
        request,
        play,
        Stage.LAB,
        "lab.html",
        finding=play.finding(charge_id),
        outcome=outcome,
        cost_a_life=play.progress.cost_a_life(charge_id),
        notebook=[(charges[attempt.charge], attempt.outcome) for attempt in play.progress.attempts],
        **_bench(play, _ticked(request, play)),
    )


@require_safe
@needs(Stage.LAB)
def bench(request: HttpRequest, play: Play) -> HttpResponse:
    if not is_htmx(request):
        return redirect(f"{play.url(Stage.LAB)}?{request.GET.urlencode()}#bench")
    return show(
        request, play, Stage.LAB, "bench.html#result", **_bench(play, _ticked(request, play))
    )


def _ticked(request: HttpRequest, play: Play) -> list[Charge]:
    confirmed = play.case.named(attempt.charge for attempt in play.progress.confirmed)
    if "ticked" in request.GET:
        return [charge for charge in confirmed if charge.id in request.GET.getlist("charge")]
    # By default, each suspect's latest change, preferring one that keeps the release's purpose.
    return list({charge.layer: charge for charge in (*confirmed, *play.usable_charges)}.values())


def _bench(play: Play, ticked: list[Charge]) -> dict[str, Any]:
    confirmed = play.case.named(attempt.charge for attempt in play.progress.confirmed)
    context = {"confirmed": confirmed, "ticked": ticked, "sample": len(play.dossier.lab_questions)}
    try:
        combined = combine(play.dossier, ticked)
    except InputError as clash:
        return {**context, "clash": str(clash)}
    run = "+".join(charge.id for charge in ticked)
    body = body_of(combined.healthy, *combined.stages)
    return {**context, "combined": combined, "body": body, "bench_run": run}
