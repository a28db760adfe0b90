"""Getting into a room, and leaving it with the game."""

from datetime import datetime

from django.db import transaction
from django.http import Http404

from costlab.core.schema import InputError
from costlab.site.prepared import prepared
from game.models import Accusation, GateTrial, Investigation
from game.play import Play
from game.rooms import codes
from game.rooms.models import Room, Seat, Team
from shopbot.errors import Refused
from shopbot.models import Visitor

LONGEST_TEAM_NAME = 30
LARGEST_TEAM = 12
CLOSED = "This room has closed."

_seats = prepared(
    lambda key, token: Seat.objects.select_related("room", "team__investigation").filter(
        room__key=key, visitor__token=token
    )
)
_rooms = prepared(lambda key: Room.objects.filter(key=key))
_locked_rooms = prepared(lambda pk: Room.objects.select_for_update().filter(pk=pk))
_teams = prepared(lambda room_id: Team.objects.select_related("investigation").filter(room=room_id))


def find_room(key: str) -> Room | None:
    return next(iter(_rooms(key)), None)


def find_seat(token: str, room_key: str) -> Seat | None:
    return next(iter(_seats(room_key, token)), None) if token else None


def open_seat(visitor: Visitor | None) -> Seat | None:
    """The visitor's latest seat in a room that is still running."""
    if visitor is None:
        return None
    seats = visitor.seats.filter(removed=False, carried_on=False, room__closed=False)
    return seats.select_related("room").order_by("id").last()


def lock_room(room: Room) -> Room:
    for locked in _locked_rooms(room.pk):
        return locked
    raise Http404


def check_door(room: Room) -> None:
    if room.closed:
        raise Refused(CLOSED)
    if room.door_locked:
        raise Refused("This room is not taking new players. Ask your host to unlock the door.")
    # The count of seats given is free to read, and is all that a room with space needs.
    if room.seats_given >= room.capacity and players_in(room) >= room.capacity:
        raise Refused("This room is full. Ask your host to make more space.")


def players_in(room: Room) -> int:
    return room.seats.filter(removed=False).count()


@transaction.atomic
def join(room: Room, visitor: Visitor, now: datetime, team_name: str = "") -> Seat:
    room = lock_room(room)
    if seat := find_seat(visitor.token, room.key):
        return seat
    check_door(room)
    alias = codes.alias(room.key, room.seats_given)
    if room.is_talk:
        [team] = _teams(room.pk)
    else:
        team = _named_team(room, team_name, now) if room.in_teams else add_team(room, alias, now)
    room.seats_given += 1
    room.save(update_fields=["seats_given"])
    return Seat.objects.create(room=room, visitor=visitor, team=team, alias=alias)


def add_team(room: Room, name: str, now: datetime) -> Team:
    game = Investigation.objects.create(case_id=room.case_id, edition_id=room.edition_id)
    return room.teams.create(name=name, investigation=game, acted_at=now)


def check_space(team: Team) -> None:
    if team.seats.filter(removed=False).count() >= LARGEST_TEAM:
        raise InputError(
            f"That team has {LARGEST_TEAM} players, which is the most. Choose another."
        )


def one_line(typed: str) -> str:
    """Without control characters, which can hide text or turn a line around."""
    return " ".join("".join(c for c in typed if c.isprintable() or c.isspace()).split())


def _named_team(room: Room, typed: str, now: datetime) -> Team:
    """Teammates who type the same name at the same moment end up together."""
    name = one_line(typed)
    if not 0 < len(name) <= LONGEST_TEAM_NAME:
        raise InputError(f"Choose a team, or name a new one in 1 to {LONGEST_TEAM_NAME} letters.")
    for team in _teams(room.pk):
        if team.name.casefold() == name.casefold():
            check_space(team)
            return team
    return add_team(room, name, now)


def check_over(seat: Seat) -> None:
    if not (seat.room.closed or Play(seat.team.investigation).progress.closed):
        raise Refused("The room is still on the case. You can carry on alone once it is over.")


@transaction.atomic
def carry_on_alone(seat: Seat) -> None:
    """Gives the player a copy of the shared game, once."""
    check_over(seat)
    if not Seat.objects.filter(pk=seat.pk, carried_on=False).update(carried_on=True):
        return
    game = Investigation.objects.get(pk=seat.team.investigation_id)
    records: list[Accusation | GateTrial] = [*game.accusations.all(), *game.trials.all()]
    game.pk, game.visitor_id = None, seat.visitor_id
    game.save(force_insert=True)
    for record in records:
        record.pk, record.investigation = None, game
        record.save(force_insert=True)
