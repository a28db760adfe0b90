import uuid
from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import push_url, reswap, retarget

from costlab.core.schema import InputError
from costlab.core.trace import SYNTHETIC
from shopbot import chats
from shopbot.errors import go_to, is_htmx
from shopbot.fixtures import current_world
from shopbot.live import sources
from shopbot.models import Conversation, PendingTurn, Visitor
from shopbot.visitors import find_visitor, with_visitor

RECENT_CHATS = 5


class Envelope(forms.Form):
    """Everything in the chat form but the question, which the engine checks."""

    conversation = forms.UUIDField()
    ticket = forms.UUIDField()
    customer = forms.CharField(max_length=60)
    release = forms.CharField(max_length=80)
    source = forms.CharField(max_length=30, required=False)


@require_safe
def chat(request: HttpRequest, conversation_id: uuid.UUID | None = None) -> HttpResponse:
    visitor = find_visitor(request.COOKIES)
    conversation = None
    if conversation_id:
        if visitor is None:
            raise Http404
        conversation = get_object_or_404(visitor.conversations, id=conversation_id)
    return render(request, "shopbot/chat.html", _page(visitor, conversation, request.GET))


@require_POST
@with_visitor
def ask(request: HttpRequest, visitor: Visitor) -> HttpResponse:
    envelope = Envelope(request.POST)
    if not envelope.is_valid():
        raise InputError("That form is incomplete. Reload the page and ask again.")
    sent, now = envelope.cleaned_data, timezone.now()
    question = request.POST.get("suggested") or request.POST.get("question", "")
    conversation = chats.conversation_for(
        visitor,
        sent["conversation"],
        now,
        customer=sent["customer"],
        release=sent["release"],
        source=sent["source"] or SYNTHETIC,
    )
    turn = chats.ask(conversation, question, sent["ticket"], now)
    url = reverse("chat", args=[conversation.id])
    if not is_htmx(request):
        return go_to(request, f"{url}#turn-{turn.id}")
    context = {"turn": turn, "conversation_id": conversation.id, "ticket": uuid.uuid4()}
    response = render(request, "shopbot/chat.html#answered", context)
    if conversation.id == sent["conversation"]:
        return response
    # A new conversation replaces whatever the page was showing.
    return push_url(reswap(retarget(response, "#turns"), "innerHTML"), url)


@require_safe
def turn(request: HttpRequest, turn_id: uuid.UUID) -> HttpResponse:
    """Asked for again and again while a live model works."""
    found = chats.turns_in(id=turn_id, conversation__visitor=find_visitor(request.COOKIES))
    if not found:
        raise Http404
    if isinstance(found[0], PendingTurn) and not found[0].failure:
        progress = render(request, "shopbot/chat.html#progress", {"turn": found[0]})
        return reswap(retarget(progress, "this"), "innerHTML")
    return render(request, "shopbot/chat.html#turn", {"turn": found[0]})


def _page(
    visitor: Visitor | None, conversation: Conversation | None, wanted: QueryDict
) -> dict[str, Any]:
    shop = current_world().shop
    releases = chats.releases_for(visitor)
    recent = visitor.conversations.order_by("-created_at")[:RECENT_CHATS] if visitor else []
    return {
        "turns": chats.turns_in(conversation=conversation) if conversation else [],
        "conversation_id": conversation.id if conversation else uuid.uuid4(),
        "ticket": uuid.uuid4(),
        "customer": conversation.customer if conversation else shop.default_customer,
        "release": conversation.release if conversation else wanted.get("release"),
        "source": conversation.source if conversation else wanted.get("source"),
        "live_sources": list(sources.open_to(visitor)),
        "accounts": shop.accounts,
        "releases": releases,
        "suggestions": shop.suggested_questions,
        "recent": [
            (chat, releases[chat.release].label if chat.release in releases else chat.release)
            for chat in recent
            if chat != conversation
        ],
    }
