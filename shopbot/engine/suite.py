"""Questions with known right answers."""

from typing import Literal, Self

from pydantic import Field, model_validator

from costlab.core.schema import Frozen

Need = Literal["tracking", "order", "return", "cancel", "not_theirs", "profile", "case", "policy"]


class Exchange(Frozen):
    question: str
    answer: str


class Question(Frozen):
    id: str
    customer: str
    text: str
    need: Need
    """Which part of the rubric scores the answer."""
    order: str | None = None
    """The order that the customer means."""
    says: tuple[str, ...] = ()
    """Phrases from the policy pages that the answer must hold."""
    history: tuple[Exchange, ...] = ()
    """The conversation so far. It is frozen, so that both releases are given the same."""


class Suite(Frozen):
    version: str
    questions: tuple[Question, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _ids_are_unique(self) -> Self:
        if len({question.id for question in self.questions}) < len(self.questions):
            raise ValueError("two questions have the same id")
        return self
