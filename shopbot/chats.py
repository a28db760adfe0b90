"""A visitor's conversations with ShopBot."""

import uuid
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse
from django.utils.module_loading import import_string

from costlab.core.schema import InputError
from costlab.core.trace import Trace
from shopbot.engine.agent import answer
from shopbot.engine.release import Release
from shopbot.engine.suite import Exchange
from shopbot.engine.synthetic.source import SyntheticSource
from shopbot.errors import TooFast
from shopbot.fixtures import current_world
from shopbot.journey.replay import Lane, Replay
from shopbot.models import Conversation, Turn, Visitor

HEALTHY = "healthy"
MOST_TURNS = 30
MOST_QUESTIONS_A_MINUTE = 60


@dataclass(frozen=True)
class Offer:
    label: str
    release: Release


def releases_for(visitor: Visitor | None) -> dict[str, Offer]:
    healthy = Offer("Healthy", current_world().healthy)
    return {HEALTHY: healthy, **import_string(settings.CHAT_RELEASES)(visitor)}


def conversation_for(
    visitor: Visitor, conversation_id: uuid.UUID, customer: str, release: str, now: datetime
) -> Conversation:
    """The conversation with this id, or an unsaved new one if the customer or release differs."""
    own = visitor.conversations.filter(customer=customer, release=release)
    new_id = uuid.uuid5(conversation_id, f"{visitor.token} {customer} {release}")
    return own.filter(id__in=[conversation_id, new_id]).first() or Conversation(
        id=new_id, visitor=visitor, customer=customer, release=release, created_at=now
    )


def ask(conversation: Conversation, question: str, ticket: uuid.UUID, now: datetime) -> Turn:
    """Answer and store a question. Sent twice on one `ticket`, it is still answered once."""
    turn_id = uuid.uuid5(ticket, f"{conversation.id} {question!a}")
    earlier = list(Turn.objects.filter(conversation_id=conversation.id))
    if repeated := [turn for turn in earlier if turn.id == turn_id]:
        return repeated[0]
    if len(earlier) >= MOST_TURNS:
        raise InputError(f"A chat holds {MOST_TURNS} questions. Start a new chat to ask more.")
    recent = Turn.objects.filter(
        conversation__visitor=conversation.visitor, created_at__gt=now - timedelta(minutes=1)
    )
    if recent.count() >= MOST_QUESTIONS_A_MINUTE:
        raise TooFast("That is a lot of questions. Wait a minute, then ask again.")
    elapsed = (now - conversation.created_at).total_seconds()
    trace = _answer(conversation, question, [turn.trace for turn in earlier], elapsed)
    with transaction.atomic():
        conversation.save()
        turn, _ = conversation.turns.get_or_create(
            id=turn_id, defaults={"packed_trace": Turn.pack(trace), "created_at": now}
        )
    return turn


def find_replay(visitor: Visitor | None, reference: str) -> Replay | None:
    try:
        turn = Turn.objects.get(id=reference, conversation__visitor=visitor)
    except (Turn.DoesNotExist, ValidationError):
        return None
    chat = reverse("chat", args=[turn.conversation_id])
    lane = Lane("This answer", turn.trace)
    return Replay(str(turn.id), (lane,), f"{chat}#turn-{turn.id}")


def _answer(
    conversation: Conversation, question: str, earlier: list[Trace], elapsed: float
) -> Trace:
    world = current_world()
    offer = releases_for(conversation.visitor).get(conversation.release)
    if offer is None:
        raise InputError("That release is not on offer. Choose another.")
    source = SyntheticSource(world)
    for trace in earlier:
        source.remember(trace)
    # A simulated answer takes simulated time, which a quick typist could otherwise overtake.
    finished = max((trace.calls[0].at + trace.seconds for trace in earlier), default=0)
    history = [Exchange(question=trace.question, answer=trace.answer) for trace in earlier]
    at = round(max(elapsed, finished), 3)
    return answer(world, offer.release, source, conversation.customer, question, history, at)
