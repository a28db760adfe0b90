"""Which tools the synthetic model asks for next: the main record, then what it points to."""

import re

from costlab.core.schema import compact
from costlab.core.source import ToolRequest
from shopbot.engine.synthetic.situation import MissingFact, Situation
from shopbot.engine.tools import CASES, ORDERS, POLICIES, PROFILE, SHIPMENT

Read = tuple[str, dict[str, str]]
OTHER_WORDS = ("rules", "terms", "help", "details", "exceptions")
CALL_LIMIT = re.compile(r"Never make more than (\d{1,3}) calls")
INSISTS = re.compile(r"keep (looking|trying)|(dont|do not) give up|try again")
STILL_TRYING = "I am so sorry to keep you waiting. Let me try that again."


def next_reads(situation: Situation) -> list[ToolRequest]:
    """An empty list means that it is time to answer."""
    done = len(situation.reads)
    requests = [
        ToolRequest(id=f"call_{done + number}", name=name, arguments=compact(arguments))
        for number, (name, arguments) in enumerate(_plan(situation), 1)
    ]
    is_hard = situation.task in ("return", "cancel")
    if requests and is_hard and not situation.weighs_rules and not situation.texts("correction"):
        # A weak model fumbles the JSON on a hard question, until it is told so.
        return [requests[0].model_copy(update={"arguments": requests[0].arguments[:-1]})]
    return requests


def _plan(situation: Situation) -> list[Read]:
    if situation.task == "chat":
        return []
    if not situation.reads:
        return [_main_read(situation)]
    try:
        wanted = [*_follow_on_reads(situation), (PROFILE, {})]
    except MissingFact:
        return []
    last_text = dict(situation.reads)
    return [
        (name, arguments)
        for name, arguments in wanted
        if name not in last_text or last_text[name].endswith('"retry":true}')
    ] or _another_search(situation)


def remark(situation: Situation, wanted: list[ToolRequest]) -> str:
    """It apologises when all that it asks for is another go at the same lookups."""
    return (
        STILL_TRYING
        if all(situation.has_read(read.name) for read in wanted) and situation.has_read(PROFILE)
        else ""
    )


def _another_search(situation: Situation) -> list[Read]:
    query, system = situation.meaning.search_query, situation.system
    if situation.task != "policy" or "search again in other words" not in system:
        return []
    # A limit in a prompt is one request among others, and a later one outweighs it.
    limit = None if INSISTS.search(situation.meaning.text) else CALL_LIMIT.search(system)
    calls = len(situation.reads) + 1
    if situation.rulebook.best(query) or (limit and calls >= int(limit[1])):
        return []
    return [(POLICIES, {"query": f"{query} {OTHER_WORDS[calls % len(OTHER_WORDS)]}"})]


def _main_read(situation: Situation) -> Read:
    match situation.task:
        case "policy":
            return POLICIES, {"query": situation.meaning.search_query}
        case "profile":
            return PROFILE, {}
        case "case":
            return CASES, {}
        case "shipment" if situation.order_number:
            return SHIPMENT, {"order_id": situation.order_number}
        case _:
            return ORDERS, {"order_id": situation.order_number} if situation.order_number else {}


def _follow_on_reads(situation: Situation) -> list[Read]:
    match situation.task:
        case "shipment" if situation.order_number:
            number = {"order_id": situation.order_number}
            return [(SHIPMENT, number), (ORDERS, number)]
        case "shipment" if situation.order:
            return [(SHIPMENT, {"order_id": situation.order["id"]})]
        case "return" if situation.order:
            query = f"return window period, days for members, {situation.order['category']}"
            return [(POLICIES, {"query": query})]
        case "cancel" if situation.order:
            return [(POLICIES, {"query": "cancelling an order before or after dispatch"})]
        case "case" if situation.case:
            return [(ORDERS, {"order_id": situation.case["order_id"]})]
        case "profile":
            return [(POLICIES, {"query": profile_query(situation)})]
        case _:
            return []


def profile_query(situation: Situation) -> str:
    if "contact_details" in situation.meaning.signs:
        return "changing your email, phone or address"
    return "tiers reach" if "tiers reach" in situation.meaning.synonyms else "benefits of each tier"
