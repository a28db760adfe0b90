"""What a host should know before the audience arrives."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlsplit

from django.conf import settings
from django.db import connection
from django.db.models import F
from django.http import HttpRequest
from django.template.loader import render_to_string

from costlab.site import network
from game.rooms.live.frames import Parts
from game.rooms.models import Room
from game.rooms.seats import players_in

# A browser keeps up to six idle connections for a minute, beside its socket.
FILES_FOR_A_PHONE = 7
SPARE_FILES = 100
SLOW_WRITE_MS = 25
SAMPLE_WRITES = 5


@dataclass(frozen=True)
class Check:
    title: str
    status: str
    """PASS, WARN or BLOCK."""
    detail: str


def checks(request: HttpRequest, room: Room, *, redis_answers: bool) -> Iterator[Check]:
    yield _address(request, room)
    yield _door(room)
    yield _open_files(room)
    yield _writes(room)
    if settings.REDIS_URL:
        slow = "It does not answer. Rooms still work, but other processes lag by up to a second."
        yield Check("Redis", *(("PASS", "It answers.") if redis_answers else ("WARN", slow)))
    if settings.DEBUG:
        yield Check("Debug", "BLOCK", "Unset COSTLAB_DEBUG. It shows the server's insides to all.")


def reception_parts(room: Room, sockets: int) -> Parts:
    context = {"joined": players_in(room), "sockets": sockets}
    return {"reception": render_to_string("rooms/host/reception.html", context)}


def _address(request: HttpRequest, room: Room) -> Check:
    origin = network.origin_for_phones(request, room.address)
    if network.is_loopback(urlsplit(origin).hostname or ""):
        advice = (
            "This machine is on no network. Join one, and reload this page."
            if settings.LISTENS_ON_LAN
            else "Start the server with costlab serve --lan."
        )
        return Check("Address", "BLOCK", f"Only this machine can reach {origin}. {advice}")
    if origin.startswith("https:") and not request.is_secure():
        advice = "Open this page at that address. The proxy must set X-Forwarded-Proto."
        return Check("Address", "WARN", f"Phones will be sent to {origin}. {advice}")
    return Check("Address", "PASS", f"Phones will be sent to {origin}.")


def _door(room: Room) -> Check:
    space = room.capacity - players_in(room)
    if room.closed or room.door_locked or space <= 0:
        why = "closed" if room.closed else "locked" if room.door_locked else "full"
        return Check("Door", "BLOCK", f"Nobody can join, because the room is {why}.")
    return Check("Door", "PASS", f"It is open, with space for {space:,} more.")


def _open_files(room: Room) -> Check:
    limit = network.open_files_limit()
    if limit is None:
        return Check("Connections", "WARN", "This system does not say. Rehearse to find out.")
    found = f"The system allows {limit:,} at once"
    wanted = room.capacity * FILES_FOR_A_PHONE + SPARE_FILES
    if limit >= wanted:
        return Check("Connections", "PASS", f"{found}, which is enough for {room.capacity:,}.")
    return Check(
        "Connections",
        "WARN" if limit >= room.capacity + SPARE_FILES else "BLOCK",
        f"{found}, and {room.capacity:,} phones that join together may need {wanted:,}. "
        "Raise the hard limit on open files, or make the room smaller.",
    )


def _writes(room: Room) -> Check:
    start = time.perf_counter()
    for _ in range(SAMPLE_WRITES):
        Room.objects.filter(pk=room.pk).update(version=F("version") + 1)
    each = (time.perf_counter() - start) * 1000 / SAMPLE_WRITES
    found = f"{connection.display_name} saved a change in {each:.1f} ms."
    if each <= SLOW_WRITE_MS:
        return Check("Storage", "PASS", found)
    return Check("Storage", "WARN", f"{found} Votes will queue. Use a faster, local disk.")
