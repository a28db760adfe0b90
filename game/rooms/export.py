"""A room's results as CSV."""

import csv
import io
from collections.abc import Iterator
from datetime import datetime

from game.editions import stored_edition
from game.rooms.models import Room
from game.rooms.talk import polls
from game.rooms.workshop.standings import standings

Row = dict[str, object]
VOTE_COLUMNS = ("vote", "question", "round", "option", "votes", "won")
TEAM_COLUMNS = (
    *("team", "players", "stage", "case_closed", "lives_left", "hints_taken", "steps_unlocked"),
    *(
        "accusations",
        "wrong_accusations",
        "gate_trials",
        "last_verdict",
        "papers_ruled",
        "papers_missed",
    ),
)
# A spreadsheet runs a cell that starts with one of these, or with a full-width form of it.
FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def export_csv(room: Room, now: datetime) -> bytes:
    sheet = io.StringIO()
    # Quoted throughout, so that a spreadsheet which splits on semicolons cannot start a new cell.
    writer = csv.DictWriter(
        sheet, VOTE_COLUMNS if room.is_talk else TEAM_COLUMNS, quoting=csv.QUOTE_NONNUMERIC
    )
    writer.writeheader()
    for row in _votes(room) if room.is_talk else _teams(room, now):
        writer.writerow({column: _as_text(value) for column, value in row.items()})
    # Without the byte-order mark, Excel misreads every name that is not ASCII.
    return sheet.getvalue().encode("utf-8-sig")


def _as_text(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value


def _votes(room: Room) -> Iterator[Row]:
    """An open vote is left out, because its tally is hidden from everyone."""
    case = stored_edition(room.edition_id).case
    for poll in room.polls.filter(tally__isnull=False):
        ballot = polls.ballot_of(poll)
        by_hands = (poll.picked or not ballot.decides) and not poll.votes.exists()
        for option in polls.options_of(case, poll):
            yield {
                "vote": poll.number,
                "question": polls.question(case, poll),
                "round": poll.round,
                "option": option.title,
                "votes": None if by_hands else option.votes,
                "won": option.id == ballot.winner,
            }


def _teams(room: Room, now: datetime) -> Iterator[Row]:
    for row in standings(room, now):
        play, progress = row.play, row.play.progress
        yield {
            "team": row.team.name,
            "players": len(row.players),
            "stage": row.stage,
            "case_closed": progress.closed,
            "lives_left": progress.lives,
            "hints_taken": len(play.hints),
            "steps_unlocked": row.team.unlocks,
            "accusations": len(progress.attempts),
            "wrong_accusations": " | ".join(charge.title for charge, _ in row.misses),
            "gate_trials": progress.trials,
            "last_verdict": play.trials[-1].verdict if play.trials else "",
            "papers_ruled": len(play.investigation.rulings),
            "papers_missed": " | ".join(paper.title for paper in row.papers_missed),
        }
