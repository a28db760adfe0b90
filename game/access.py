"""What a player's progress lets them see in ShopBot's own pages: releases and replays."""

from game.addresses import find_play
from game.career import Career
from game.replays import replay_of
from game.shelf import current_shelf
from shopbot.chats import Offer
from shopbot.journey.replay import Replay
from shopbot.models import Visitor


def chat_releases(visitor: Visitor | None) -> dict[str, Offer]:
    """Each case's shipped release, and its fix once the visitor has closed it."""
    closed = Career(visitor).closed
    offers = {}
    for name, edition in current_shelf().editions.items():
        dossier, case = edition.dossier, edition.case
        offers[name] = Offer(f"{case.shipped.name}, as shipped", dossier.shipped)
        if name in closed:
            offers[f"{name}.fixed"] = Offer(f"{case.shipped.name}, fixed", dossier.mended)
    return offers


def find_replay(visitor: Visitor | None, reference: str) -> Replay | None:
    """`reference` is "address/run/index"."""
    address, run, index, *rest = (*reference.split("/"), "", "")
    if visitor is None or not address.isprintable() or any(rest):
        return None
    play = find_play(visitor.token, address)
    return replay_of(play, run, index) if play else None
