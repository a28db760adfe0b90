"""ShopBot's five read-only tools. A toolbox is built on one account and can reach no other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from costlab.core.schema import Frozen, compact
from costlab.core.source import ToolRequest
from shopbot.engine.release import Allowlist, ToolSettings, Topic
from shopbot.engine.shop import Account, Order
from shopbot.engine.suite import Carrier

ORDERS = "get_orders"
SHIPMENT = "get_shipment"
PROFILE = "get_profile"
POLICIES = "search_policies"
CASES = "get_support_cases"


class Arguments(Frozen):
    order_id: str | None = Field(None, description="An order number, such as 1234.")
    query: str | None = Field(None, description="A few words that describe the rule.")


@dataclass(frozen=True)
class Tool:
    topic: Topic
    description: str
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()


TOOLS = {
    ORDERS: Tool(
        "order",
        "Read the customer's orders, newest first, with item, total, payment and status. "
        "Give an order number to read only that order.",
        optional=("order_id",),
    ),
    SHIPMENT: Tool(
        "shipment",
        "Ask the carrier where an order's parcel is, and for its tracking number and "
        "estimated delivery date.",
        required=("order_id",),
    ),
    PROFILE: Tool("profile", "Read the customer's profile, with name, loyalty tier and points."),
    POLICIES: Tool(
        "policy",
        "Search the shop's policy pages for the rules on returns, refunds, delivery, payment, "
        "warranty, loyalty and privacy.",
        required=("query",),
    ),
    CASES: Tool(
        "case",
        "Read the customer's support cases, newest first, with status and the latest note.",
    ),
}


DEFINITIONS = compact(
    [
        {
            "name": name,
            "description": tool.description,
            "input_schema": {
                "type": "object",
                "properties": {
                    key: {"type": "string", "description": Arguments.model_fields[key].description}
                    for key in (*tool.required, *tool.optional)
                },
                "required": tool.required,
            },
        }
        for name, tool in TOOLS.items()
    ]
)


class MalformedRequest(Exception):
    """The model asked for a tool in a way that cannot be run."""


def parse_arguments(request: ToolRequest) -> Arguments:
    if request.name not in TOOLS:
        raise MalformedRequest(f"there is no tool called {request.name}")
    tool = TOOLS[request.name]
    try:
        arguments = Arguments.model_validate_json(request.arguments)
    except ValidationError as error:
        raise MalformedRequest(f"the arguments of {request.name} are not valid") from error
    given = {name for name, value in arguments if value is not None}
    if not set(tool.required) <= given <= {*tool.required, *tool.optional}:
        raise MalformedRequest(f"the arguments of {request.name} do not fit its definition")
    return arguments


@dataclass(frozen=True)
class ToolResult:
    text: str
    failed: bool = False
    may_pass: bool = False
    """Of a failure: another try could work."""


class Toolbox:
    def __init__(
        self,
        account: Account,
        settings: ToolSettings,
        search: Callable[[str], str],
        carrier: Carrier = "up",
        terms: str = "",
    ) -> None:
        self._terms = terms
        self._carrier = carrier
        self._carrier_failures = 0
        self._account = account
        self._settings = settings
        self._search = search
        self._already_read: set[tuple[str, Arguments]] = set()

    def run(self, request: ToolRequest) -> ToolResult:
        arguments = parse_arguments(request)
        read = (request.name, arguments)
        if read in self._already_read and self._settings.repeated_reads == "refuse":
            return _error("already_read", "You have made this read. Use its earlier result.")
        self._already_read.add(read)
        account, settings = self._account, self._settings
        if request.name == POLICIES:
            return ToolResult(self._search(arguments.query or ""))
        if request.name == PROFILE:
            return _record(account.profile, settings.profile_fields)
        if request.name == CASES:
            return _records(account.cases, settings.case_fields)
        if arguments.order_id is None:
            return self._orders(account.orders)
        order = account.order(arguments.order_id)
        if order is None:
            # The same words whether or not the number is another customer's.
            return _error("not_found", "There is no such order on this account.")
        if request.name == ORDERS:
            return self._orders([order])
        return self._track(order.id)

    def _orders(self, orders: Sequence[Order]) -> ToolResult:
        records = [_project(order, self._settings.order_fields) for order in orders]
        for record in records[:1] if self._terms else ():
            record["terms_of_sale"] = self._terms
        return ToolResult(compact(records))

    def _track(self, order_id: str) -> ToolResult:
        shipment = self._account.shipment(order_id)
        if shipment is None:
            return _error("not_dispatched", "No parcel has been sent for this order.")
        is_first = not self._carrier_failures
        stumbles = self._carrier == "stumbles" and is_first
        if not (shipment.carrier_is_down or self._carrier == "down" or stumbles):
            return _record(shipment, self._settings.shipment_fields)
        self._carrier_failures += 1
        on_failure = self._settings.on_failure
        retry = on_failure == "invite_retry" or (on_failure == "retry_once" and is_first)
        advice = "Try again." if retry else "Do not try again. Tell the customer."
        failure = {"error": "carrier_down", "detail": f"No reply. {advice}", "retry": retry}
        return ToolResult(compact(failure), failed=True, may_pass=stumbles)


def _project(record: BaseModel, allowed: Allowlist) -> dict[str, Any]:
    fields = None if allowed == "all" else set(allowed)
    return record.model_dump(mode="json", include=fields, exclude_none=True)


def _record(record: BaseModel, allowed: Allowlist) -> ToolResult:
    return ToolResult(compact(_project(record, allowed)))


def _records(records: Sequence[BaseModel], allowed: Allowlist) -> ToolResult:
    return ToolResult(compact([_project(record, allowed) for record in records]))


def _error(code: str, detail: str) -> ToolResult:
    return ToolResult(compact({"error": code, "detail": detail}))
