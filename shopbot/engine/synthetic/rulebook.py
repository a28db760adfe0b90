"""The policy rules that are in a request, and which of them best answers a question."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from shopbot.engine.retrieval import RULE, terms

HEADING_WEIGHT = 3


@dataclass(frozen=True)
class Rule:
    text: str
    heading_terms: frozenset[str]
    terms: frozenset[str]


class Rulebook:
    def __init__(self, passages: Iterable[str]) -> None:
        self._rules = list(dict.fromkeys(rule for text in passages for rule in _rules(text)))

    def best(self, query: str) -> str | None:
        """The rule that shares the most with `query`, where rare words and headings count more."""
        scores = [0.0] * len(self._rules)
        for term in dict.fromkeys(terms(query)):
            holders = [index for index, rule in enumerate(self._rules) if term in rule.terms]
            for index in holders:
                weight = HEADING_WEIGHT if term in self._rules[index].heading_terms else 1
                scores[index] += weight * math.log(1 + len(self._rules) / len(holders))
        if not any(scores):
            return None
        rule, asked = self._rules[scores.index(max(scores))], set(terms(query))
        # One passing mention of one word is a coincidence, unless that word is all that was asked.
        relevant = asked & rule.heading_terms or len(asked & rule.terms) >= min(len(asked), 2)
        return rule.text if relevant else None

    def has_heading_for(self, query: str) -> bool:
        """Whether a heading holds at least half of the words that matter in `query`."""
        asked = set(terms(query))
        return any(
            2 * len(asked & rule.heading_terms) >= max(len(asked), 1) for rule in self._rules
        )

    def sentences(self) -> list[str]:
        return [each for rule in self._rules for each in re.split(r"(?<=\.) (?=[A-Z])", rule.text)]

    def find(self, pattern: str) -> re.Match[str] | None:
        return next(filter(None, (re.search(pattern, rule.text) for rule in self._rules)), None)


@lru_cache(maxsize=128)
def _rules(passages: str) -> list[Rule]:
    return [
        Rule(text, frozenset(terms(heading)), frozenset(terms(f"{heading} {text}")))
        for heading, body in RULE.findall(passages)
        if (text := " ".join(body.split()))
    ]
