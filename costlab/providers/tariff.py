"""What one endpoint charges."""

from dataclasses import replace
from decimal import Decimal
from pathlib import Path

from costlab.core import pricing
from costlab.core.pricing import Work
from costlab.core.source import Halted
from costlab.core.unknown import Unknown
from costlab.providers import budget
from costlab.providers.config import Connection
lazy from costlab.providers.list_prices import seller_at


class Tariff:
    """It has a full price for each of the endpoint's models."""

    def __init__(self, connection: Connection, folder: Path, url: str, place: str) -> None:
        """`place` is where a person would mend a missing price."""
        self.prices = connection.load_prices(folder)
        self._is_free, self._place, self._seller = connection.free, place, None
        if not (connection.free or connection.prices):
            # A gateway or a local server does not charge what a model's maker does.
            self._seller = seller_at(f"{url}/") or "nobody listed"
        for model in connection.model_names:
            self.worst_case(model, 1, 1)

    def worst_case(self, model: str, request_bytes: int, output_cap: int) -> Decimal:
        worst = budget.worst_case(self.prices, model, self._seller, request_bytes, output_cap)
        if isinstance(worst, Unknown):
            raise Halted(
                f"{model} has no full price at this source, so its spending cannot be capped. "
                f"In {self._place} a prices file, or free = true."
            )
        return worst

    def charge(self, work: Work) -> pricing.Charge:
        work = Work(work.model, work.usage) if self._is_free else replace(work, seller=self._seller)
        return pricing.charge(work, self.prices.quote(work))
