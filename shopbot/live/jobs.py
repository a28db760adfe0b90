"""Live answers, each on a thread of its own, so that a slow model holds up no page."""

import logging
import threading
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from django.db import transaction
from django.utils import timezone

from costlab.core.schema import InputError
from costlab.core.trace import Trace
from costlab.providers.live import LiveSource, Provider
from shopbot.engine.agent import answer
from shopbot.engine.release import Release
from shopbot.engine.suite import Carrier, Exchange
from shopbot.engine.world import World
from shopbot.errors import Forbidden, Refused, TooFast
from shopbot.live import sources
from shopbot.live.clerk import by_clerk, leave_with_clerk
from shopbot.models import Conversation, PendingTurn, Turn, Visitor

MOST_AT_ONCE = 64
HEARTBEAT_SECONDS = 4
DAY_SECONDS = 86_400

_places = threading.BoundedSemaphore(MOST_AT_ONCE)
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Errand:
    turn_id: uuid.UUID
    conversation: Conversation
    release: Release
    question: str
    history: Sequence[Exchange] = ()
    carrier: Carrier = "up"


def start(visitor: Visitor, name: str, world: World, errands: list[Errand], now: datetime) -> None:
    """The errands are run in order. Given a second time, they are still run once."""
    if name not in sources.open_to(visitor):
        raise Forbidden(sources.NOT_YOURS)
    provider = sources.provider(name)
    if not _places.acquire(blocking=False):
        raise TooFast("The live model is busy with other players. Try again in a moment.")
    started = False
    try:
        if started := _enrol(visitor, errands, now):
            work = partial(_work, visitor, provider, world, errands)
            threading.Thread(target=work, name="live", daemon=True).start()
    finally:
        if not started:
            _places.release()


def clock() -> float:
    """A real cache is shared between chats, so a prompt's clock must not start again for each."""
    return round(time.time() % DAY_SECONDS, 3)


@transaction.atomic
def _enrol(visitor: Visitor, errands: list[Errand], now: datetime) -> bool:
    Visitor.objects.select_for_update().get(pk=visitor.pk)
    if any(kind.objects.filter(id=errands[0].turn_id).exists() for kind in (PendingTurn, Turn)):
        return False
    own = PendingTurn.objects.filter(conversation__visitor=visitor, problem="")
    if own.filter(alive_at__gt=now - PendingTurn.PATIENCE).exists():
        raise Refused("The live model is still on your last question. Wait for that answer first.")
    for errand in errands:
        errand.conversation.save()
        errand.conversation.pending.create(
            id=errand.turn_id, question=errand.question, created_at=now, alive_at=now
        )
    return True


def _work(visitor: Visitor, provider: Provider, world: World, errands: list[Errand]) -> None:
    ids, done = [errand.turn_id for errand in errands], threading.Event()
    problem = "This was not asked, because the answer before it failed."
    try:
        threading.Thread(target=_beat, args=(ids, done), name="heartbeat", daemon=True).start()
        for errand in errands:
            source = LiveSource(
                provider, sources.ledger_for(visitor, provider.name), partial(_tell, errand.turn_id)
            )
            who, asked = errand.conversation.customer, errand.question
            trace = answer(
                world, errand.release, source, who, asked, errand.history, clock(), errand.carrier
            )
            _store(errand, trace)
            if trace.failure:
                break
    except InputError as refusal:
        problem = str(refusal)
    except Exception:
        _log.exception("A live answer broke.")
        problem = "Something broke on our side, so there is no answer."
    finally:
        done.set()
        _places.release()
    _update(ids, problem=problem)


def _beat(ids: list[uuid.UUID], done: threading.Event) -> None:
    while not done.wait(HEARTBEAT_SECONDS):
        _update(ids)


def _tell(turn_id: uuid.UUID, progress: str) -> None:
    _update([turn_id], progress=progress)


def _update(ids: list[uuid.UUID], **fields: Any) -> None:
    """No call waits for this."""
    pending = PendingTurn.objects.filter(id__in=ids)
    leave_with_clerk(lambda: pending.update(alive_at=timezone.now(), **fields))


@by_clerk
@transaction.atomic
def _store(errand: Errand, trace: Trace) -> None:
    pending = PendingTurn.objects.get(id=errand.turn_id)
    errand.conversation.turns.create(
        id=pending.id, packed_trace=Turn.pack(trace), created_at=pending.created_at
    )
    pending.delete()
