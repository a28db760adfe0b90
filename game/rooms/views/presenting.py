"""The big screen, and a talk's console."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from game.editions import stored_edition
from game.rooms.live.screens import frame_of
from game.rooms.models import Room
from game.rooms.talk.controls import operate
from game.rooms.views.common import for_hosts, invitation
from shopbot.errors import is_htmx


@require_safe
@for_hosts()
def stage(request: HttpRequest, room: Room) -> HttpResponse:
    context = {**invitation(request, room), "frame": frame_of(room, "stage")}
    return render(request, "rooms/stage.html", context)


@require_safe
@for_hosts(Room.Kind.TALK)
def console(request: HttpRequest, room: Room) -> HttpResponse:
    case = stored_edition(room.edition_id).case
    context = {"room": room, "case": case, "frame": frame_of(room, "console")}
    return render(request, "rooms/talk/console.html", context)


@require_POST
@for_hosts(Room.Kind.TALK)
def control(request: HttpRequest, room: Room) -> HttpResponse:
    operate(room, request.POST.get("do", ""), request.POST.get("version", ""), timezone.now())
    if is_htmx(request):
        return HttpResponse(status=204)
    return redirect("stage" if request.POST.get("screen") == "stage" else "console", room.key)
