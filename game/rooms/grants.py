"""Who may use a live source: a host, and the players of a room that a host has granted one to."""

from game.rooms.hosts import is_host
from game.rooms.models import Room
from shopbot.live.ledger import Cap
from shopbot.models import Visitor


def cap_of(room: Room) -> Cap:
    return Cap(f"room {room.key}", room.live_cap, "This room's live budget")


def open_to(visitor: Visitor, sources: list[str]) -> dict[str, list[Cap]]:
    if is_host(visitor):
        return {name: [] for name in sources}
    rooms = Room.objects.filter(
        live_source__in=sources, closed=False, seats__visitor=visitor, seats__removed=False
    )
    return {room.live_source: [cap_of(room)] for room in rooms.order_by("id")}
