"""Everyday English: typos, synonyms, and which topic a message is about."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, Field
from rapidfuzz import process
from rapidfuzz.distance import OSA

from costlab.core.schema import Frozen
from shopbot.engine.release import Topic

Sign = Literal[
    "cancel",
    "send_back",
    "refund",
    "payment_trouble",
    "all_orders",
    "contact_details",
    "refers_back",
    "continues",
    "someone_else",
    "hello",
    "thanks",
]
SMALL_TALK: frozenset[Sign] = frozenset({"hello", "thanks"})
ORDER_ACTIONS: frozenset[Sign] = frozenset({"cancel", "send_back"})
FAIR_SCORE = 3
CLEAR_SCORE = 4
LONG_WORD = 7


@lru_cache(maxsize=1024)
def _compile(cue: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{cue})(?!\w)")


def _compiles(cue: str) -> str:
    try:
        _compile(cue)
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from error
    return cue


Cue = Annotated[str, AfterValidator(_compiles)]


class Language(Frozen):
    spellings: str
    leave_alone: str
    products: str
    synonyms: dict[Cue, str]
    cues: dict[Topic, dict[int, tuple[Cue, ...]]]
    signs: dict[Sign, Cue] = Field(min_length=len(get_args(Sign)))


@dataclass(frozen=True)
class Meaning:
    text: str
    """The message in lower case, without punctuation, and with typos mended."""
    topic: Topic | None
    score: int
    """The weight of the cues for that topic."""
    signs: frozenset[Sign]
    synonyms: str = ""
    product: str | None = None
    follows_on: bool = False

    @property
    def search_query(self) -> str:
        return f"{self.text} {self.synonyms}".strip()


class Reader:
    def __init__(self, language: Language) -> None:
        self._language = language
        # An agent loop asks about the same message on each of its calls.
        self._read = lru_cache(maxsize=512)(self._read_uncached)

    def understand(self, message: str, earlier: Sequence[str] = ()) -> Meaning:
        """`earlier` holds the customer's previous messages, oldest first."""
        thread = None
        for previous in earlier:
            meaning = self._follow(self._read(previous), thread)
            thread = meaning if meaning.topic else thread
        return self._follow(self._read(message), thread)

    def _read_uncached(self, message: str) -> Meaning:
        words = re.findall(r"\w+", re.sub(r"['\u2019]", "", message.lower()))
        text = " ".join(map(self._mend, words))
        language = self._language
        signs = frozenset(s for s, cue in language.signs.items() if _compile(cue).search(text))
        scores = {
            topic: sum(w for w, cues in weights.items() for c in cues if _compile(c).search(text))
            for topic, weights in language.cues.items()
        }
        topic, score = max(scores.items(), key=lambda scored: scored[1])
        if signs & SMALL_TALK and score < CLEAR_SCORE:
            return Meaning(text, None, score, signs)
        synonyms = (word for cue, word in language.synonyms.items() if _compile(cue).search(text))
        topic = "order" if signs & ORDER_ACTIONS and score < FAIR_SCORE else topic
        found = bool(score or signs & ORDER_ACTIONS)
        product = next((word for word in words if word in self._products), None)
        return Meaning(
            text, topic if found else None, score, signs - SMALL_TALK, " ".join(synonyms), product
        )

    @staticmethod
    def _follow(meaning: Meaning, thread: Meaning | None) -> Meaning:
        """A vague message such as "and the kettle?" keeps to the subject of the last one."""
        signs = meaning.signs
        if thread is None or signs & SMALL_TALK or not signs & {"refers_back", "continues"}:
            return meaning
        vague = meaning.score < (CLEAR_SCORE if "continues" in signs else FAIR_SCORE)
        if vague and not signs & ORDER_ACTIONS:
            meaning = replace(
                meaning, topic=thread.topic, signs=signs | thread.signs & ORDER_ACTIONS
            )
        return replace(meaning, follows_on=True)

    @cached_property
    def _spellings(self) -> list[str]:
        return self._language.spellings.split()

    @cached_property
    def _products(self) -> set[str]:
        return set(self._language.products.split())

    @cached_property
    def _known(self) -> set[str]:
        return {*self._spellings, *self._language.leave_alone.split()}

    def _mend(self, word: str) -> str:
        forms = {word, word.removesuffix("s"), f"{word}s", f"{word}d"}
        if len(word) < 3 or forms & self._known:
            return word
        near = process.extract(word, self._spellings, scorer=OSA.distance, score_cutoff=1)
        for spelling, _, _ in near:
            if word[0] == spelling[0] and not _is_another_word(word, spelling):
                return spelling
        return word


def _is_another_word(word: str, spelling: str) -> bool:
    """One letter for another usually makes a new word, unless it is a vowel in a long one."""
    if len(word) != len(spelling) or sorted(word) == sorted(spelling):
        return False
    letters = {
        letter for pair in zip(word, spelling, strict=True) if pair[0] != pair[1] for letter in pair
    }
    return len(word) < LONG_WORD or not letters <= set("aeiouy")
