from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from game import actions
from game.play import Play
from game.rules import Stage
from game.views.common import needs, show
from shopbot.errors import is_htmx


@require_POST
@needs(Stage.LINEUP)
def take_hint(request: HttpRequest, play: Play) -> HttpResponse:
    play = actions.take_hint(play, request.POST.get("seen", ""))
    if not is_htmx(request):
        return redirect(f"{play.url(Stage.LINEUP)}#hints")
    return show(request, play, Stage.LINEUP, "hints.html", just_asked=True)
