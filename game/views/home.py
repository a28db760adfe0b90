from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from game import actions
from game.addresses import find_play, room_key
from game.editions import Edition, current_editions
from game.evidence import crime
from game.play import Play
from game.rooms.seats import open_seat
from game.views.common import places
from shopbot.models import Visitor
from shopbot.visitors import find_visitor, token_in, with_visitor


def first_edition() -> Edition:
    for edition in current_editions().values():
        return edition
    raise Http404


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    edition = first_edition()
    visitor = find_visitor(request.COOKIES)
    play = Play.find(token_in(request.COOKIES), edition.case.id)
    shown = play.edition if play else edition
    context = {"play": play, "edition": shown, "case": shown.case, "body": crime(shown)}
    return render(request, "game/home.html", {**context, "seat": open_seat(visitor)})


@require_safe
def carry_on(request: HttpRequest) -> HttpResponse:
    visitor = find_visitor(request.COOKIES)
    latest = visitor.investigations.order_by("id").last() if visitor else None
    seat = open_seat(visitor)
    if seat and not (latest and latest.created_at > seat.created_at):
        return redirect("room", seat.room.key)
    return redirect(Play(latest).next_url) if latest else redirect("map", first_edition().case.id)


@require_safe
def case_map(request: HttpRequest, address: str) -> HttpResponse:
    play = find_play(token_in(request.COOKIES), address)
    if (key := room_key(address)) and not (play and play.is_self_paced):
        return redirect("room", key)
    case = (play or _edition(address)).case
    return render(request, "game/map.html", {"play": play, "case": case, "places": places(play)})


@require_POST
@with_visitor
def open_case(request: HttpRequest, visitor: Visitor, address: str) -> HttpResponse:
    play = actions.open_case(visitor, _edition(address), start_over="start_over" in request.POST)
    return redirect(play.next_url)


def _edition(case_id: str) -> Edition:
    editions = current_editions()
    if case_id not in editions:
        raise Http404
    return editions[case_id]
