"""The live strip above a workshop player's pages."""

from django.template.loader import render_to_string

from game.play import Play
from game.rooms.live.frames import Parts
from game.rooms.models import Seat


def strip_parts(seat: Seat, play: Play) -> Parts:
    context = {"room": seat.room, "seat": seat, "team": seat.team, "play": play}
    return {
        part: render_to_string(f"rooms/workshop/{part}.html", context)
        for part in ("host_says", "team_news")
    }
