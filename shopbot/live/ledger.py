"""The spend ledger, in the database, so that every process and every restart shares it."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from math import ceil

from django.db import transaction
from django.db.models import F

from costlab.core.source import Halted
from costlab.core.units import Unit, show
from costlab.providers.budget import Settlement
from shopbot.live.clerk import by_clerk
from shopbot.models import NANO, Budget, Spend

EVERYONE = "everyone"


@dataclass(frozen=True)
class Cap:
    budget: str
    usd: Decimal
    title: str = "The live budget"

    @property
    def used(self) -> Decimal:
        return sum(Budget.objects.filter(name=self.budget).values_list("nanos", flat=True)) * NANO

    @property
    def left(self) -> Decimal:
        return max(self.usd - self.used, Decimal(0))


class StoredLedger:
    def __init__(self, source: str, caps: Callable[[], list[Cap]]) -> None:
        """`caps` is asked before every call, so that a host's change of mind applies at once."""
        self._source, self._caps = source, caps

    @by_clerk
    def reserve(self, model: str, worst: Decimal) -> int:
        caps, nanos = self._caps(), ceil(worst / NANO)
        with transaction.atomic():
            for cap in caps if nanos else ():
                Budget.objects.get_or_create(name=cap.budget)
                # One statement tests and takes, so two calls can never both get the last of it.
                room = Budget.objects.filter(
                    name=cap.budget, nanos__lte=int(cap.usd / NANO) - nanos
                )
                if not room.update(nanos=F("nanos") + nanos):
                    raise Halted(
                        f"{cap.title} has {show(cap.left, Unit.USD)} left, and the next call could "
                        f"cost up to {show(worst, Unit.USD)}, so it was not made."
                    )
            budgets = [cap.budget for cap in caps]
            return Spend.objects.create(
                budgets=budgets, source=self._source, model=model, nanos=nanos
            ).pk

    @by_clerk
    @transaction.atomic
    def settle(self, entry: int, settlement: Settlement) -> None:
        spend, nanos = Spend.objects.get(pk=entry), ceil(settlement.spent / NANO)
        # In the order that `reserve` takes them, so that two processes cannot deadlock.
        for name in spend.budgets:
            Budget.objects.filter(name=name).update(nanos=F("nanos") + nanos - spend.nanos)
        Spend.objects.filter(pk=entry).update(
            nanos=nanos,
            state=Spend.State.EXACT if settlement.is_exact else Spend.State.AT_MOST,
            request_id=settlement.request_id,
            failure=settlement.failure,
        )
