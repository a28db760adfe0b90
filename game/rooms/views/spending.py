"""A host's live sources: the ledger, trying a case for real, and granting one to a room."""

import uuid
from decimal import Decimal
from typing import Any

from django import forms
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from costlab.core.schema import InputError
from costlab.providers.config import FILE_NAME
from game import real_trial
from game.rooms import actions
from game.rooms.models import Room
from game.rooms.views.common import for_hosts, for_site_hosts
from game.shelf import first_edition
from shopbot.errors import is_htmx
from shopbot.live import sources
from shopbot.models import PendingTurn, Spend, Visitor

RECENT = 20


class TrialForm(forms.Form):
    ticket = forms.UUIDField()
    source = forms.CharField(max_length=30)
    handbook = forms.BooleanField(required=False)


class GrantForm(forms.Form):
    source = forms.CharField(max_length=30)
    cap = forms.DecimalField(min_value=Decimal(0), max_value=Decimal(100_000), decimal_places=4)


@require_safe
@for_site_hosts
def overview(request: HttpRequest, host: Visitor) -> HttpResponse:
    context: dict[str, Any] = {
        "path": settings.DATA_DIR / FILE_NAME,
        "case": first_edition().case,
        "ticket": uuid.uuid4(),
        "trials": host.real_trials.order_by("-created_at")[:RECENT],
        "attempts": Spend.objects.order_by("-id")[:RECENT],
    }
    try:
        listed = [(name, each, _problem(name)) for name, each in sources.config().sources.items()]
        ready = [name for name, _, problem in listed if not problem]
        context |= {"sources": listed, "ready": ready, "cap": sources.overall_cap()}
    except InputError as error:
        context["problems"] = str(error).splitlines()
    return render(request, "rooms/host/live.html", context)


@require_POST
@for_site_hosts
def begin_trial(request: HttpRequest, host: Visitor) -> HttpResponse:
    form = TrialForm(request.POST)
    if not form.is_valid():
        raise InputError("That form is incomplete. Reload the page and try again.")
    ticket, source, handbook = (form.cleaned_data[name] for name in form.fields)
    trial = real_trial.begin(host, ticket, first_edition(), source, handbook, timezone.now())
    return redirect("real-trial", trial.id)


@require_safe
@for_site_hosts
def trial(request: HttpRequest, host: Visitor, trial_id: uuid.UUID) -> HttpResponse:
    found = get_object_or_404(host.real_trials, id=trial_id)
    healthy, shipped = sides = real_trial.sides_of(found)
    turns = [turn for side in sides for turn in side.turns]
    waiting = [turn for turn in turns if isinstance(turn, PendingTurn) and not turn.failure]
    failure = next((why for side in sides for why in side.failures), "")
    context: dict[str, Any] = {"trial": found, "sides": sides, "failure": failure}
    if waiting:
        context |= {"turn": waiting[0], "number": turns.index(waiting[0]) + 1, "of": len(turns)}
    elif not failure:
        context["finding"] = real_trial.explain(healthy, shipped, found.minimum_prefix)
    return render(request, f"rooms/host/real_trial.html{'#trial' * is_htmx(request)}", context)


@require_POST
@for_hosts()
def grant(request: HttpRequest, room: Room) -> HttpResponse:
    """Any host of the room may take a grant back. Only one who may spend can give it."""
    if "revoke" not in request.POST:
        return _give(request, room=room)
    actions.change(room, live_source="")
    return redirect("host-room", room.key)


@for_site_hosts
def _give(request: HttpRequest, host: Visitor, room: Room) -> HttpResponse:
    form = GrantForm(request.POST)
    if not form.is_valid():
        raise InputError("Choose a source, and give the cap in dollars, as in 0.25.")
    name = sources.provider(form.cleaned_data["source"]).name
    actions.change(room, live_source=name, live_cap=form.cleaned_data["cap"])
    return redirect("host-room", room.key)


def _problem(name: str) -> str:
    try:
        sources.provider(name)
    except InputError as error:
        return str(error)
    return ""
