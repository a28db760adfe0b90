"""What the pages of a case share: finding the game, guarding the stages, and the frame."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from game.addresses import find_play
from game.play import Play
from game.rules import Stage
from shopbot.errors import go_to
from shopbot.visitors import View, token_in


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
        def guarded(request: HttpRequest, address: str, **kwargs: Any) -> HttpResponse:
            play = find_play(token_in(request.COOKIES), address)
            if play is None or not play.is_self_paced:
                return go_to(request, reverse("map", args=[address]))
            if not play.progress.may_enter(stage) or (closed and not play.progress.closed):
                return go_to(request, play.next_url)
            return view(request, play, **kwargs)

        return guarded

    return decorate


def show(request: HttpRequest, play: Play, stage: Stage, page: str, **context: Any) -> HttpResponse:
    frame = {"play": play, "case": play.case, "stage": stage, "places": places(play)}
    return render(request, f"game/{page}", {**frame, **context})
