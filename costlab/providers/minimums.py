"""How long a prefix must be before a real model caches it."""

import re
from datetime import date
from functools import cache

from costlab.core.schema import Frozen, load
from costlab.paths import ROOT


class Minimums(Frozen):
    as_of: date
    minimums: dict[re.Pattern[str], int]

    def of(self, model: str) -> int | None:
        found = (n for pattern, n in self.minimums.items() if pattern.search(model.lower()))
        return next(found, None)


@cache
def known_minimums() -> Minimums:
    return load(Minimums, ROOT / "fixtures/cache-minimums.toml")
