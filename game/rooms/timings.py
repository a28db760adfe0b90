"""How a talk and a workshop spend their time."""

from dataclasses import dataclass

from cases.schema import Case
from game.rooms.talk.deck import Kind

TALK = {
    "Joining, and how AI is billed": (
        3,
        {Kind.LOBBY, Kind.PRIMER},
        "Leave the code up until the count stops rising.",
    ),
    "Case file and Crime scene": (
        6,
        {Kind.BRIEF, Kind.HUNCH, Kind.BILLS, Kind.SCENE},
        "Read the brief aloud, and ask for a hunch. Say the bills per 100,000 chats, which a hall "
        "can remember.",
    ),
    "The five suspects' exhibits": (
        9,
        {Kind.WITNESS, Kind.EXHIBIT},
        "After each suspect, take a show of hands: guilty or not?",
    ),
    "The Journey": (2, {Kind.JOURNEY}, "Click briskly. Only the steps that differ are shown."),
    "Votes, the Lab and the gate": (
        21,
        {Kind.VOTE, Kind.LAB, Kind.BENCH, Kind.GATE, Kind.CHECKS},
        "An accusation takes about four minutes. Close a vote as soon as the count slows.",
    ),
    "Findings, the guard and the method": (
        5,
        {Kind.CLOSED, Kind.FINDING, Kind.GUARD, Kind.METHOD},
        "If you are late, take the short route.",
    ),
    "Questions": (4, {Kind.END}, "Phones can carry on alone from here."),
}
WORKSHOP = {
    "prologue": (
        "Joining, and the prologue",
        "Show the stage. Say: “A support bot still answers well, and its bill has grown. Find out "
        "who is spending the money, and prove it.” Teams of three or four work best. Lock the "
        "Lab, so that nobody guesses before reading.",
    ),
    "case_file": ("Case file", "Ask each team which line of the release note they distrust."),
    "crime_scene": (
        "Crime scene",
        "Each team labels all five suspects. Ask what moved, not what is big. Then pause "
        "the room, hear one theory from each team, and take a five-minute break.",
    ),
    "lab": (
        "Line-up and Lab",
        "Unlock all. Visit the teams that the board puts first, and send them to a hint. "
        "If they are still stuck, unlock the step on their page.",
    ),
    "verdict": (
        "Verdict, guard and open bench",
        "Ask early finishers for the cheapest release that still passes, on the open "
        "bench, or to take a cold case.",
    ),
    "desk": (
        "The release desk",
        "Teams rule on the papers, whose answers are below. Wait until the board shows "
        "Case closed.",
    ),
    "debrief": (
        "Debrief",
        "Pause the room, and put the debrief on the projector. Let the team that made "
        "each mistake explain its thinking. End with the questions below, in pairs.",
    ),
}


@dataclass(frozen=True)
class Part:
    title: str
    start: int
    end: int
    """In minutes."""
    advice: str


def timetable(case: Case, *, is_talk: bool) -> list[Part]:
    if is_talk:
        lengths = [(title, advice, minutes) for title, (minutes, _, advice) in TALK.items()]
    else:
        lengths = [
            (*WORKSHOP[name], minutes) for name, minutes in case.facilitation.minutes if minutes
        ]
    parts: list[Part] = []
    for title, advice, minutes in lengths:
        start = parts[-1].end if parts else 0
        parts.append(Part(title, start, start + minutes, advice))
    return parts


def part_of_talk(case: Case, kinds: set[Kind]) -> Part:
    """The latest part that any of these slides belongs to."""
    return [part for part in timetable(case, is_talk=True) if TALK[part.title][1] & kinds][-1]
