"""Rate limits, each for a minute. Every process counts for itself."""

from contextlib import suppress

from django.core.cache import caches

from shopbot.errors import TooFast

WINDOW_SECONDS = 60
MOST_ACTIONS = 600
# Cookies are free, so wrong codes also count for the address and the whole server. Those limits
# are above a hall's typing mistakes, and never stop a QR code or a player who has a seat.
MOST_WRONG_CODES = {"player": 10, "address": 600, "server": 1200}


def count_action(seat_id: int) -> None:
    if _count(f"seat:{seat_id}") > MOST_ACTIONS:
        raise TooFast("That is a lot of taps. Wait a minute, then try again.")


def allow_guess(visitor_id: int, address: str) -> None:
    """Past a limit even the right code is refused, or the refusal would give it away."""
    for who, key in _guessers(visitor_id, address).items():
        if caches["limits"].get(key, 0) >= MOST_WRONG_CODES[who]:
            raise TooFast("Too many wrong codes were tried. Scan the QR code, or wait a minute.")


def count_wrong_guess(visitor_id: int, address: str) -> None:
    for key in _guessers(visitor_id, address).values():
        _count(key)


def _guessers(visitor_id: int, address: str) -> dict[str, str]:
    return {"player": f"player:{visitor_id}", "address": f"at:{address}", "server": "server"}


def _count(key: str) -> int:
    with suppress(ValueError):
        return int(caches["limits"].incr(key))
    caches["limits"].set(key, 1, WINDOW_SECONDS)
    return 1
