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
from costlab.core.trace import SYNTHETIC, Trace
from shopbot.engine.agent import answer, clean_question
from shopbot.engine.release import Release
from shopbot.engine.suite import Exchange
from shopbot.engine.synthetic.source import SyntheticSource
from shopbot.engine.world import World
from shopbot.errors import TooFast
from shopbot.fixtures import current_world
from shopbot.journey.replay import Lane, Replay
from shopbot.live import jobs
from shopbot.models import Conversation, PendingTurn, Turn, Visitor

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
    visitor: Visitor, conversation_id: uuid.UUID, now: datetime, **choices: str
) -> Conversation:
    """The one with this id, or an unsaved new one if its customer, release or source differs."""
    new_id = uuid.uuid5(conversation_id, f"{visitor.token} {sorted(choices.items())}")
    own = visitor.conversations.filter(id__in=[conversation_id, new_id], **choices)
    return own.first() or Conversation(id=new_id, visitor=visitor, created_at=now, **choices)


def turns_in(**where: object) -> list[Turn | PendingTurn]:
    # In this order, so that an answer that arrives between the two queries is not missed.
    found: list[Turn | PendingTurn] = [*PendingTurn.objects.filter(**where)]
    found += Turn.objects.filter(**where)
    return sorted({turn.id: turn for turn in found}.values(), key=lambda turn: turn.created_at)


def ask(
    conversation: Conversation, question: str, ticket: uuid.UUID, now: datetime
) -> Turn | PendingTurn:
    """Answer and store a question. Sent twice on one `ticket`, it is still answered once."""
    turn_id = uuid.uuid5(ticket, f"{conversation.id} {question!a}")
    visitor, earlier = conversation.visitor, turns_in(conversation_id=conversation.id)
    if repeated := [turn for turn in earlier if turn.id == turn_id]:
        return repeated[0]
    if len(earlier) >= MOST_TURNS:
        raise InputError(f"A chat holds {MOST_TURNS} questions. Start a new chat to ask more.")
    recent = {"conversation__visitor": visitor, "created_at__gt": now - timedelta(minutes=1)}
    asked = sum(kind.objects.filter(**recent).count() for kind in (Turn, PendingTurn))
    if asked >= MOST_QUESTIONS_A_MINUTE:
        raise TooFast("That is a lot of questions. Wait a minute, then ask again.")
    offer = releases_for(visitor).get(conversation.release)
    if offer is None:
        raise InputError("That release is not on offer. Choose another.")
    world, traces = current_world(), [turn.trace for turn in earlier if isinstance(turn, Turn)]
    history = [Exchange(question=t.question, answer=t.answer) for t in traces if not t.failure]
    errand = jobs.Errand(turn_id, conversation, offer.release, clean_question(question), history)
    if conversation.source != SYNTHETIC:
        world.account(conversation.customer)
        jobs.start(visitor, conversation.source, world, [errand], now)
        return turns_in(id=turn_id)[0]
    trace = _simulate(world, errand, traces, (now - conversation.created_at).total_seconds())
    with transaction.atomic():
        conversation.save()
        turn, _ = conversation.turns.get_or_create(
            id=turn_id, defaults={"packed_trace": Turn.pack(trace), "created_at": now}
        )
    return turn


def find_replay(visitor: Visitor | None, reference: str) -> Replay | None:
    try:
        turn = Turn.objects.get(id=reference, conversation__visitor=visitor)
    except Turn.DoesNotExist, ValidationError:
        return None
    chat = reverse("chat", args=[turn.conversation_id])
    lane = Lane("This answer", turn.trace)
    return Replay(str(turn.id), (lane,), f"{chat}#turn-{turn.id}")


def _simulate(world: World, errand: jobs.Errand, earlier: list[Trace], elapsed: float) -> Trace:
    source = SyntheticSource(world)
    for trace in earlier:
        source.remember(trace)
    # A simulated answer takes simulated time, which a quick typist could otherwise overtake.
    finished = max((trace.calls[0].at + trace.seconds for trace in earlier), default=0)
    at, customer = round(max(elapsed, finished), 3), errand.conversation.customer
    return answer(world, errand.release, source, customer, errand.question, errand.history, at)
