"""Guards for a room's pages, and the links and QR codes that lead to them."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any

import segno
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe

from costlab.site import network
from game.rooms.hosts import hosted_room, is_host
from game.rooms.models import Room
from game.rooms.seats import find_seat
from shopbot.errors import refuse
from shopbot.visitors import View, find_visitor, token_in

NO_SEAT = "You have no seat in this room. Scan its QR code, or type its code, to join."
NEEDS_HOST_LINK = "This is for hosts. Open the host link that costlab serve printed."
NOT_A_HOST = "Only this room's hosts can open it. Ask one of them for the room's host link."


def for_hosts(kind: Room.Kind | None = None) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, key: str, **kwargs: Any) -> HttpResponse:
            room = hosted_room(find_visitor(request.COOKIES), key)
            if room is None:
                return refuse(request, 403, "Hosts only", NOT_A_HOST)
            if kind and room.kind != kind:
                raise Http404
            return view(request, room, **kwargs)

        return guarded

    return decorate


def for_site_hosts(view: View) -> View:
    """For those who followed the server's own host link, and not just a room's."""

    @wraps(view)
    def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        visitor = find_visitor(request.COOKIES)
        if not is_host(visitor):
            return refuse(request, 403, "Hosts only", NEEDS_HOST_LINK)
        return view(request, visitor, **kwargs)

    return guarded


def for_players(view: View) -> View:
    @wraps(view)
    def guarded(request: HttpRequest, key: str, **kwargs: Any) -> HttpResponse:
        seat = find_seat(token_in(request.COOKIES), key)
        if seat is None or seat.removed:
            return refuse(request, 403, "No seat", NO_SEAT)
        return view(request, seat, **kwargs)

    return guarded


def invitation(request: HttpRequest, room: Room) -> dict[str, Any]:
    origin = network.origin_for_phones(request, room.address)
    link = origin + reverse("room", args=[room.key])
    return {
        "room": room,
        "origin": origin,
        "join_link": link,
        "join_qr": qr_code(link),
        "join_address": f"{origin.partition('//')[2]}/join",
    }


@lru_cache(maxsize=16)
def qr_code(link: str) -> SafeString:
    drawing = segno.make(link, error="m", micro=False).svg_inline(
        omitsize=True, dark="#16161D", light="#fff", svgclass="qr", lineclass=None, title="QR code"
    )
    return mark_safe(drawing)
