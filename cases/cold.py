"""Cold cases. A code gives the same case wherever the fixtures are the same."""

import re
import secrets
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from cases.checker import problems
from cases.dossier import Dossier
from cases.library import Dice, assemble, load_library
from cases.schema import COLD_PREFIX, Case
from costlab.core.schema import InputError
from shopbot.engine.runs import Runner
from shopbot.engine.world import World

DIGITS = 6
MOST_DRAWS = 50


@dataclass(frozen=True)
class Level:
    name: str
    faults: int
    gap: bool
    about: str


LEVELS = {
    "E": Level("Easy", 1, False, "One culprit."),
    "M": Level("Medium", 2, False, "Two culprits."),
    "H": Level("Hard", 3, True, "Three culprits, and some records are lost."),
}


def read_code(typed: str) -> str:
    """Whatever its case and spacing. A case's id is read as its code."""
    code = re.sub(r"[\W_]", "", typed[:40].lower().removeprefix(COLD_PREFIX)).upper()
    if not re.fullmatch(rf"[{''.join(LEVELS)}][0-9]{{{DIGITS}}}", code):
        raise InputError("A cold case's code is E, M or H and then six digits, as in M204817.")
    return code


def new_code(level: str) -> str:
    return read_code(f"{level}{secrets.randbelow(10**DIGITS):0{DIGITS}}")


def daily_code(day: date) -> str:
    return f"M{day:%y%m%d}"


def sample_codes(count: int) -> list[str]:
    return [f"{list(LEVELS)[n % len(LEVELS)]}{n:0{DIGITS}}" for n in range(count)]


def case_id(code: str) -> str:
    return COLD_PREFIX + code.lower()


def generate(
    code: str, fixtures: Path, world: World, glossary: Collection[str], runner: Runner
) -> Case:
    """Faults can hide each other, so it draws until the checker has nothing to say."""
    library, level = load_library(fixtures), LEVELS[code[0]]
    for draw in range(MOST_DRAWS):
        dice = Dice(f"{code} {draw}")
        faults = [
            dice.pick(f"{layer} fault", [f for f in library.faults if f.layer == layer])
            for layer in dice.shuffled("culprits", list(library.suspects))[: level.faults]
        ]
        case = assemble(fixtures, library, case_id(code), faults, dice, gap=level.gap)
        if next(problems(Dossier(case, world, runner), glossary), None) is None:
            return case
    raise InputError(f"These fixtures give no fair case for {code}. Try another code.")
