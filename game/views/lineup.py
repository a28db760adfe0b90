from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from game import actions
from game.play import Play
from game.rules import Stage
from game.views.common import needs, show
from shopbot.errors import go_to


@require_safe
@needs(Stage.LINEUP)
def lineup(request: HttpRequest, play: Play) -> HttpResponse:
    sheets = []
    for layer, suspect in play.case.suspects.items():
        charges = [(charge, play.outcome_of(charge.id)) for charge in suspect.charges]
        sheets.append((layer, charges, [outcome for _, outcome in charges]))
    chosen = request.GET.get("suspect")
    return show(request, play, Stage.LINEUP, "lineup.html", sheets=sheets, chosen=chosen)


@require_POST
@needs(Stage.LINEUP)
def accuse(request: HttpRequest, play: Play) -> HttpResponse:
    charge_id = request.POST.get("charge", "")
    actions.accuse(play, request.POST.get("suspect", ""), charge_id)
    return go_to(request, reverse("lab", args=[play.address, charge_id]))
