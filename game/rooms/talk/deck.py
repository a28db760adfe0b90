"""A talk's slides and how the presenter moves through them, as pure functions."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    """Each has a template of its name in templates/rooms/slides."""

    LOBBY = "lobby"
    PRIMER = "primer"
    BRIEF = "brief"
    HUNCH = "hunch"
    BILLS = "bills"
    SCENE = "scene"
    WEEK = "week"
    PICTURE = "picture"
    WITNESS = "witness"
    EXHIBIT = "exhibit"
    JOURNEY = "journey"
    VOTE = "vote"
    LAB = "lab"
    BENCH = "bench"
    GATE = "gate"
    CHECKS = "checks"
    CLOSED = "closed"
    FINDING = "finding"
    ORDER = "order"
    PAPER = "paper"
    GUARD = "guard"
    METHOD = "method"
    END = "end"


class Pace(StrEnum):
    FULL = "full"
    SHORT = "short"
    FINISH = "finish"

    @property
    def label(self) -> str:
        return {"full": "Full talk", "short": "Short route", "finish": "Straight to the answer"}[
            self
        ]


EXTRAS = {
    Kind.PRIMER,
    Kind.WITNESS,
    Kind.EXHIBIT,
    Kind.JOURNEY,
    Kind.BENCH,
    Kind.CHECKS,
    Kind.PAPER,
}
"""What a late presenter leaves out."""


class Slide(NamedTuple):
    kind: Kind
    name: str = ""
    """The suspect, run, charge or guard that it is about."""
    number: int = 0
    """Which exhibit, step, vote or trial."""

    @classmethod
    def read(cls, kind: str, name: str, number: int) -> Slide:
        return cls(Kind(kind), name, number)

    @property
    def label(self) -> str:
        if self.kind is Kind.WITNESS:
            return f"{self.name.title()} takes the stand"
        about = self.name.title() if self.kind in (Kind.EXHIBIT, Kind.FINDING) else ""
        return f"{about}'s {self.kind}" if about else f"the {self.kind}"

    @property
    def section(self) -> tuple[object, ...]:
        if self.kind in (Kind.WITNESS, Kind.EXHIBIT):
            return Kind.WITNESS, self.name
        return (self.kind, self.name) if self.kind is Kind.JOURNEY else self


def following(
    slides: Sequence[Slide], cursor: int, pace: Pace, *, skip_section: bool = False
) -> int | None:
    """Where Next leads, or None if the plot has to supply the next slide."""
    here = slides[cursor]
    for index in range(cursor + 1, len(slides)):
        slide = slides[index]
        if slide.section == here.section and here.kind in EXTRAS:
            # A presenter who is on an extra has chosen to show it, however late they are.
            if not skip_section:
                return index
        elif pace is Pace.FULL or slide.kind not in EXTRAS:
            return index
    return None


def with_detour(slides: Sequence[Slide], cursor: int, detour: Sequence[Slide]) -> list[Slide]:
    """The detour comes next and leads back, so the last slide is always where the plot stands."""
    return [*slides[: cursor + 1], *detour, *slides[cursor:]]
