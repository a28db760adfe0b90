"""The fictional shop's records."""

from datetime import date, datetime
from typing import Literal

from pydantic import ConfigDict, Field, PositiveFloat, PositiveInt

from costlab.core.schema import Frozen
from shopbot.engine.release import Tier

LoyaltyTier = Literal["Bronze", "Silver", "Gold"]


class Profile(Frozen):
    """Like a real customer record, it holds whatever else other teams have added to it."""

    model_config = ConfigDict(extra="allow")

    display_name: str
    loyalty_tier: LoyaltyTier
    points: int
    member_since: int
    full_name: str
    email: str
    phone: str
    address: str


class Order(Frozen):
    id: str
    item: str
    category: str
    total_rupees: int
    payment: str
    placed_on: date
    status: Literal["processing", "shipped", "delivered", "returned", "cancelled"]
    delivered_on: date | None = None
    refund: str | None = None
    warehouse: str


class Shipment(Frozen):
    order_id: str
    carrier: str
    tracking_number: str
    status: Literal["in transit", "delayed", "out for delivery", "delivered"]
    last_seen: str
    estimated_delivery: date | None = None
    delivered_on: date | None = None
    scans: tuple[str, ...]
    carrier_is_down: bool | None = None
    """Looking this shipment up fails, every time."""


class SupportCase(Frozen):
    id: str
    order_id: str
    subject: str
    status: Literal["open", "waiting for you", "escalated", "closed"]
    latest_note: str
    updated_on: date


class Account(Frozen):
    """Everything that the shop holds about one customer, newest first."""

    profile: Profile
    orders: tuple[Order, ...]
    shipments: tuple[Shipment, ...]
    cases: tuple[SupportCase, ...]

    def order(self, order_id: str | None) -> Order | None:
        return next((order for order in self.orders if order.id == order_id), None)

    def shipment(self, order_id: str | None) -> Shipment | None:
        return next((parcel for parcel in self.shipments if parcel.order_id == order_id), None)


class Rules(Frozen):
    return_days: dict[LoyaltyTier, PositiveInt] = Field(min_length=3)
    non_returnable: tuple[str, ...]


class ModelTraits(Frozen):
    weighs_rules: bool
    minimum_cached_tokens: PositiveInt
    first_token_seconds: PositiveFloat
    tokens_per_second: PositiveInt
    uncached_tokens_per_second: PositiveInt | None = None
    """How fast it reads input that is not in the cache. With None, that takes no time."""


class Shop(Frozen):
    now: datetime
    default_customer: str
    suggested_questions: tuple[str, ...] = Field(min_length=1)
    rules: Rules
    models: dict[Tier, ModelTraits] = Field(min_length=3)
    accounts: dict[str, Account]
    policy_pages: dict[str, str] = Field(min_length=1)
    """Markdown by name: a `#` title, then a `##` heading for each rule."""


def in_words(day: date) -> str:
    return f"{day.day} {day:%B}"
