"""Four short pages for someone who has never seen a token. They keep no state."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_safe

from costlab.core.tokens import CHARACTERS_PER_TOKEN
from costlab.core.trace import Trace
from costlab.core.unknown import known_part
from game import prologue
from game.rooms.plays import play_at
from game.rooms.seats import open_seat
from game.shelf import first_edition
from shopbot.fixtures import current_world
from shopbot.visitors import find_visitor

QUESTIONS_OFFERED = 3
LONGEST_WORD = 30


@require_safe
def ask(request: HttpRequest) -> HttpResponse:
    shop = current_world().shop
    customer = shop.accounts[shop.default_customer].profile.display_name
    questions = shop.suggested_questions[:QUESTIONS_OFFERED]
    return _page(request, "ask", 1, customer=customer, questions=questions)


@require_safe
def receipt(request: HttpRequest, question: int) -> HttpResponse:
    trace = _trace(question)
    text, size = trace.question, CHARACTERS_PER_TOKEN
    scraps = [text[start : start + size] for start in range(0, len(text), size)]
    return _page(request, "receipt", 2, question=question, trace=trace, scraps=scraps)


@require_safe
def call(request: HttpRequest, question: int, number: int) -> HttpResponse:
    trace = _trace(question)
    if not 1 <= number <= len(trace.calls):
        raise Http404
    shown = trace.calls[number - 1]
    return _page(
        request,
        "call",
        3,
        question=question,
        number=number,
        calls=len(trace.calls),
        call=shown,
        prompt=trace.prompt(shown),
        scale=max(known_part(each.total) for each in trace.calls),
    )


@require_safe
def cache(request: HttpRequest, question: int) -> HttpResponse:
    trace = _trace(question)
    word = "".join(filter(str.isprintable, request.GET.get("word", ""))).strip()
    fits = 0 < len(word) <= LONGEST_WORD
    breakage = prologue.add_word(current_world(), trace, word) if fits else None
    error = "" if fits or "word" not in request.GET else f"Type 1 to {LONGEST_WORD} letters."
    return _page(request, "cache", 4, word=word, breakage=breakage, error=error)


def _trace(question: int) -> Trace:
    world = current_world()
    questions = world.shop.suggested_questions[:QUESTIONS_OFFERED]
    if question >= len(questions):
        raise Http404
    return prologue.trace_for(world, questions[question])


def _page(request: HttpRequest, name: str, step: int, **context: Any) -> HttpResponse:
    seat = open_seat(find_visitor(request.COOKIES))
    onward = (
        reverse("room", args=[seat.room.key])
        if seat
        else reverse("map", args=[first_edition().case.id])
    )
    # A workshop's strip stays, so that a pause or an announcement reaches these pages too.
    play = play_at(seat) if seat and not seat.room.is_talk else None
    return render(
        request,
        f"game/prologue/{name}.html",
        context | {"step": step, "onward": onward, "play": play},
    )
