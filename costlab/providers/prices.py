"""Which prices apply: the user's own file, or else the list prices."""

from functools import cache
from pathlib import Path

from costlab.core.pricing import Prices, PriceTable
from costlab.core.schema import load
lazy from costlab.providers.list_prices import ListPrices


def load_prices(path: Path | None) -> Prices:
    if path:
        return load(PriceTable, path)
    return _list_prices()


@cache
def _list_prices() -> Prices:
    return ListPrices()
