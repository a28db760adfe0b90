"""What a workshop's host can do. Each sets a state, so each is safe to repeat."""

from datetime import datetime, timedelta

from costlab.core.schema import InputError
from game import actions
from game.play import Play
from game.rooms.actions import change, changing
from game.rooms.codes import RECOVERY_CODE_LENGTH, new_code
from game.rooms.models import Recovery, Room, Seat, Team
from game.rooms.seats import check_space, one_line
from game.rooms.workshop.screens import LOCKABLE
from shopbot.models import Visitor

LONGEST_ANNOUNCEMENT = 280
RECOVERY_TIME = timedelta(minutes=15)


def operate(room: Room, command: str, text: str, now: datetime) -> None:
    locks = {f"lock:{stage.slug}": stage for stage in LOCKABLE}
    if command in ("pause", "resume"):
        change(room, paused=command == "pause", resumed_at=now)
    elif command == "announce":
        if len(one_line(text)) > LONGEST_ANNOUNCEMENT:
            raise InputError(f"Keep an announcement to {LONGEST_ANNOUNCEMENT} characters.")
        change(room, announcement=one_line(text))
    elif command == "withdraw":
        change(room, announcement="")
    elif command in locks:
        change(room, locked_from=locks[command])
    elif command == "unlock":
        change(room, locked_from=None, resumed_at=now)
    else:
        raise InputError("There is no such control.")


def next_step(play: Play) -> str | None:
    """What `unlock_step` would do for a team, in words."""
    if play.progress.closed:
        return None
    if not play.progress.reproduced:
        return "Open the exhibits"
    answer = play.untested_answer
    return f"Test “{answer.title}”" if answer else "Send the fix to the gate"


def unlock_step(team: Team, step_seen: str, now: datetime) -> None:
    """Takes a stuck team's next step for them, unless it is no longer the one that the host saw."""
    with changing(team.room):
        play = Play(Play(team.investigation).lock())
        if step_seen != next_step(play):
            return
        if not play.progress.reproduced:
            actions.accept_brief(play)
            actions.reproduce(play)
        elif answer := play.untested_answer:
            actions.accuse(play, answer.layer, answer.id)
        else:
            actions.send_fix(play, play.case.variants[play.case.fix], now)
        team.unlocks, team.acted_at = team.unlocks + 1, now
        team.save(update_fields=["unlocks", "acted_at"])


def set_removed(seat: Seat, *, removed: bool) -> None:
    with changing(seat.room):
        Seat.objects.filter(pk=seat.pk).update(removed=removed)
        Recovery.objects.filter(seat=seat).delete()


def move(seat: Seat, team: Team) -> None:
    with changing(seat.room):
        if team != seat.team:
            check_space(team)
            Seat.objects.filter(pk=seat.pk).update(team=team)


def offer_recovery(seat: Seat, now: datetime) -> None:
    fresh = {"code": new_code(RECOVERY_CODE_LENGTH), "expires_at": now + RECOVERY_TIME}
    Recovery.objects.update_or_create(seat=seat, defaults=fresh)


def recover(code: str, visitor: Visitor, now: datetime) -> Room | None:
    """Moves a seat to this visitor. The old device loses it, and the code is spent."""
    offer = Recovery.objects.filter(code=code, expires_at__gt=now).first()
    if offer is None:
        return None
    with changing(offer.seat.room) as room:
        if not Recovery.objects.filter(pk=offer.pk, code=code).delete()[0]:
            return None
        # A player who lost their seat has often joined again as someone new.
        room.seats.filter(visitor=visitor).update(visitor=None, removed=True)
        room.seats.filter(pk=offer.seat_id).update(visitor=visitor, removed=False)
    return room
