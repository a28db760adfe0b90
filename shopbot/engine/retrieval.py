"""BM25 search over the shop's policy pages."""

import re
from collections.abc import Mapping
from functools import lru_cache

import bm25s
import Stemmer
from bm25s.stopwords import STOPWORDS_EN_PLUS

from costlab.core.schema import Frozen
from costlab.core.tokens import estimate_tokens

RULE = re.compile(r"^## (.+)\n((?:[^#\n].*\n?)+)", re.MULTILINE)
_STOPWORDS = frozenset(STOPWORDS_EN_PLUS) | {"policy", "please", "pls", "whats", "get", "would"}


class Passage(Frozen):
    title: str
    text: str
    """Whole rules under their page's title, as the model is shown them."""


@lru_cache(maxsize=1024)
def terms(text: str) -> tuple[str, ...]:
    words = [word for word in re.findall(r"\w+", text.lower()) if word not in _STOPWORDS]
    # A stemmer cannot be shared between threads, and costs little to make.
    return tuple(Stemmer.Stemmer("english", 0).stemWords(words))


class PolicyIndex:
    def __init__(self, pages: Mapping[str, str], passage_tokens: int) -> None:
        self.passages = [part for page in pages.values() for part in _split(page, passage_tokens)]
        self._bm25 = bm25s.BM25()
        self._bm25.index([list(terms(p.text)) for p in self.passages], show_progress=False)

    def search(self, query: str, limit: int) -> list[Passage]:
        """The `limit` best passages. Like most retrievers it fills its quota, however poorly."""
        scores = self._bm25.get_scores_from_ids(self._bm25.get_tokens_ids(list(terms(query))))
        return [self.passages[index] for index in (-scores).argsort(kind="stable")[:limit]]


def _split(page: str, most_tokens: int) -> list[Passage]:
    """Pack a page's rules into passages. A rule is never cut, even if it is over the size."""
    heading, *rules = re.split(r"\n+(?=## )", page.strip())
    groups: list[list[str]] = []
    for rule in rules:
        if groups and estimate_tokens("\n".join([heading, *groups[-1], rule])) <= most_tokens:
            groups[-1].append(rule)
        else:
            groups.append([rule])
    title = heading.removeprefix("# ")
    return [
        Passage(
            title=title if len(groups) == 1 else f"{title}, part {number}",
            text="\n".join([heading, *group]),
        )
        for number, group in enumerate(groups, 1)
    ]
