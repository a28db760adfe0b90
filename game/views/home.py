from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from game import actions
from game.editions import Edition, current_editions
from game.play import Play
from game.views.common import body_of, places
from shopbot.models import Visitor
from shopbot.visitors import find_visitor, with_visitor


def first_edition() -> Edition:
    for edition in current_editions().values():
        return edition
    raise Http404


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    edition = first_edition()
    play = Play.find(find_visitor(request.COOKIES), edition.case.id)
    shown = play or edition
    trial = shown.dossier.trial(shown.dossier.shipped)
    context = {"play": play, "case": shown.case, "body": body_of(trial.baseline, trial.candidate)}
    return render(request, "game/home.html", context)


@require_safe
def carry_on(request: HttpRequest) -> HttpResponse:
    visitor = find_visitor(request.COOKIES)
    latest = visitor.investigations.order_by("id").last() if visitor else None
    return redirect(Play(latest).next_url) if latest else redirect("map", first_edition().case.id)


@require_safe
def case_map(request: HttpRequest, case_id: str) -> HttpResponse:
    play = Play.find(find_visitor(request.COOKIES), case_id)
    case = (play or _edition(case_id)).case
    return render(request, "game/map.html", {"play": play, "case": case, "places": places(play)})


@require_POST
@with_visitor
def open_case(request: HttpRequest, visitor: Visitor, case_id: str) -> HttpResponse:
    play = actions.open_case(visitor, _edition(case_id), start_over="start_over" in request.POST)
    return redirect(play.next_url)


def _edition(case_id: str) -> Edition:
    editions = current_editions()
    if case_id not in editions:
        raise Http404
    return editions[case_id]
