"""The synthetic model's answers about one of the customer's orders."""

from collections.abc import Callable
from datetime import date
from functools import wraps

from shopbot.engine.shop import in_words
from shopbot.engine.synthetic.situation import MissingFact, Record, Situation
from shopbot.engine.tools import PROFILE, SHIPMENT

STATES = {
    "processing": "is being prepared and has not been dispatched yet",
    "shipped": "has been dispatched and is on its way",
    "delivered": "has been delivered",
    "returned": "has already been returned",
    "cancelled": "was cancelled",
}


def day(iso_date: str) -> str:
    return in_words(date.fromisoformat(iso_date))


def _about_an_order(write: Callable[[Situation, Record, str], str]) -> Callable[[Situation], str]:
    @wraps(write)
    def answer(situation: Situation) -> str:
        order = situation.order
        if order is None:
            wanted = f"order {situation.order_number}" if situation.order_number else "any orders"
            return (
                f"I cannot find {wanted} on your account. Please check the number in your "
                'confirmation email, or ask me to "show my orders".'
            )
        product = None if situation.named_order else situation.meaning.product
        not_found = f'I cannot find "{product}" among your orders.'
        if product and situation.task != "shipment":
            return f"{not_found} {_list_orders(situation)}"
        text = write(situation, order, f"order {order['id']} ({order['item']})")
        if product:
            return f"{not_found} Here is your latest parcel instead. {text}"
        guessed = situation.named_order is None
        return f"{text} If you meant another order, tell me its number." if guessed else text

    return answer


def _list_orders(situation: Situation) -> str:
    listed = "; ".join(
        f"order {order['id']} ({order['item']}), Rs {order['total_rupees']:,}, {order['status']}"
        for order in situation.orders
    )
    return f"Here are your orders, newest first: {listed}."


def describe(situation: Situation) -> str:
    if situation.orders and not situation.named_order and "all_orders" in situation.meaning.signs:
        return _list_orders(situation)
    return _describe_one(situation)


@_about_an_order
def _describe_one(situation: Situation, order: Record, name: str) -> str:
    refund = f" Its refund was {order['refund']}." if "refund" in order else ""
    if "payment_trouble" in situation.meaning.signs:
        rule = situation.rulebook.find(r".*charged twice.*")
        refund += f" {rule[0]}" if rule else ""
    return (
        f"You placed {name} on {day(order['placed_on'])}. It came to Rs {order['total_rupees']:,}, "
        f"by {order['payment']}, and it {STATES[order['status']]}.{refund} The invoice and the "
        "full details are under Your orders."
    )


@_about_an_order
def track(situation: Situation, order: Record, name: str) -> str:
    parcel = situation.result(SHIPMENT)
    if parcel.get("error") == "not_dispatched":
        return f"Your {name} {STATES[order['status']]}, so there is no parcel to track."
    if "error" in parcel:
        return (
            f"Your {name} {STATES[order['status']]}, but I could not reach the carrier just now, "
            "so I cannot say where it is or when it will come. Please ask again in an hour."
        )
    carrier = f"{parcel['carrier']}, tracking number {parcel['tracking_number']}"
    if parcel["status"] == "delivered":
        return (
            f"Your {name} was delivered on {day(parcel['delivered_on'])} by {carrier}. If you do "
            "not have it, please tell our support team, who will ask for proof of delivery."
        )
    return (
        f"Your {name} is {parcel['status']} with {carrier}. It was last scanned at "
        f"{parcel['last_seen']}, and the estimated delivery date is "
        f"{day(parcel['estimated_delivery'])}. That is the carrier's estimate, so it may move."
    )


@_about_an_order
def judge_return(situation: Situation, order: Record, name: str) -> str:
    if order["status"] != "delivered":
        return f"Your {name} cannot be returned now, because it {STATES[order['status']]}."
    rules = situation.rulebook
    window = rules.find(r"return most items within (\d+) days of delivery")
    if window is None:
        raise MissingFact("return window")
    if not situation.weighs_rules:
        return f"About {name}: our policy says that you can {window[0]}. Please check the dates."
    excluded = rules.find(r"cannot be returned after delivery: ([^.]+)")
    if excluded and order["category"] in excluded[1]:
        return (
            f"I am sorry, your {name} cannot be returned, because we do not take back "
            f"{order['category']}, for hygiene and safety. If it is faulty, report it with a photo."
        )
    tier = situation.result(PROFILE)["loyalty_tier"]
    days = int((rules.find(rf"{tier} members have (\d+) days") or window)[1])
    age = (situation.today - date.fromisoformat(order["delivered_on"])).days
    reason = f"It was delivered {age} days ago, and as a {tier} member you have {days} days."
    if age > days:
        return f"I am sorry, your {name} cannot be returned. {reason}"
    return (
        f"Yes, your {name} can be returned. {reason} Open it under Your orders, choose Return and "
        "pick a collection slot."
    )


@_about_an_order
def judge_cancellation(situation: Situation, order: Record, name: str) -> str:
    if order["status"] not in ("processing", "shipped"):
        return f"Your {name} cannot be cancelled, because it {STATES[order['status']]}."
    in_time = order["status"] == "processing"
    rule = situation.rulebook.find(r".*until it is dispatched.*" if in_time else r".*refuse it.*")
    if rule is None:
        raise MissingFact("cancellation rule")
    verdict = "can be cancelled" if in_time else "cannot be cancelled"
    return f"Your {name} {verdict}, because it {STATES[order['status']]}. {rule[0]}"
