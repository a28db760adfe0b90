"""The rules of play, as pure functions of what a player has done."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from cases.lab import Outcome
from cases.schema import LIVES
from shopbot.engine.release import Layer

HINT_STEPS = ("where", "what", "why")
LABELS = {"suspect": "Suspect", "cleared": "Cleared", "unclear": "Alibi unclear"}


class Stage(IntEnum):
    CASE_FILE = 1
    CRIME_SCENE = 2
    LINEUP = 3
    LAB = 4
    VERDICT = 5

    @property
    def slug(self) -> str:
        return self.name.lower().replace("_", "-")

    @property
    def label(self) -> str:
        return "Line-up" if self is Stage.LINEUP else self.name.replace("_", " ").capitalize()


@dataclass(frozen=True)
class Attempt:
    """An accusation and what the Lab made of it."""

    charge: str
    suspect: Layer
    outcome: Outcome
    crime: str
    """The suspect's name, unless they have more than one."""
    after_closing: bool = False

    @property
    def is_miss(self) -> bool:
        return self.outcome is not Outcome.CONFIRMED and not self.after_closing


@dataclass(frozen=True)
class Progress:
    """Labels are missing on purpose: they are notes, and no rule may read them."""

    briefed: bool = False
    reproduced: bool = False
    attempts: tuple[Attempt, ...] = ()
    trials: int = 0
    closed: bool = False

    @property
    def furthest(self) -> Stage:
        earned = (self.briefed, self.reproduced, bool(self.attempts), bool(self.trials))
        return Stage(1 + (*earned, False).index(False))

    def may_enter(self, stage: Stage) -> bool:
        return stage <= self.furthest

    @property
    def misses(self) -> list[str]:
        """Each distinct accusation counts once, however often it is made."""
        return list(dict.fromkeys(a.charge for a in self.attempts if a.is_miss))

    @property
    def lives(self) -> int:
        return max(LIVES - len(self.misses), 0)

    @property
    def free_play(self) -> bool:
        return self.lives == 0

    def cost_a_life(self, charge: str) -> bool:
        return charge in self.misses[:LIVES]

    @property
    def confirmed(self) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.outcome is Outcome.CONFIRMED]

    def at_large(self, crimes: Sequence[str]) -> list[str]:
        solved = {attempt.crime for attempt in self.confirmed}
        return [crime for crime in crimes if crime not in solved]

    def may_combine(self, charges: Sequence[str]) -> bool:
        return bool(charges) and set(charges) <= {attempt.charge for attempt in self.confirmed}


def closes(progress: Progress, crimes: Sequence[str], *, fix_succeeds: bool) -> bool:
    """The same with or without Lives."""
    return fix_succeeds and not progress.at_large(crimes)


def next_hint(wanted: Sequence[str], taken: Sequence[str]) -> str | None:
    """The next hint, as "crime.step". It stays on one crime, to hide how many there are."""
    steps = (f"{crime}.{step}" for crime in wanted[:1] for step in HINT_STEPS)
    return next((hint for hint in steps if hint not in taken), None)
