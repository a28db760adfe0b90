"""Joining a room by its code or its link, and leaving with the game."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods

from costlab.core.schema import InputError
from costlab.site.network import client_address
from game.play import Play
from game.rooms import codes, limits, seats
from game.rooms.models import Room, Seat
from game.rooms.plays import play_at
from game.rooms.views.common import for_players
from game.rooms.views.phone import phone
from game.rooms.workshop.controls import recover
from shopbot.errors import Refused, status_of
from shopbot.models import Visitor
from shopbot.visitors import token_in, with_visitor

WRONG_CODE = "No room has that code. Check the letters on the screen, and try again."
NO_ROOM = "There is no room at this link. It may have been deleted."
REMOVED = "A host has removed you from this room."


@require_http_methods(["GET", "HEAD", "POST"])
@with_visitor
def enter_code(request: HttpRequest, visitor: Visitor) -> HttpResponse:
    if request.method != "POST":
        return render(request, "rooms/code.html")
    typed = request.POST.get("code", "")
    try:
        found = _room_with_code(typed, visitor, client_address(request))
        if not found.in_teams and not found.closed:
            seats.join(found, visitor, timezone.now())
    except InputError as error:
        context = {"typed": typed[:20], "error": error}
        return render(request, "rooms/code.html", context, status=status_of(error))
    return redirect("room", found.key)


def _room_with_code(typed: str, visitor: Visitor, address: str) -> Room:
    code = codes.read_code(typed)
    if code is None:
        raise InputError(f"{WRONG_CODE} A code is six letters, with no vowels or digits.")
    limits.allow_guess(visitor.pk, address)
    found = Room.objects.filter(code=code).first() or recover(code, visitor, timezone.now())
    if found is None:
        limits.count_wrong_guess(visitor.pk, address)
        spent = "That seat code is wrong, used or out of date. Ask your host for a new one."
        raise InputError(WRONG_CODE if len(code) == codes.ROOM_CODE_LENGTH else spent)
    return found


@require_http_methods(["GET", "HEAD", "POST"])
def room(request: HttpRequest, key: str) -> HttpResponse:
    """The one link that a player needs: before joining, during the game and afterwards."""
    if request.method != "POST" and (seat := seats.find_seat(token_in(request.COOKIES), key)):
        return _inside(request, seat)
    return _door(request, key=key)


@with_visitor
def _door(request: HttpRequest, visitor: Visitor, key: str) -> HttpResponse:
    """The GET sets the cookie, so that a repeated POST takes no second seat."""
    found = seats.find_room(key)
    if found is None:
        return _shut(request, NO_ROOM, 404)
    try:
        if request.method != "POST":
            seats.check_door(found)
            return _choose_team(request, found)
        seat = seats.join(found, visitor, timezone.now(), request.POST.get("team", ""))
    except Refused as refusal:
        return _shut(request, str(refusal), status_of(refusal))
    except InputError as error:
        return _choose_team(request, found, error)
    # With no redirect, because a hall on poor wifi pays for every round trip.
    return _inside(request, seat)


def _inside(request: HttpRequest, seat: Seat) -> HttpResponse:
    if seat.removed:
        return _shut(request, REMOVED, 403)
    if seat.room.closed:
        return _afterwards(request, seat)
    return phone(request, seat) if seat.room.is_talk else redirect(play_at(seat).next_url)


@require_http_methods(["GET", "HEAD", "POST"])
@for_players
def carry_on_alone(request: HttpRequest, seat: Seat) -> HttpResponse:
    if request.method != "POST":
        return _afterwards(request, seat)
    seats.carry_on_alone(seat)
    own = Play.find(token_in(request.COOKIES), seat.room.case_id)
    return redirect(own.next_url if own else "home")


def _afterwards(request: HttpRequest, seat: Seat) -> HttpResponse:
    seats.check_over(seat)
    own = Play.find(token_in(request.COOKIES), seat.room.case_id)
    context = {"seat": seat, "room": seat.room, "shared": play_at(seat), "own": own}
    return render(request, "rooms/afterwards.html", context)


def _choose_team(request: HttpRequest, room: Room, error: InputError | None = None) -> HttpResponse:
    teams = room.teams.filter(seats__removed=False).distinct() if room.in_teams else []
    context = {"room": room, "teams": teams, "error": error, "longest": seats.LONGEST_TEAM_NAME}
    return render(request, "rooms/door.html", context, status=400 if error else 200)


def _shut(request: HttpRequest, message: str, status: int) -> HttpResponse:
    return render(request, "rooms/shut.html", {"message": message}, status=status)
