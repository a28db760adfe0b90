"""Plain definitions, and the `[[term]]` or `[[words|term]]` marks that call them up in text."""

import re
from functools import cache
from pathlib import Path

from costlab.core.schema import Frozen, load

MARK = re.compile(r"\[\[([^\[\]|]+)(?:\|([^\[\]]+))?\]\]")


class Glossary(Frozen):
    terms: dict[str, str]


@cache
def load_glossary(fixtures: Path) -> dict[str, str]:
    return load(Glossary, fixtures / "glossary.toml").terms


def term_of(mark: re.Match[str]) -> str:
    return (mark[2] or mark[1]).lower()


def without_marks(text: str) -> str:
    return MARK.sub(r"\1", text)
