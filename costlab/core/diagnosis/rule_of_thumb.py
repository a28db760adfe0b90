"""The four factors that can be worked out on a napkin. Their product is only roughly the ratio."""

from dataclasses import dataclass

USUAL_READ = 0.1
LABELS = {
    "tokens": "Tokens per call",
    "tier": "Choice of model",
    "cache": "Cache hits",
    "retries": "Retries",
}


@dataclass(frozen=True)
class Habits:
    tokens: float
    price: float
    """The average input rate over all calls."""
    hits: float
    """As a share of input tokens."""
    retries: float
    """For each conversation."""


def four_factors(
    before: Habits, after: Habits, cacheable: float, read: float = USUAL_READ, write: float = 1
) -> dict[str, float]:
    """`cacheable` is the share of spend that a cache could touch. With `write`, misses pay that."""
    old, new = (cached_cost(habits.hits, cacheable, read, write) for habits in (before, after))
    return {
        "tokens": after.tokens / before.tokens,
        "tier": after.price / before.price,
        "cache": new / old,
        # A conversation with no retry still costs one pass.
        "retries": (1 + after.retries) / (1 + before.retries),
    }


def cached_cost(hits: float, cacheable: float, read: float, write: float) -> float:
    """Where the same calls with no cache cost 1."""
    return 1 - cacheable + cacheable * (read * hits + write * (1 - hits))


def blended_price(top_share: float, top_multiple: float) -> float:
    return 1 + top_share * (top_multiple - 1)
