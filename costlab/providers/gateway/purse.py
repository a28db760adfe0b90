"""The spend ledger of one evaluation, or of one of its conversations, in memory."""

import asyncio
from decimal import Decimal

from costlab.core.source import Halted


class Purse:
    def __init__(self, title: str, cap: Decimal, spent: Decimal = Decimal(0)) -> None:
        self.title, self.cap, self.spent = title, cap, spent
        self._held = Decimal(0)
        self._settled = asyncio.Event()

    async def reserve(self, worst: Decimal) -> None:
        """Waits for calls in flight, because most of what they hold will come back."""
        while self.spent + self._held + worst > self.cap:
            if self.spent + worst > self.cap:
                raise Halted(f"{self.title} has no room for the most that this call could cost.")
            self._settled.clear()
            await self._settled.wait()
        self._held += worst

    def settle(self, worst: Decimal, spent: Decimal) -> None:
        self._held -= worst
        self.spent += spent
        self._settled.set()
