"""The synthetic model's answers, worded from the tool results and passages in its request."""

import re
from collections.abc import Callable

from shopbot.engine.retrieval import terms
from shopbot.engine.synthetic import order_answers
from shopbot.engine.synthetic.order_answers import day
from shopbot.engine.synthetic.planner import profile_query
from shopbot.engine.synthetic.situation import MissingFact, Situation, Task
from shopbot.engine.tools import CASES, PROFILE

CAN_HELP = (
    "I can track a parcel, look up, return or cancel an order, check your points or a support "
    "case, and explain our policies."
)
CANNOT_TELL = (
    "I am sorry, what I was able to look up does not answer that, and I would rather not guess. "
    "Our support team can help: choose Contact us in the Help menu."
)
OWN_ACCOUNT_ONLY = "I can only see your own account, never anyone else's."
NOTE = re.compile(r'After the answer, write "([^"]+)" and up to (\d{1,4}) words')
CONTACT_FIELDS = ("full_name", "email", "phone", "address")


def compose(situation: Situation) -> str:
    try:
        body = _WRITERS[situation.task](situation)
    except MissingFact:
        body = CANNOT_TELL
    parts = [
        situation.directive("Open your answer with"),
        OWN_ACCOUNT_ONLY if "someone_else" in situation.meaning.signs else "",
        body,
        _note(situation, body),
        situation.directive("Close with") if situation.task != "chat" else "",
    ]
    return " ".join(filter(None, parts))


def _note(situation: Situation, answer: str) -> str:
    asked_for = NOTE.search(situation.system)
    if not asked_for:
        return ""
    words_left, kept = int(asked_for[2]), []
    for sentence in situation.rulebook.sentences():
        # What "can be" done would read as a promise about this order.
        if (
            sentence not in answer
            and "can be" not in sentence
            and len(sentence.split()) <= words_left
        ):
            kept.append(sentence)
            words_left -= len(sentence.split())
    earlier = situation.texts("earlier_answer") * ("Remind the customer" in situation.system)
    return " ".join([asked_for[1], *kept, *(f"As I said: {text}" for text in earlier)])


def _chat(situation: Situation) -> str:
    if "hello" in situation.meaning.signs:
        return f"Hello! {CAN_HELP} What do you need?"
    if "thanks" in situation.meaning.signs:
        return "You are welcome. Come back whenever you need me."
    if "someone_else" in situation.meaning.signs:
        return CAN_HELP
    looks_english = len(terms(situation.question)) < len(situation.meaning.text.split())
    language = "" if looks_english else ", and I only read English"
    return f'I did not understand that{language}. {CAN_HELP} Try "Where is my order?"'


def _policy(situation: Situation) -> str:
    rule = situation.rulebook.best(situation.meaning.search_query)
    if rule is None:
        raise MissingFact("policy")
    tier = situation.result(PROFILE).get("loyalty_tier")
    applies = f" You are a {tier} member, so that includes you." if f"{tier} mem" in rule else ""
    return f"Here is what our policy says. {rule}{applies}"


def _profile(situation: Situation) -> str:
    profile = situation.result(PROFILE)
    tier = profile["loyalty_tier"]
    facts = (
        f"You are signed in as {profile['display_name']}, a {tier} member with "
        f"{profile['points']:,} points, and you have been with us since {profile['member_since']}."
    )
    rule = situation.rulebook.best(profile_query(situation)) or ""
    if "contact_details" in situation.meaning.signs:
        known = ", ".join(profile[field] for field in CONTACT_FIELDS if field in profile)
        details = f"On file we have: {known}." if known else "I cannot see your contact details."
        return f"{facts} {details} {rule}".strip()
    own_benefits = re.search(rf"{tier} members earn[^.]*\.", rule)
    return f"{facts} {own_benefits[0] if own_benefits else rule}".strip()


def _case(situation: Situation) -> str:
    case = situation.case
    if case is None:
        return (
            "You have no support cases with us, open or closed. To raise one, choose Contact us "
            "in the Help menu and describe what went wrong."
        )
    about = "".join(f" ({order['item']})" for order in situation.orders)
    others = [
        f"{c['id']} ({c['status']})" for c in situation.result(CASES) if c["id"] != case["id"]
    ]
    return (
        f'Your case {case["id"]}, "{case["subject"]}", about order {case["order_id"]}{about}, is '
        f"{case['status']}. The latest note, from {day(case['updated_on'])}, says: "
        f"{case['latest_note']}" + (f" You also have {', '.join(others)}." if others else "")
    )


_WRITERS: dict[Task, Callable[[Situation], str]] = {
    "chat": _chat,
    "policy": _policy,
    "profile": _profile,
    "case": _case,
    "order": order_answers.describe,
    "shipment": order_answers.track,
    "return": order_answers.judge_return,
    "cancel": order_answers.judge_cancellation,
}
