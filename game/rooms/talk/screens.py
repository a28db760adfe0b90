"""A talk's three screens. Each is rendered once for a version of the room, whoever is watching."""

from functools import lru_cache

from django.template.loader import render_to_string

from game.rooms.live.frames import Parts
from game.rooms.models import Room, Vote
from game.rooms.seats import players_in
from game.rooms.talk import slides
from game.rooms.talk.deck import EXTRAS, Pace
from game.rooms.talk.state import Running
from game.rooms.timings import part_of_talk

PARTS = {
    "phone": ("phone", "recap"),
    "stage": ("slide", "status", "controls"),
    "console": ("notes", "status", "controls"),
}


def talk_parts(room: Room, screen: str) -> Parts:
    parts = _rendered(room, room.key, room.version, screen)
    if screen == "phone":
        return parts
    voted = Vote.objects.filter(poll__room=room, poll__tally__isnull=True).count()
    counts = {"joined": players_in(room), "voted": voted}
    return {**parts, "turnout": render_to_string("rooms/talk/turnout.html", counts)}


@lru_cache(maxsize=64)
def _rendered(room: Room, key: str, version: int, screen: str) -> Parts:
    running = Running(room)
    talk, play = running.talk, running.play
    slide = talk.showing
    if screen == "phone" and running.is_voting:
        # The ballot stays on the phones while the stage goes back over the evidence.
        slide = talk.slides[-1]
    context = {
        **slides.context_of(running, slide),
        "room": room,
        "running": running,
        "talk": talk,
        "play": play,
        "case": play.case,
        "slide": slide,
        "slide_template": f"rooms/slides/{slide.kind}.html",
        "is_extra": slide.kind in EXTRAS,
        "run": slides.run_behind(play, slide),
        "on_phone": screen == "phone",
        "coming": None if running.ahead is None else talk.slides[running.ahead],
        "paces": list(Pace),
        "part": part_of_talk(play.case, {shown.kind for shown in talk.slides[: talk.cursor + 1]}),
        "open_question": running.poll and slides.ballot_paper(running, running.poll),
    }
    return {part: render_to_string(f"rooms/talk/{part}.html", context) for part in PARTS[screen]}
