"""Token counts in four categories that never overlap, so each token is charged once."""

from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from typing import Self

from pydantic import NonNegativeInt, model_validator

from costlab.core.schema import Frozen
from costlab.core.unknown import Count, Unknown, pinned_down


class Category(StrEnum):
    FRESH_INPUT = "fresh_input"
    CACHE_WRITE = "cache_write"
    CACHE_READ = "cache_read"
    OUTPUT = "output"

    @property
    def label(self) -> str:
        return self.replace("_", " ").capitalize()


INPUTS = (Category.FRESH_INPUT, Category.CACHE_WRITE, Category.CACHE_READ)


class Usage(Frozen):
    fresh_input: NonNegativeInt | Unknown
    cache_write: NonNegativeInt | Unknown
    cache_read: NonNegativeInt | Unknown
    output: NonNegativeInt | Unknown
    write_lifetimes: dict[str, NonNegativeInt] = {}
    """`cache_write` split by lifetime, such as `{"5m": 1200}`, as far as that is known."""
    unsplit_input: NonNegativeInt = 0
    """Input that was counted but not divided between the unknown categories. These tokens are
    bounded together, here, so those categories add nothing more to a sum."""

    @model_validator(mode="after")
    def _split_fits_the_total(self) -> Self:
        if isinstance(self.cache_write, int) and self.split_writes > self.cache_write:
            raise ValueError("the writes by lifetime add up to more than cache_write")
        return self

    @classmethod
    def unknown(cls, reason: str) -> Self:
        return cls.model_validate(dict.fromkeys(Category, Unknown(reason=reason)))

    @classmethod
    def total(cls, usages: Iterable[Usage]) -> Self:
        usages = list(usages)
        lifetimes: Counter[str] = Counter()
        for usage in usages:
            lifetimes.update(usage.write_lifetimes)
        counts = {category: sum(usage[category] for usage in usages) for category in Category}
        unsplit = sum(usage.unsplit_input for usage in usages)
        return cls.model_validate(
            {**counts, "write_lifetimes": lifetimes, "unsplit_input": unsplit}
        )

    def __getitem__(self, category: Category) -> Count:
        count: Count = getattr(self, category)
        return count

    @property
    def split_writes(self) -> int:
        return sum(self.write_lifetimes.values())

    @property
    def input(self) -> Count:
        tokens = self.fresh_input + self.cache_write + self.cache_read + self.unsplit_input
        if isinstance(tokens, int):
            return tokens
        known = pinned_down(tokens)
        return known if isinstance(known, Unknown) else int(known)
