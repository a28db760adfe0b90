"""What happens when the presenter goes past the last slide, as pure functions."""

from dataclasses import dataclass
from enum import StrEnum

from game.rooms.talk.deck import Kind, Pace


class Subject(StrEnum):
    HUNCH = "hunch"
    SUSPECT = "suspect"
    CHARGE = "charge"
    GUARD = "guard"


class Move(StrEnum):
    """Each value is what the console's button says."""

    CLOSE_VOTE = "Close the vote"
    COUNT_HANDS = "Pick the winner"
    BREAK_TIE = "Break the tie"
    VOTE_AGAIN = "Vote again"
    ASK_HUNCH = "Ask for a hunch"
    SHOW_EVIDENCE = "Show the evidence"
    ASK_SUSPECT = "Vote on the suspect"
    ASK_CHARGE = "Vote on the change"
    ASK_GUARD = "Vote on the guard"
    TEST_CHARGE = "Run it in the Lab"
    TEST_ANSWER = "Test the answer"
    SEND_FIX = "Send it to the gate"
    CLOSE_CASE = "Close the case"
    TRY_GUARD = "Try that guard"
    SHOW_GUARD = "Show the guard"
    WRAP_UP = "Wrap up"
    NONE = "That is all"


AFTER_A_VOTE = {
    Subject.SUSPECT: Move.ASK_CHARGE,
    Subject.CHARGE: Move.TEST_CHARGE,
    Subject.GUARD: Move.TRY_GUARD,
}


@dataclass(frozen=True)
class Ballot:
    subject: Subject
    round: int = 1
    tally: dict[str, int] | None = None
    """None while the vote is open."""
    picked: str = ""

    @property
    def decides(self) -> bool:
        """A hunch is only counted, so it has no winner and no tie."""
        return self.subject is not Subject.HUNCH

    @property
    def leaders(self) -> list[str]:
        tally = (self.decides and self.tally) or {}
        return [option for option, votes in tally.items() if votes == max(tally.values())]

    @property
    def winner(self) -> str | None:
        return self.picked or (self.leaders[0] if len(self.leaders) == 1 else None)


@dataclass(frozen=True)
class Situation:
    last: Kind
    pace: Pace
    by_hands: bool
    ballot: Ballot | None
    """The vote on the last slide, if it has one."""
    fix_closes: bool
    case_closed: bool
    guard_wanted: bool
    only_purpose_left: bool = False


def next_move(now: Situation) -> Move:
    if now.last is Kind.END:
        return Move.NONE
    if now.last in (Kind.BRIEF, Kind.HUNCH):
        return _before_evidence(now)
    if now.ballot and now.pace is not Pace.FINISH:
        return _after_ballot(now.ballot, by_hands=now.by_hands)
    if now.case_closed:
        if now.last in (Kind.GATE, Kind.CHECKS):
            return Move.CLOSE_CASE
        if not now.guard_wanted:
            return Move.WRAP_UP
        return Move.ASK_GUARD if now.pace is Pace.FULL else Move.SHOW_GUARD
    if now.fix_closes or (now.last is Kind.BENCH and now.pace is Pace.FULL):
        return Move.SEND_FIX
    if now.pace is Pace.FINISH:
        return Move.TEST_ANSWER
    return Move.ASK_CHARGE if now.only_purpose_left else Move.ASK_SUSPECT


def _before_evidence(now: Situation) -> Move:
    if now.ballot is None:
        return Move.ASK_HUNCH if now.pace is Pace.FULL else Move.SHOW_EVIDENCE
    wants_tally = now.ballot.tally is None and now.pace is not Pace.FINISH and not now.by_hands
    return Move.CLOSE_VOTE if wants_tally else Move.SHOW_EVIDENCE


def _after_ballot(ballot: Ballot, *, by_hands: bool) -> Move:
    if ballot.winner:
        return AFTER_A_VOTE[ballot.subject]
    if by_hands:
        return Move.COUNT_HANDS
    if ballot.tally is None:
        return Move.CLOSE_VOTE
    if ballot.round == 1:
        return Move.VOTE_AGAIN
    return Move.BREAK_TIE if any(ballot.tally.values()) else Move.COUNT_HANDS
