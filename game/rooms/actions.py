"""What a host can do to any room."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from typing import Any

from django.db import transaction

from game.editions import Edition
from game.models import Investigation
from game.rooms.codes import ROOM_CODE_LENGTH, new_code
from game.rooms.live.relay import announce
from game.rooms.models import Room, Talk
from game.rooms.seats import add_team, lock_room
from game.rooms.talk.slides import OPENING
from shopbot.models import Visitor, new_secret

CLONED = ("kind", "title", "capacity", "in_teams", "address", "locked_from")


@contextmanager
def changing(room: Room) -> Iterator[Room]:
    """The room as it is now, locked. On commit it is saved, and every screen hears of it."""
    with transaction.atomic():
        fresh = lock_room(room)
        yield fresh
        fresh.version += 1
        fresh.save()
        transaction.on_commit(partial(announce, room.key))


def change(room: Room, **fields: Any) -> None:
    with changing(room) as room:
        for name, value in fields.items():
            setattr(room, name, value)


@transaction.atomic
def create_room(host: Visitor, edition: Edition, now: datetime, **settings: Any) -> Room:
    code = new_code(ROOM_CODE_LENGTH)
    while Room.objects.filter(code=code).exists():
        code = new_code(ROOM_CODE_LENGTH)
    room = Room.objects.create(
        key=secrets.token_hex(8),
        code=code,
        case_id=edition.case.id,
        edition=edition.store(),
        **settings,
    )
    room.hosts.add(host)
    if room.is_talk:
        team = add_team(room, "The room", now)
        Talk.objects.create(room=room, team=team, deck=OPENING)
    return room


@transaction.atomic
def clone_room(room: Room, host: Visitor, edition: Edition, now: datetime) -> Room:
    """The same settings and hosts, with a new code and no players."""
    clone = create_room(host, edition, now, **{name: getattr(room, name) for name in CLONED})
    clone.hosts.add(*room.hosts.all())
    return clone


def dismiss_other_hosts(room: Room, host: Visitor) -> None:
    with changing(room) as room:
        room.host_key = new_secret()
        room.hosts.set([host])


@transaction.atomic
def delete_room(room: Room) -> None:
    """With its seats, votes and games. Copies that players carried on alone are theirs."""
    room = lock_room(room)
    Investigation.objects.filter(team__room=room).delete()
    transaction.on_commit(partial(announce, room.key))
    room.delete()
