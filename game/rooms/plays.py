"""A shared game, as one of its players may use it."""

from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.functional import cached_property

from game.models import Investigation
from game.play import Play
from game.rooms import limits
from game.rooms.live.frames import Frame
from game.rooms.models import Seat, Team
from game.rooms.seats import CLOSED
from game.rooms.workshop.strip import strip_parts
from game.rules import Stage
from shopbot.errors import Refused

ADDRESS_PREFIX = "room_"
"""No case's id has an underscore."""


class SharedPlay(Play):
    def __init__(self, seat: Seat, investigation: Investigation) -> None:
        super().__init__(investigation)
        self.seat = seat
        self.is_self_paced = not seat.room.is_talk

    @property
    def address(self) -> str:
        return ADDRESS_PREFIX + self.seat.room.key

    @property
    def journey_aside(self) -> str:
        """A phone that is watching a replay must still hear that a vote has opened."""
        room = self.seat.room
        return render_to_string("rooms/talk/call_back.html", {"room": room}) if room.is_talk else ""

    @cached_property
    def strip(self) -> Frame:
        return Frame(self.seat.room.version, strip_parts(self.seat, self))

    def begin_action(self, opens: Stage | None) -> SharedPlay:
        room = self.seat.room
        if room.is_talk:
            raise Refused("In a talk, the room decides by vote.")
        if room.closed:
            raise Refused(CLOSED)
        if room.paused:
            raise Refused("Your host has paused the room. Nothing was lost.")
        if opens and room.locked_stage and opens >= room.locked_stage:
            raise Refused(f"Your host has not unlocked the {opens.label} yet. No Life was lost.")
        limits.count_action(self.seat.pk)
        fresh = SharedPlay(self.seat, self.lock())
        Team.objects.filter(pk=self.seat.team_id).update(acted_at=timezone.now())
        return fresh


def play_at(seat: Seat) -> SharedPlay:
    return SharedPlay(seat, seat.team.investigation)
