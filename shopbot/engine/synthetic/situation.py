"""What the synthetic model can tell from a request. It is given nothing else."""

import json
import re
from collections.abc import Sequence
from datetime import date
from functools import cached_property
from typing import Any, Literal

from costlab.core.source import Block, BlockKind
from shopbot.engine.language import SMALL_TALK, Reader
from shopbot.engine.release import Topic
from shopbot.engine.retrieval import terms
from shopbot.engine.synthetic.rulebook import Rulebook
from shopbot.engine.tools import CASES, ORDERS, POLICIES

Task = Literal[Topic, "return", "cancel", "chat"]
ORDER_NUMBER = re.compile(
    r"""\b(?:order|ord)(?:\ no|\ number|\ id)?\ ?(\d{2,20})\b(?!\ (?:days|hours|weeks))
    # A bare number counts too, unless it looks like a price, a year or part of a phone number.
    | (?<!rs\ )(?<!ending\ )\b((?!19|20)\d{4})\b(?!\ r[su])""",
    re.VERBOSE,
)
LIKELY_STATUS: dict[Task, str] = {
    "shipment": "shipped",
    "return": "delivered",
    "cancel": "processing",
}


class MissingFact(Exception):
    """The request lacks something that the answer needs, such as a field that was not allowed."""


class Record(dict[str, Any]):
    def __missing__(self, field: str) -> Any:
        raise MissingFact(field)


class Situation:
    def __init__(self, blocks: Sequence[Block], reader: Reader, *, weighs_rules: bool) -> None:
        self.blocks = blocks
        self.weighs_rules = weighs_rules
        self.question = self.texts("question")[-1]
        self.meaning = reader.understand(self.question, self.texts("earlier_question"))
        self.reads = [(b.tool.name, b.text) for b in blocks if b.kind == "tool_result" and b.tool]

    def texts(self, *kinds: BlockKind) -> list[str]:
        return [block.text for block in self.blocks if block.kind in kinds]

    @cached_property
    def system(self) -> str:
        return " ".join(self.texts("instructions", "greeting", "session"))

    def directive(self, lead: str) -> str:
        """The quoted words after `lead` in the system prompt. Customers cannot give orders."""
        return self.system.partition(f'{lead} "')[2].partition('"')[0]

    @property
    def today(self) -> date:
        found = re.search(r"\d{4}-\d\d-\d\d", " ".join(self.texts("session")))
        if not found:
            raise MissingFact("date")
        return date.fromisoformat(found[0])

    @cached_property
    def task(self) -> Task:
        meaning = self.meaning
        if meaning.topic == "order" and "cancel" in meaning.signs:
            return "cancel"
        if meaning.topic == "order" and "send_back" in meaning.signs:
            return "return"
        if "someone_else" in meaning.signs and meaning.topic in (None, "policy"):
            return "chat"
        if meaning.topic is None and not meaning.signs & SMALL_TALK:
            return "policy" if self.rulebook.has_heading_for(meaning.search_query) else "chat"
        return meaning.topic or "chat"

    @cached_property
    def rulebook(self) -> Rulebook:
        found = [text for name, text in self.reads if name == POLICIES]
        return Rulebook(
            dict.fromkeys([*self.texts("passages"), *found, *self.texts("instructions")])
        )

    def has_read(self, tool: str) -> bool:
        return any(name == tool for name, _ in self.reads)

    def result(self, tool: str) -> Any:
        """A tool's latest result. A refusal to repeat a read leaves the earlier one standing."""
        for name, text in reversed(self.reads):
            if name == tool and not text.startswith('{"error":"already_read"'):
                return json.loads(text, object_hook=Record)
        raise MissingFact(tool)

    @cached_property
    def order_number(self) -> str | None:
        return _order_number(self.meaning.text)

    @property
    def orders(self) -> list[Record]:
        result = self.result(ORDERS)
        return result if isinstance(result, list) else []

    @cached_property
    def named_order(self) -> Record | None:
        """The order that the customer points to: by number, by item, or as "it"."""
        if self.order_number:
            return next(iter(self.orders), None)
        if order := self._best_match(self.orders, "item"):
            return order
        if self.meaning.follows_on and not self.meaning.product:
            earlier = reversed(self.texts("earlier_answer"))
            number = next(filter(None, (_order_number(text.lower()) for text in earlier)), None)
            return next((order for order in self.orders if order["id"] == number), None)
        return None

    @cached_property
    def order(self) -> Record | None:
        """The order that the customer means, which is the likeliest one if they name none."""
        if self.named_order is not None or not self.orders:
            return self.named_order
        wants_refund = self.task == "order" and "refund" in self.meaning.signs
        status = "returned" if wants_refund else LIKELY_STATUS.get(self.task)
        return next((order for order in self.orders if order["status"] == status), self.orders[0])

    @cached_property
    def case(self) -> Record | None:
        cases: list[Record] = self.result(CASES)
        words = self.meaning.text.split()
        numbered = (
            c for c in cases if c["id"].removeprefix("C-") in words or c["order_id"] in words
        )
        return next(numbered, None) or self._best_match(cases, "subject") or next(iter(cases), None)

    def _best_match(self, records: list[Record], field: str) -> Record | None:
        asked = set(terms(self.meaning.text))
        overlaps = [len(asked.intersection(terms(record[field]))) for record in records]
        return records[overlaps.index(max(overlaps))] if any(overlaps) else None


def _order_number(text: str) -> str | None:
    found = ORDER_NUMBER.search(text)
    return (found[1] or found[2]) if found else None
