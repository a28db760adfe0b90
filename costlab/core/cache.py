"""A provider's prompt cache, simulated. It follows the rules that Anthropic documents."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

from costlab.core.tokens import estimate_tokens

Lifetime = Literal["5m", "1h"]
LIFETIME_SECONDS: dict[Lifetime, int] = {"5m": 300, "1h": 3600}
MAX_BREAKPOINTS = 4
LOOKBACK_BLOCKS = 20


@dataclass(frozen=True)
class InputSplit:
    fresh: int
    read: int
    writes: dict[str, int]
    eligible: bool
    """Whether the request marked a prefix that is long enough to be cached."""


@dataclass
class _Entry:
    lifetime: int
    readable_at: float
    used_at: float

    def is_live(self, at: float) -> bool:
        return self.readable_at <= at < self.used_at + self.lifetime


class PromptCache:
    def __init__(self) -> None:
        self._entries: dict[tuple[str, ...], _Entry] = {}

    def send(
        self,
        model: str,
        blocks: Sequence[str],
        breakpoints: Mapping[int, Lifetime],
        *,
        minimum_tokens: int,
        at: float,
        reply_starts_at: float,
    ) -> InputSplit:
        """Split a prompt's tokens into read, written and fresh, and update the cache.

        `breakpoints` maps the index of a prefix's last block to its lifetime. Times are seconds.
        """
        _check(breakpoints)
        ends = list(accumulate(map(estimate_tokens, blocks)))
        marks = sorted(index for index in breakpoints if ends[index] >= minimum_tokens)
        hit = max((self._renew(model, blocks, mark, at) for mark in marks), default=-1)
        read = cached = ends[hit] if hit >= 0 else 0
        writes: Counter[str] = Counter()
        for mark in marks:
            if mark > hit:
                lifetime = breakpoints[mark]
                writes[lifetime] += ends[mark] - cached
                cached = ends[mark]
                entry = _Entry(LIFETIME_SECONDS[lifetime], reply_starts_at, used_at=at)
                self._store((model, *blocks[: mark + 1]), entry)
        return InputSplit(ends[-1] - cached, read, dict(writes), eligible=bool(marks))

    def _renew(self, model: str, blocks: Sequence[str], mark: int, at: float) -> int:
        """Renew the longest live prefix within reach of a breakpoint; give its last block or -1."""
        for index in range(mark, max(mark - LOOKBACK_BLOCKS, -1), -1):
            entry = self._entries.get((model, *blocks[: index + 1]))
            if entry and entry.is_live(at):
                entry.used_at = at
                return index
        return -1

    def _store(self, prefix: tuple[str, ...], entry: _Entry) -> None:
        pending = self._entries.get(prefix)
        if pending and pending.readable_at > entry.used_at:
            # Of requests sent together, the first reply makes the entry readable.
            entry.readable_at = min(entry.readable_at, pending.readable_at)
        self._entries[prefix] = entry


def _check(breakpoints: Mapping[int, Lifetime]) -> None:
    if len(breakpoints) > MAX_BREAKPOINTS:
        raise ValueError(f"A request may have at most {MAX_BREAKPOINTS} cache breakpoints.")
    seconds = [LIFETIME_SECONDS[breakpoints[index]] for index in sorted(breakpoints)]
    if seconds != sorted(seconds, reverse=True):
        raise ValueError("A longer cache lifetime must come before a shorter one.")
