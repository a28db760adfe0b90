"""Rate limits. Each process counts for itself."""

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter

from shopbot.errors import TooFast

ACTIONS = RateLimitItemPerMinute(600)
# Cookies are free, so wrong codes also count for the address and the whole server. Those limits
# are above a hall's typing mistakes, and never stop a QR code or a player who has a seat.
WRONG_CODES = {
    "player": RateLimitItemPerMinute(10),
    "address": RateLimitItemPerMinute(600),
    "server": RateLimitItemPerMinute(1200),
}

limiter = FixedWindowRateLimiter(MemoryStorage())


def count_action(seat_id: int) -> None:
    if not limiter.hit(ACTIONS, "seat", str(seat_id)):
        raise TooFast("That is a lot of taps. Wait a minute, then try again.")


def allow_guess(visitor_id: int, address: str) -> None:
    """Past a limit even the right code is refused, or the refusal would give it away."""
    if not all(limiter.test(WRONG_CODES[who], who, name) for who, name in _by(visitor_id, address)):
        raise TooFast("Too many wrong codes have been tried. Scan the QR code, or wait a minute.")


def count_wrong_guess(visitor_id: int, address: str) -> None:
    for who, name in _by(visitor_id, address):
        limiter.hit(WRONG_CODES[who], who, name)


def _by(visitor_id: int, address: str) -> list[tuple[str, str]]:
    return [("player", str(visitor_id)), ("address", address), ("server", "")]
