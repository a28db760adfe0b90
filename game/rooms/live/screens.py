"""Who may watch each live screen, and what it shows now."""

from collections.abc import Collection, Mapping

from game.rooms.hosts import hosted_room
from game.rooms.live.frames import Audience, Frame, Parts
from game.rooms.models import Room
from game.rooms.preflight import reception_parts
from game.rooms.seats import find_room, find_seat
from game.rooms.talk.screens import talk_parts
from game.rooms.workshop.screens import board_parts, player_parts, wall_parts
from shopbot.visitors import find_visitor, token_in

HOST_SCREENS = {
    Room.Kind.TALK: ("stage", "console", "preflight"),
    Room.Kind.WORKSHOP: ("stage", "board", "preflight"),
}


def admit(cookies: Mapping[str, str], key: str, screen: str) -> tuple[Audience, int] | None:
    """The audience that these cookies belong to, and the room's version."""
    if screen != "player":
        visitor = find_visitor(cookies)
        room = hosted_room(visitor, key)
        if visitor and room and screen in HOST_SCREENS[Room.Kind(room.kind)]:
            return Audience(screen, visitor.pk), room.version
        return None
    seat = find_seat(token_in(cookies), key)
    if seat is None or seat.removed:
        return None
    audience = Audience("phone") if seat.room.is_talk else Audience(screen, seat.visitor_id)
    return audience, seat.room.version


def render(key: str, audiences: Collection[Audience], sockets: int) -> dict[Audience, Frame]:
    """A frame for each audience that is still entitled to one."""
    room = find_room(key)
    if room is None:
        return {}
    hosting = any(audience.screen not in ("phone", "player") for audience in audiences)
    hosts = set(room.hosts.values_list("id", flat=True)) if hosting else set()
    players = player_parts(room, [a.visitor_id for a in audiences if a.screen == "player"])
    frames = {}
    for audience in audiences:
        screen, visitor_id = audience
        if screen == "player":
            parts = players.get(visitor_id)
        else:
            entitled = screen == "phone" or visitor_id in hosts
            parts = parts_of(room, screen, sockets) if entitled else None
        if parts:
            frames[audience] = Frame(room.version, parts)
    return frames


def parts_of(room: Room, screen: str, sockets: int = 0) -> Parts:
    if screen == "preflight":
        return reception_parts(room, sockets)
    if room.is_talk:
        return talk_parts(room, screen)
    return board_parts(room) if screen == "board" else wall_parts(room)


def frame_of(room: Room, screen: str) -> Frame:
    return Frame(room.version, parts_of(room, screen))
