"""ShopBot as the gate runs any application. Its artifact is the folder that it is run in."""

import os
import sys
from datetime import datetime
from decimal import Decimal
from pathlib import Path

from costlab.core.schema import Frozen
from costlab.providers.budget import Settlement
from costlab.providers.config import Endpoint
from costlab.providers.live import LiveSource, Provider
from shopbot.engine.agent import answer
from shopbot.engine.suite import Carrier, Exchange
from shopbot.engine.world import load_world

SECONDS_A_DAY = 86_400


class Message(Frozen):
    customer: str
    question: str
    history: tuple[Exchange, ...]
    carrier: Carrier
    order: str
    """One of the customer's, for a probe to ask about. ShopBot is not told."""


class _NoLedger:
    """The gateway keeps the books."""

    def reserve(self, model: str, worst: Decimal) -> int:
        return 0

    def settle(self, entry: int, settlement: Settlement) -> None: ...


def main() -> None:
    message, world = Message.model_validate_json(sys.stdin.read()), load_world(Path())
    tiers = {"model": "standard", "small_model": "small", "frontier_model": "frontier"}
    gateway = {"url": os.environ["ANTHROPIC_BASE_URL"], "key_variable": "ANTHROPIC_API_KEY"}
    endpoint = Endpoint.model_validate({"api": "anthropic", "free": True, **tiers, **gateway})
    source = LiveSource(Provider("gateway", endpoint, Path()), _NoLedger())
    at = datetime.fromisoformat(os.environ["COSTLAB_NOW"]).timestamp() % SECONDS_A_DAY
    customer, question, history = message.customer, message.question, message.history
    print(
        answer(
            world, world.healthy, source, customer, question, history, at, message.carrier
        ).answer
    )


if __name__ == "__main__":
    main()
