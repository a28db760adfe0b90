from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from game import actions, evidence
from game.play import Play
from game.rules import Stage
from game.views.common import needs, show


@require_safe
@needs(Stage.VERDICT, closed=True)
def desk(request: HttpRequest, play: Play, number: int = 0) -> HttpResponse:
    papers, rulings = play.case.desk, play.investigation.rulings
    reached = min(len(rulings) + 1, len(papers))
    if not papers or number > len(papers):
        raise Http404
    if not 0 < number <= reached:
        return redirect("desk", play.address, reached)
    ruled = rulings[number - 1] if number <= len(rulings) else ""
    context = evidence.paper(play.edition, number, revealed=bool(ruled))
    return show(request, play, Stage.VERDICT, "desk.html", **context, ruled=ruled)


@require_POST
@needs(Stage.VERDICT, closed=True)
def rule(request: HttpRequest, play: Play, number: int) -> HttpResponse:
    actions.rule_on_paper(play, number, request.POST.get("ruling", ""))
    return redirect("desk", play.address, number)
