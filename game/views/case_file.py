from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST, require_safe

from game import actions, evidence
from game.play import Play
from game.rules import Stage
from game.views.common import needs, show
from shopbot.errors import go_to


@require_safe
@needs(Stage.CASE_FILE)
def case_file(request: HttpRequest, play: Play) -> HttpResponse:
    return show(request, play, Stage.CASE_FILE, "case_file.html", **evidence.bills(play.edition))


@require_POST
@needs(Stage.CASE_FILE)
def accept(request: HttpRequest, play: Play) -> HttpResponse:
    actions.accept_brief(play)
    return go_to(request, play.url(Stage.CRIME_SCENE))
