"""A workshop's live screens: the host's board, the wall, and each player's strip."""

import time
from collections.abc import Collection
from datetime import datetime
from functools import lru_cache

from django.template.loader import render_to_string
from django.utils import timezone

from game.editions import stored_edition
from game.rooms.live.frames import Parts
from game.rooms.models import Room, Seat
from game.rooms.plays import play_at
from game.rooms.seats import players_in
from game.rooms.workshop.standings import standings
from game.rules import Stage

BOARD_SECONDS = 2
LOCKABLE = (Stage.LAB, Stage.VERDICT)


def board_parts(room: Room) -> Parts:
    """Drawn every few seconds, so that a player's action costs the same in any size of room."""
    return _board(room, room.key, room.version, int(time.time() // BOARD_SECONDS))


@lru_cache(maxsize=8)
def _board(room: Room, key: str, version: int, moment: int) -> Parts:
    rows = sorted(standings(room, timezone.now()), key=lambda row: not row.trouble)
    context = {
        "room": room,
        "rows": rows,
        "players": sum(len(row.players) for row in rows),
        "stuck": sum(bool(row.trouble) for row in rows),
        "solved": sum(row.play.progress.closed for row in rows),
        "removed": room.seats.filter(removed=True).exclude(visitor=None).order_by("id"),
        "lockable": LOCKABLE,
    }
    parts = ("switches", "standings")
    return {part: render_to_string(f"rooms/workshop/{part}.html", context) for part in parts}


def wall_parts(room: Room) -> Parts:
    context = {"room": room, "case": stored_edition(room.edition_id).case}
    return {
        "slide": render_to_string("rooms/workshop/wall.html", context),
        "turnout": render_to_string("rooms/talk/turnout.html", {"joined": players_in(room)}),
    }


def player_parts(room: Room, visitor_ids: Collection[int | None]) -> dict[int | None, Parts]:
    """The strip of each of these visitors who still has a seat."""
    seats = room.seats.filter(visitor__in=visitor_ids, removed=False)
    return {
        visitor_id: _strip(room.key, room.version, seat_id, acted_at)
        for visitor_id, seat_id, acted_at in seats.values_list("visitor", "id", "team__acted_at")
    }


@lru_cache(maxsize=2048)
def _strip(key: str, version: int, seat_id: int, acted_at: datetime) -> Parts:
    return play_at(
        Seat.objects.select_related("room", "team__investigation").get(pk=seat_id)
    ).strip.parts
