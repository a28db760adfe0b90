"""Sums for planning: what a cache saves, and what a resolved conversation costs."""

from dataclasses import dataclass
from math import floor

from costlab.core.cache import Lifetime, PromptCache


@dataclass(frozen=True)
class Window:
    """In units, where sending the prefix with no cache is one."""

    lifetime: Lifetime
    write: float
    read: float

    def each_call(self, calls: int, gap_minutes: float, *, long_enough: bool = True) -> list[float]:
        """From the same simulator as the game, on a prefix of one token."""
        cache, units = PromptCache(), []
        for at in (number * gap_minutes * 60 for number in range(calls)):
            split = cache.send(
                "",
                ["."],
                {0: self.lifetime},
                minimum_tokens=1 if long_enough else 2,
                at=at,
                reply_starts_at=at,
            )
            units.append(
                split.fresh + split.read * self.read + sum(split.writes.values()) * self.write
            )
        return units

    @property
    def break_even_uses(self) -> int:
        """The first use at which one write and its reads cost less than no cache."""
        return floor(round((self.write - self.read) / (1 - self.read), 9)) + 1

    @property
    def break_even_hits(self) -> float:
        """The share of calls that must hit, if every miss is written."""
        return (self.write - 1) / (self.write - self.read)


@dataclass(frozen=True)
class Version:
    cost: float
    """Of a conversation, resolved or not."""
    resolution: float

    @property
    def per_resolved(self) -> float | None:
        return self.cost / self.resolution if self.resolution else None

    def month(self, conversations: int, follow_up: float) -> tuple[float, float]:
        """What the model costs, and what following up the unresolved ones does."""
        return conversations * self.cost, conversations * (1 - self.resolution) * follow_up

    def to_resolve(self, target: int) -> float | None:
        return None if self.per_resolved is None else target * self.per_resolved
