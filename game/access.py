"""What a player's progress lets them see in ShopBot's own pages: releases and replays."""

from django.db.models import Q

from game.addresses import find_play
from game.editions import current_editions
from game.models import Investigation
from game.replays import replay_of
from shopbot.chats import Offer
from shopbot.journey.replay import Replay
from shopbot.models import Visitor


def chat_releases(visitor: Visitor | None) -> dict[str, Offer]:
    """Each case's shipped release, and its fix once the visitor has closed it."""
    closed = _closed_cases(visitor) if visitor else set()
    offers = {}
    for name, edition in current_editions().items():
        dossier, case = edition.dossier, edition.case
        offers[name] = Offer(f"{case.shipped.name}, as shipped", dossier.shipped)
        if name in closed:
            fixed = dossier.fixed(case.variant(case.fix))
            offers[f"{name}.fixed"] = Offer(f"{case.shipped.name}, fixed", fixed)
    return offers


def _closed_cases(visitor: Visitor) -> set[str]:
    shared = visitor.seats.filter(removed=False).values("team__investigation")
    games = Investigation.objects.filter(Q(visitor=visitor) | Q(pk__in=shared), trials__closes=True)
    return set(games.values_list("case_id", flat=True))


def find_replay(visitor: Visitor, reference: str) -> Replay | None:
    """`reference` is "address/run/index"."""
    address, run, index, *rest = (*reference.split("/"), "", "")
    play = find_play(visitor.token, address) if address.isprintable() and not any(rest) else None
    return replay_of(play, run, index) if play else None
