from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_safe

from cases.schema import Charge
from game import evidence
from game.play import Play
from game.rules import Stage
from game.views.common import needs, show
from shopbot.errors import is_htmx


@require_safe
@needs(Stage.LAB)
def lab(request: HttpRequest, play: Play, charge_id: str | None = None) -> HttpResponse:
    charge_id = charge_id or play.progress.attempts[-1].charge
    if play.outcome_of(charge_id) is None:
        return redirect(play.url(Stage.LAB))
    bench = evidence.bench(play, _ticked(request, play)) if play.confirmed_charges else {}
    return show(request, play, Stage.LAB, "lab.html", **evidence.lab_test(play, charge_id), **bench)


@require_safe
@needs(Stage.LAB)
def bench(request: HttpRequest, play: Play) -> HttpResponse:
    if not is_htmx(request):
        return redirect(f"{play.url(Stage.LAB)}?{request.GET.urlencode()}#bench")
    context = evidence.bench(play, _ticked(request, play))
    return show(request, play, Stage.LAB, "bench.html#result", **context)


def _ticked(request: HttpRequest, play: Play) -> list[Charge]:
    if "ticked" in request.GET:
        return [c for c in play.confirmed_charges if c.id in request.GET.getlist("charge")]
    return play.latest_fix
