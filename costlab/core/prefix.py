"""Where two cached prefixes part. A cache needs an exact match, so one byte is enough."""

from dataclasses import dataclass

lazy from rapidfuzz.distance import Prefix

LEAD_CHARACTERS = 16
TAIL_CHARACTERS = 20


@dataclass(frozen=True)
class Divergence:
    byte: int
    """The first byte that differs, in UTF-8, counted from 1."""
    shared: str
    """The last of the text that both have, on the same line."""
    first: str
    second: str


def first_difference(first: str, second: str) -> Divergence | None:
    if first == second:
        return None
    shared_bytes = Prefix.similarity(first.encode(), second.encode())
    at = Prefix.similarity(first, second)
    return Divergence(
        byte=shared_bytes + 1,
        shared=first[max(at - LEAD_CHARACTERS, 0) : at].rpartition("\n")[2],
        first=first[at : at + TAIL_CHARACTERS],
        second=second[at : at + TAIL_CHARACTERS],
    )
