"""The cases that both releases are given, and the checks that score an answer."""

import re
from typing import Annotated, Self

from pydantic import Field, JsonValue, StringConstraints, field_validator, model_validator

from costlab.core.responses.documents import documents
from costlab.core.schema import Frozen, InputError, compact, place_of, validate

RUBRIC = "phrases-1"
LONE_HALF = re.compile("[\ud800-\udfff]")
MOST_CASES = 50_000
LARGEST_BYTES = 200_000_000


class Case(Frozen):
    id: str = Field(min_length=1, max_length=100, coerce_numbers_to_str=True)
    input: JsonValue
    slice: Annotated[str, StringConstraints(strip_whitespace=True, max_length=100)] = ""
    contains: tuple[str, ...] = ()
    matches: tuple[re.Pattern[str], ...] = ()
    excludes: tuple[str, ...] = ()
    critical: tuple[str, ...] = ()
    """Phrases that do harm, such as a promise that will not be kept."""
    extension: bool = False

    @field_validator("contains", "matches", "excludes", "critical", mode="before")
    @classmethod
    def _are_phrases(cls, given: object) -> object:
        phrases = [given] if isinstance(given, str) else given
        if isinstance(phrases, list) and any(isinstance(p, str) and not p.strip() for p in phrases):
            raise ValueError("a blank phrase is in every answer")
        return phrases

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if self.is_resolved_by(""):
            raise ValueError("give contains or matches that an empty answer would fail")
        return self

    def does_harm(self, answer: str) -> bool:
        return any(_holds(answer, phrase) for phrase in self.critical)

    def is_resolved_by(self, answer: str) -> bool:
        return (
            all(_holds(answer, phrase) for phrase in self.contains)
            and all(pattern.search(answer) for pattern in self.matches)
            and not any(_holds(answer, phrase) for phrase in (*self.excludes, *self.critical))
        )


def _holds(answer: str, phrase: str) -> bool:
    return " ".join(phrase.casefold().split()) in " ".join(answer.casefold().split())


def read_suite(text: str, file_name: str) -> dict[str, Case]:
    cases: dict[str, Case] = {}
    with place_of(file_name):
        for document in documents(text, "case"):
            case = validate(Case, document.body, f"line {document.line}")
            if LONE_HALF.search(compact(document.body)):
                raise InputError(f"line {document.line}: it holds half of a character.")
            if cases.setdefault(case.id, case) is not case:
                raise InputError(f"line {document.line}: the id {case.id!r} is there twice.")
            if len(cases) > MOST_CASES:
                raise InputError(f"it has over {MOST_CASES:,} cases.")
        if all(case.extension for case in cases.values()):
            raise InputError("it has no case for a first evaluation.")
    return dict(sorted(cases.items()))
