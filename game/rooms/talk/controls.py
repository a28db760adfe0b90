"""The presenter's controls."""

from collections.abc import Callable
from datetime import datetime

from django.db import transaction

from costlab.core.schema import InputError
from game import actions
from game.rooms.actions import changing
from game.rooms.models import Room
from game.rooms.seats import lock_room
from game.rooms.talk import moves, polls, slides
from game.rooms.talk.deck import EXTRAS, Kind, Pace, Slide, following, with_detour
from game.rooms.talk.plot import Move, Subject
from game.rooms.talk.state import Running

Control = Callable[[Running, str, datetime], None]


@transaction.atomic
def operate(room: Room, command: str, version_seen: str, now: datetime) -> None:
    """`command` is "name" or "name:value". One sent from an outdated screen does nothing.

    So a retry, or two hosts who click together, move the talk only once.
    """
    name, _, value = command.partition(":")
    if name not in CONTROLS:
        raise InputError("There is no such control.")
    if version_seen != str(lock_room(room).version):
        return
    with changing(room) as room:
        running = Running(room)
        CONTROLS[name](running, value, now)
        talk, play = running.talk, running.play
        talk.started_at = (talk.started_at or now) if talk.cursor else None
        if talk.showing.kind is Kind.BRIEF:
            actions.accept_brief(play)
        elif talk.showing.kind is Kind.SCENE:
            actions.reproduce(play)
        talk.save()


def _next(running: Running, value: str, now: datetime) -> None:
    talk = running.talk
    ahead = following(talk.slides, talk.cursor, running.pace, skip_section=value == "section")
    if ahead is None:
        _show(running, moves.make(running.move, running, now))
    else:
        talk.cursor = ahead


def _back(running: Running, value: str, now: datetime) -> None:
    """Shows the slide before. It undoes nothing."""
    running.talk.cursor = max(running.talk.cursor - 1, 0)


def _again(running: Running, value: str, now: datetime) -> None:
    if not (running.ballot and running.ballot.decides) or running.is_voting:
        raise InputError("A second round follows a deciding vote that has just closed.")
    _show(running, moves.make(Move.VOTE_AGAIN, running, now))


def _rethink(running: Running, value: str, now: datetime) -> None:
    if not running.poll or running.poll.subject != Subject.CHARGE:
        raise InputError("The room is not choosing a change.")
    _show(running, moves.make(Move.ASK_SUSPECT, running, now))


def _extend(running: Running, value: str, now: datetime) -> None:
    if not running.poll or not running.is_voting:
        raise InputError("No vote is open.")
    running.poll.due_at = max(running.poll.due_at, now) + polls.EXTRA_TIME
    running.poll.save(update_fields=["due_at"])


def _pick(running: Running, option: str, now: datetime) -> None:
    if not running.poll or option not in running.choices:
        raise InputError("You can pick only among those tied, or after a show of hands.")
    polls.close(running.poll)
    running.poll.picked = option
    running.poll.save(update_fields=["picked"])


def _hands(running: Running, value: str, now: datetime) -> None:
    running.talk.by_hands = value == "on"


def _pace(running: Running, value: str, now: datetime) -> None:
    if value not in list(Pace):
        raise InputError("There is no such pace.")
    running.talk.pace = running.pace = Pace(value)
    if running.pace is not Pace.FULL and running.talk.showing.kind in EXTRAS:
        _next(running, "section", now)


def _hint(running: Running, value: str, now: datetime) -> None:
    actions.take_hint(running.play, str(len(running.play.hints)))


def _recall(running: Running, layer: str, now: datetime) -> None:
    play = running.play
    known = play.progress.reproduced and layer in play.case.suspects
    _detour(running, slides.exhibits(play, layer) if known else [])


def _replay(running: Running, run: str, now: datetime) -> None:
    _detour(running, slides.journey(running.play, run))


def _detour(running: Running, detour: list[Slide]) -> None:
    if not detour:
        raise InputError("The room has not reached that yet.")
    talk = running.talk
    talk.deck = with_detour(talk.slides, talk.cursor, detour)
    talk.cursor += 1


def _show(running: Running, earned: list[Slide]) -> None:
    talk = running.talk
    talk.cursor = len(talk.deck) if earned else len(talk.deck) - 1
    talk.deck = [*talk.deck, *earned]


CONTROLS: dict[str, Control] = {
    "next": _next,
    "back": _back,
    "again": _again,
    "rethink": _rethink,
    "extend": _extend,
    "pick": _pick,
    "hands": _hands,
    "pace": _pace,
    "hint": _hint,
    "recall": _recall,
    "replay": _replay,
}
