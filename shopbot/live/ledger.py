"""The spend ledger, in the database, so that every process and every restart shares it."""

import threading
import time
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
LONGEST_WAIT_SECONDS = 60

_settled = threading.Condition()
_in_flight: dict[int, Spend] = {}
"""This process's open reservations. Most of each will soon come back."""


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


class NoRoom(Halted):
    def __init__(self, cap: Cap, worst: Decimal) -> None:
        left = cap.left
        self._budget, self._shortfall = cap.budget, worst - left
        super().__init__(
            f"{cap.title} has {show(left, Unit.USD)} left, and the next call could cost up to "
            f"{show(worst, Unit.USD)}, so it was not made."
        )

    @property
    def may_pass(self) -> bool:
        held = (spend.dollars for spend in _in_flight.values() if self._budget in spend.budgets)
        return sum(held) >= self._shortfall


class StoredLedger:
    def __init__(self, source: str, caps: Callable[[], list[Cap]]) -> None:
        """`caps` is asked before every call, so that a host's change of mind applies at once."""
        self._source, self._caps = source, caps

    def reserve(self, model: str, worst: Decimal) -> int:
        deadline = time.monotonic() + LONGEST_WAIT_SECONDS
        with _settled:
            while True:
                try:
                    spend = self._take(model, worst)
                except NoRoom as refusal:
                    if not (refusal.may_pass and _settled.wait(deadline - time.monotonic())):
                        raise
                else:
                    _in_flight[spend.pk] = spend
                    return spend.pk

    def settle(self, entry: int, settlement: Settlement) -> None:
        try:
            _give_back(_in_flight[entry], settlement)
        finally:
            with _settled:
                del _in_flight[entry]
                _settled.notify_all()

    @by_clerk
    @transaction.atomic
    def _take(self, model: str, worst: Decimal) -> Spend:
        caps, nanos = self._caps(), ceil(worst / NANO)
        for cap in caps if nanos else ():
            Budget.objects.get_or_create(name=cap.budget)
            # One statement tests and takes, so two processes can never both get the last of it.
            room = Budget.objects.filter(name=cap.budget, nanos__lte=int(cap.usd / NANO) - nanos)
            if not room.update(nanos=F("nanos") + nanos):
                raise NoRoom(cap, worst)
        budgets = [cap.budget for cap in caps]
        return Spend.objects.create(budgets=budgets, source=self._source, model=model, nanos=nanos)


@by_clerk
@transaction.atomic
def _give_back(spend: Spend, settlement: Settlement) -> None:
    nanos = ceil(settlement.spent / NANO)
    # In the order in which they were taken, so that two processes cannot deadlock.
    for name in spend.budgets:
        Budget.objects.filter(name=name).update(nanos=F("nanos") + nanos - spend.nanos)
    Spend.objects.filter(pk=spend.pk).update(
        nanos=nanos,
        state=Spend.State.EXACT if settlement.is_exact else Spend.State.AT_MOST,
        request_id=settlement.request_id,
        failure=settlement.failure,
    )
