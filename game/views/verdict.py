from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from game import actions, evidence
from game.play import Play
from game.rules import Stage
from game.views.common import needs, show
from shopbot.errors import go_to, is_htmx


@require_POST
@needs(Stage.LAB)
def send_fix(request: HttpRequest, play: Play) -> HttpResponse:
    trial = actions.send_fix(play, request.POST.getlist("charge"), timezone.now())
    return go_to(request, reverse("verdict", args=[play.address, trial.number]))


@require_safe
@needs(Stage.VERDICT)
def verdict(request: HttpRequest, play: Play, number: int | None = None) -> HttpResponse:
    if number is not None and not 1 <= number <= len(play.trials):
        raise Http404
    trial = play.trials[number - 1] if number else max(play.trials, key=lambda t: t.sent_at)
    return show(request, play, Stage.VERDICT, "verdict.html", **evidence.gate_trial(play, trial))


@require_safe
@needs(Stage.VERDICT, closed=True)
def closed(request: HttpRequest, play: Play) -> HttpResponse:
    picture = evidence.picture(play.edition, closed=True) | evidence.fix_order(play)
    return show(request, play, Stage.VERDICT, "closed.html", **evidence.guards(play), **picture)


@require_POST
@needs(Stage.VERDICT, closed=True)
def order_fixes(request: HttpRequest, play: Play) -> HttpResponse:
    play = actions.order_fix(play, request.POST.get("fix", ""))
    if not is_htmx(request):
        return redirect(f"{reverse('closed', args=[play.address])}#fix-order")
    return show(request, play, Stage.VERDICT, "fix_order.html", **evidence.fix_order(play))


@require_POST
@needs(Stage.VERDICT, closed=True)
def try_guard(request: HttpRequest, play: Play) -> HttpResponse:
    play = actions.try_guard(play, request.POST.get("guard", ""))
    if not is_htmx(request):
        return redirect("closed", play.address)
    return show(request, play, Stage.VERDICT, "closed.html#guards", **evidence.guards(play))


@require_safe
@needs(Stage.VERDICT, closed=True)
def report(request: HttpRequest, play: Play) -> HttpResponse:
    trial = next(trial for trial in play.trials if trial.closes)
    context = {**evidence.gate_trial(play, trial), **evidence.guards(play)}
    response = show(request, play, Stage.VERDICT, "report.html", **context)
    response["Content-Disposition"] = f'attachment; filename="{play.case.id}-report.html"'
    return response
