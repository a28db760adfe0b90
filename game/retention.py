"""Removes what has outlived the time that it was promised, and what can be made again."""

from contextlib import suppress
from datetime import date, timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404

from game.models import StoredEdition, StoredWorld
from game.rooms.actions import delete_room
from game.rooms.models import Room
from game.shelf import current_shelf
from shopbot.models import Spend, StoredRun, StoredTrace, Visitor

MOST_TRACES = 50_000
AT_ONCE = 100
"""So that no player's action waits long for the database."""


def sweep(today: date) -> None:
    _in_batches(Visitor.objects.filter(kept_until__lt=today))
    for room in Room.objects.filter(hosts=None).exclude(seats__visitor__id__gt=0):
        with suppress(Http404):
            delete_room(room)
    _in_batches(Spend.objects.filter(created_at__date__lt=today - timedelta(settings.KEEP_DAYS)))
    for oldest_kept in StoredTrace.objects.order_by("-id").values_list("id", flat=True)[
        MOST_TRACES - 1 : MOST_TRACES
    ]:
        _in_batches(StoredRun.objects.filter(traces__index=0, traces__id__lt=oldest_kept), 5)
    on_offer = [edition.key for edition in current_shelf().editions.values()]
    unused = StoredEdition.objects.filter(investigation=None, room=None, realtrial=None)
    _in_batches(unused.exclude(key__in=on_offer))
    _in_batches(StoredWorld.objects.filter(storededition=None))


def _in_batches(rows: QuerySet[Any], size: int = AT_ONCE) -> None:
    keys = list(rows.values_list("pk", flat=True))
    for start in range(0, len(keys), size):
        # Asked again, in case somebody has come back since.
        with transaction.atomic():
            rows.filter(pk__in=keys[start : start + size]).delete()
