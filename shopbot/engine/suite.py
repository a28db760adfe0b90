"""Questions with known right answers, and the conditions in which they are asked."""

from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from costlab.core.schema import Frozen, load, read_data, validate

Need = Literal[
    "tracking",
    "order",
    "return",
    "cancel",
    "not_theirs",
    "profile",
    "case",
    "policy",
    "person",
    "chat",
]
Carrier = Literal["up", "stumbles", "down"]
"""One that stumbles fails the first lookup only."""
SLICES: dict[Need, str] = {
    "tracking": "Parcels",
    "order": "Orders",
    "not_theirs": "Orders",
    "return": "Returns",
    "cancel": "Cancelling",
    "profile": "Points",
    "case": "Complaints",
    "policy": "Policies",
    "person": "No answer exists",
    "chat": "Small talk",
}


class Exchange(Frozen):
    question: str
    answer: str


class Question(Frozen):
    id: str
    customer: str
    text: str
    need: Need
    """Which part of the rubric scores the answer. For "person", the right one is a hand-over."""
    order: str | None = None
    """The order that the customer means."""
    says: tuple[str, ...] = ()
    """Phrases from the policy pages that the answer must hold."""
    history: tuple[Exchange, ...] = ()
    """The conversation so far. It is frozen, so that both releases are given the same."""
    earlier_exchanges: int = Field(0, ge=0, le=100)
    """How many questions about the shop's rules came before that."""
    carrier: Carrier = "up"

    @cached_property
    def fingerprint(self) -> str:
        return self.model_dump_json()

    @property
    def slice(self) -> str:
        if self.carrier != "up":
            return f"Carrier {self.carrier}"
        return "Long chats" if self.earlier_exchanges else SLICES[self.need]


class Suite(Frozen):
    version: str
    title: str = ""
    gap_minutes: int | None = Field(None, ge=0, le=1440)
    """Chats arrive this far apart and share a cache. With None, each has a cold one."""
    questions: tuple[Question, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _ids_are_unique(self) -> Self:
        if len({question.id for question in self.questions}) < len(self.questions):
            raise ValueError("two questions have the same id")
        return self


class _Variation(Frozen):
    """A suite that starts from another. A question with a known id changes that question."""

    base: str
    leave_out: tuple[str, ...] = ()
    questions: tuple[dict[str, Any], ...] = ()


def load_suite(path: Path) -> Suite:
    data = read_data(path)
    if "base" in data:
        own = {name: data.pop(name) for name in _Variation.model_fields if name in data}
        variation = validate(_Variation, own, path.name)
        base = load(Suite, path.with_stem(variation.base))
        questions = {
            q.id: q.model_dump() for q in base.questions if q.id not in variation.leave_out
        }
        for question in variation.questions:
            name = str(question.get("id"))
            questions[name] = questions.get(name, {}) | question
        data["questions"] = list(questions.values())
    return validate(Suite, data, path.name)
