"""Becoming a host, and looking after rooms of either kind."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from cases.guards import try_guard
from costlab.core.schema import InputError
from costlab.site import network
from game import evidence
from game.editions import stored_edition
from game.rooms import actions, grants, hosts
from game.rooms.export import export_csv
from game.rooms.forms import NewRoom
from game.rooms.live import relay
from game.rooms.live.screens import frame_of
from game.rooms.models import HostLink, Room
from game.rooms.preflight import checks
from game.rooms.seats import players_in
from game.rooms.sizes import largest
from game.rooms.timings import timetable
from game.rooms.views.common import NEEDS_HOST_LINK, for_hosts, invitation, qr_code
from game.shelf import current_shelf
from shopbot.errors import refuse
from shopbot.live import sources
from shopbot.models import Visitor
from shopbot.visitors import find_visitor, with_visitor

SWITCHES = {
    "close": {"closed": True},
    "reopen": {"closed": False},
    "lock": {"door_locked": True},
    "unlock": {"door_locked": False},
}


@require_safe
@with_visitor
def become_host(request: HttpRequest, visitor: Visitor, secret: str) -> HttpResponse:
    """It redirects at once, so that the secret leaves the address bar."""
    link = HostLink.objects.filter(key=secret).first()
    if link is None:
        return refuse(request, 403, "Not a host link", NEEDS_HOST_LINK)
    link.hosts.add(visitor)
    return redirect("host")


@require_safe
@with_visitor
def become_room_host(request: HttpRequest, visitor: Visitor, secret: str) -> HttpResponse:
    room = Room.objects.filter(host_key=secret).first()
    if room is None:
        return refuse(request, 403, "Not a host link", "That link is wrong, or was replaced.")
    room.hosts.add(visitor)
    return redirect("host-room", room.key)


@require_http_methods(["GET", "HEAD", "POST"])
def rooms(request: HttpRequest) -> HttpResponse:
    visitor = find_visitor(request.COOKIES)
    own = list(visitor.hosted_rooms.order_by("-id")) if visitor else []
    may_create, posted = hosts.is_host(visitor), request.method == "POST"
    if visitor is None or not (may_create or (own and not posted)):
        return refuse(request, 403, "Hosts only", NEEDS_HOST_LINK)
    form = NewRoom(request.POST if posted else None)
    if form.is_valid():
        room = actions.create_room(visitor, form.edition, timezone.now(), **form.settings())
        return redirect("host-room", room.key)
    context = {"rooms": own, "form": form if may_create else None, "shelf": current_shelf()}
    return render(request, "rooms/host/rooms.html", context, status=400 if posted else 200)


@require_safe
@for_hosts()
def overview(request: HttpRequest, room: Room) -> HttpResponse:
    context, visitor = invitation(request, room), find_visitor(request.COOKIES)
    host_link = context["origin"] + reverse("room-host-link", args=[room.host_key])
    context |= {
        "case": stored_edition(room.edition_id).case,
        "joined": players_in(room),
        "largest": largest(is_talk=room.is_talk),
        "host_link": host_link,
        "host_qr": qr_code(host_link),
        "may_clone": (is_host := hosts.is_host(visitor)),
        "live_sources": list(sources.open_to(visitor)) if is_host else [],
        "live_cap": grants.cap_of(room),
    }
    return render(request, "rooms/host/overview.html", context)


@require_POST
@for_hosts()
def change(request: HttpRequest, room: Room) -> HttpResponse:
    command, value = request.POST.get("do", ""), request.POST.get("value", "").strip()
    most, visitor = largest(is_talk=room.is_talk), find_visitor(request.COOKIES)
    if command in SWITCHES:
        actions.change(room, **SWITCHES[command])
    elif command == "capacity":
        if not (value.isdecimal() and len(value) < 6 and 0 < int(value) <= most):
            raise InputError(f"This kind of room holds 1 to {most:,} players.")
        actions.change(room, capacity=int(value))
    elif command == "address" and value in network.lan_addresses():
        actions.change(room, address=value)
        return redirect("preflight", room.key)
    elif command == "dismiss" and visitor:
        actions.dismiss_other_hosts(room, visitor)
    else:
        raise InputError("There is no such control, or that address has gone.")
    return redirect("host-room", room.key)


@require_POST
@for_hosts()
def clone(request: HttpRequest, room: Room) -> HttpResponse:
    visitor = find_visitor(request.COOKIES)
    if visitor is None or not hosts.is_host(visitor):
        return refuse(request, 403, "Hosts only", NEEDS_HOST_LINK)
    edition = current_shelf().editions.get(room.case_id) or stored_edition(room.edition_id)
    return redirect("host-room", actions.clone_room(room, visitor, edition, timezone.now()).key)


@require_POST
@for_hosts()
def delete(request: HttpRequest, room: Room) -> HttpResponse:
    actions.delete_room(room)
    return redirect("host" if hosts.is_host(find_visitor(request.COOKIES)) else "home")


@require_safe
@for_hosts()
def preflight(request: HttpRequest, room: Room) -> HttpResponse:
    context = {
        **invitation(request, room),
        "checks": list(checks(request, room, redis_answers=relay.publish(room.key))),
        "addresses": network.lan_addresses(),
        "frame": frame_of(room, "preflight"),
    }
    return render(request, "rooms/host/preflight.html", context)


@require_safe
@for_hosts()
def export(request: HttpRequest, room: Room) -> HttpResponse:
    name = f'attachment; filename="{room.case_id}-{room.code}.csv"'
    return HttpResponse(
        export_csv(room, timezone.now()),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": name},
    )


@require_safe
@for_hosts()
def pack(request: HttpRequest, room: Room) -> HttpResponse:
    edition = stored_edition(room.edition_id)
    case, dossier = edition.case, edition.dossier
    context = {
        **invitation(request, room),
        **evidence.picture(edition, closed=True),
        "case": case,
        "hints": list(map(case.hints_for, case.crimes)),
        "timetable": timetable(case, is_talk=room.is_talk),
        "fix": case.variant(case.fix),
        "findings": list(map(edition.finding, case.charges)),
        "guards": [try_guard(dossier, guard) for guard in case.guards],
    }
    return render(request, "rooms/host/pack.html", context)
