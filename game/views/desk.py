from operator import eq

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from game import actions, evidence
from game.play import Play
from game.rules import Stage
from game.views.common import needs, show
from shopbot.errors import go_to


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
    answers = (evidence.paper(play.edition, n + 1, revealed=True)["answer"] for n in range(number))
    right = sum(map(eq, rulings, answers, strict=False))
    return show(request, play, Stage.VERDICT, "desk.html", **context, ruled=ruled, right=right)


@require_POST
@needs(Stage.VERDICT, closed=True)
def rule(request: HttpRequest, play: Play, number: int) -> HttpResponse:
    actions.rule_on_paper(play, number, request.POST.get("ruling", ""))
    return go_to(request, reverse("desk", args=[play.address, number]))
