"""A talk, on a phone."""

from datetime import timedelta
from functools import lru_cache

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from game import evidence
from game.editions import stored_edition
from game.rooms.live.screens import frame_of
from game.rooms.models import Seat
from game.rooms.talk import polls
from game.rooms.views.common import for_players
from shopbot.errors import Refused, is_htmx

JUST_JOINED = timedelta(seconds=20)


def phone(request: HttpRequest, seat: Seat) -> HttpResponse:
    frame = frame_of(seat.room, "phone")
    is_new = seat.team.investigation.briefed and timezone.now() - seat.created_at < JUST_JOINED
    context = {
        "room": seat.room,
        "seat": seat,
        "case": stored_edition(seat.room.edition_id).case,
        "frame": frame,
        "late": is_new,
        "recap_first": is_new and 'form="ballot"' not in frame.parts["phone"],
        "mine": polls.latest_vote(seat),
    }
    return render(request, "rooms/talk/phone_page.html", context)


@require_POST
@for_players
def vote(request: HttpRequest, seat: Seat) -> HttpResponse:
    polls.cast(seat, request.POST.get("choice", ""))
    return HttpResponse(status=204) if is_htmx(request) else redirect("room", seat.room.key)


@require_safe
@for_players
def exhibits(request: HttpRequest, seat: Seat, layer: str) -> HttpResponse:
    if layer not in stored_edition(seat.room.edition_id).case.suspects:
        raise Http404
    if not seat.team.investigation.reproduced:
        raise Refused("The room has not reached the Crime scene yet.")
    records = _records(seat.room.edition_id, layer)
    if is_htmx(request):
        return HttpResponse(records)
    context = {"room": seat.room, "layer": layer, "records": records}
    return render(request, "rooms/talk/exhibits_page.html", context)


@lru_cache(maxsize=32)
def _records(edition_key: str, layer: str) -> str:
    """The same for every player, and a whole hall asks for them at once."""
    context = evidence.exhibits(stored_edition(edition_key), layer, 0)
    return render_to_string("rooms/talk/exhibits.html", context)
