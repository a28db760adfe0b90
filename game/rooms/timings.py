"""How a talk and a workshop spend their time."""

from dataclasses import dataclass

from cases.schema import Case
from game.rooms.talk.deck import Kind

TALK = {
    "Joining, and how AI is billed": (4, {Kind.LOBBY, Kind.PRIMER}),
    "Case file and Crime scene": (6, {Kind.BRIEF, Kind.BILLS, Kind.SCENE}),
    "The five suspects' exhibits": (10, {Kind.WITNESS, Kind.EXHIBIT}),
    "The Journey": (4, {Kind.JOURNEY}),
    "Votes, the Lab and the gate": (19, {Kind.VOTE, Kind.LAB, Kind.BENCH, Kind.GATE, Kind.CHECKS}),
    "Findings, the guard and the method": (
        7,
        {Kind.CLOSED, Kind.FINDING, Kind.GUARD, Kind.METHOD, Kind.END},
    ),
}
WORKSHOP = {
    "prologue": "Joining, and the prologue",
    "case_file": "Case file",
    "crime_scene": "Crime scene",
    "lab": "Line-up and Lab",
    "verdict": "Verdict, guard and open bench",
    "debrief": "Debrief",
}


@dataclass(frozen=True)
class Part:
    title: str
    start: int
    end: int
    """In minutes."""


def timetable(case: Case, *, is_talk: bool) -> list[Part]:
    if is_talk:
        lengths = {title: minutes for title, (minutes, _) in TALK.items()}
    else:
        lengths = {WORKSHOP[name]: minutes for name, minutes in case.facilitation.minutes}
    parts: list[Part] = []
    for title, minutes in lengths.items():
        start = parts[-1].end if parts else 0
        parts.append(Part(title, start, start + minutes))
    return parts


def part_of_talk(case: Case, kinds: set[Kind]) -> Part:
    """The latest part that any of these slides belongs to."""
    return [part for part in timetable(case, is_talk=True) if TALK[part.title][1] & kinds][-1]
