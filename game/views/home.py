from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from cases import cold
from cases.schema import COLD_PREFIX
from costlab.site.network import origin_for_phones
from game import actions
from game.addresses import find_play, room_key
from game.cold_cases import cold_edition
from game.editions import Edition
from game.evidence import crime
from game.play import Play
from game.rooms.seats import open_seat
from game.shelf import current_shelf, first_edition
from game.views.common import places
from shopbot.errors import go_to, is_htmx
from shopbot.models import Visitor
from shopbot.visitors import find_visitor, token_in, with_visitor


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
    edition = play.edition if play else _edition(address)
    if edition is None:
        return (
            HttpResponse(status=204) if is_htmx(request) else render(request, "game/waiting.html")
        )
    if is_htmx(request):
        return go_to(request, request.path)
    context: dict[str, object] = {"play": play, "case": edition.case, "places": places(play)}
    if address.startswith(COLD_PREFIX):
        code = cold.read_code(address)
        link = origin_for_phones(request) + request.path
        context |= {"code": code, "level": cold.LEVELS[code[0]], "link": link}
    return render(request, "game/map.html", context)


@require_POST
@with_visitor
def open_case(request: HttpRequest, visitor: Visitor, address: str) -> HttpResponse:
    # Starting over needs no drawing: a cold case never changes.
    own = Play.find(visitor.token, address) if address.startswith(COLD_PREFIX) else None
    edition = own.edition if own else _edition(address)
    if edition is None:
        return go_to(request, reverse("map", args=[address]))
    play = actions.open_case(visitor, edition, start_over="start_over" in request.POST)
    return go_to(request, play.next_url)


def _edition(case_id: str) -> Edition | None:
    """None while it is being drawn or checked."""
    if case_id.startswith(COLD_PREFIX):
        code = cold.read_code(case_id)
        if case_id != cold.case_id(code):
            raise Http404
        return cold_edition(code)
    shelf = current_shelf()
    if case_id not in (*shelf.editions, *shelf.checking):
        raise Http404
    return shelf.editions.get(case_id)
