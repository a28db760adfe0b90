"""What the pages of a case share: finding the game, guarding the stages, and the frame."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from game.play import Play
from game.rules import Stage
from shopbot import pictures
from shopbot.engine.runs import Run
from shopbot.errors import go_to
from shopbot.visitors import View, find_visitor


@dataclass(frozen=True)
class Place:
    stage: Stage
    url: str | None
    """None while the place is locked."""


def places(play: Play | None) -> list[Place]:
    return [
        Place(stage, play.url(stage) if play and play.progress.may_enter(stage) else None)
        for stage in Stage
    ]


def needs(stage: Stage, *, closed: bool = False) -> Callable[[View], View]:
    """Hands the view the game in play, or sends back a player who has not got that far."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, case_id: str, **kwargs: Any) -> HttpResponse:
            play = Play.find(find_visitor(request.COOKIES), case_id)
            if play is None:
                return go_to(request, reverse("map", args=[case_id]))
            if not play.progress.may_enter(stage) or (closed and not play.progress.closed):
                return go_to(request, play.next_url)
            return view(request, play, **kwargs)

        return guarded

    return decorate


def show(request: HttpRequest, play: Play, stage: Stage, page: str, **context: Any) -> HttpResponse:
    frame = {"play": play, "case": play.case, "stage": stage, "places": places(play)}
    return render(request, f"game/{page}", {**frame, **context})


def body_of(healthy: Run, *stages: Run) -> pictures.Body:
    """The average chat of each run, as receipts."""
    return pictures.body(healthy.charge_per_case, [run.charge_per_case for run in stages])
