from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from game import actions
from game.play import Play
from game.rules import Stage
from game.views.common import needs, show
from shopbot import pictures


@require_safe
@needs(Stage.CASE_FILE)
def case_file(request: HttpRequest, play: Play) -> HttpResponse:
    healthy, shipped = (run.results[0] for run in play.dossier.scene)
    body = pictures.body(healthy.charge, [shipped.charge])
    return show(
        request,
        play,
        Stage.CASE_FILE,
        "case_file.html",
        healthy=healthy,
        shipped=shipped,
        body=body,
    )


@require_POST
@needs(Stage.CASE_FILE)
def accept(request: HttpRequest, play: Play) -> HttpResponse:
    actions.accept_brief(play)
    return redirect(play.url(Stage.CRIME_SCENE))
