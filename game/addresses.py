"""A game's address in a URL: a case's id for a solo game, or a room's key for a shared one."""

from game.play import Play
from game.rooms.plays import ADDRESS_PREFIX, play_at
from game.rooms.seats import find_seat


def room_key(address: str) -> str | None:
    return address.removeprefix(ADDRESS_PREFIX) if address.startswith(ADDRESS_PREFIX) else None


def find_play(token: str, address: str) -> Play | None:
    key = room_key(address)
    if key is None:
        return Play.find(token, address)
    seat = find_seat(token, key)
    return play_at(seat) if seat and not seat.removed else None
