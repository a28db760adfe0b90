"""Votes: opening, casting, closing and reading them."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Count

from cases.schema import Case
from costlab.core.schema import InputError
from costlab.site.prepared import prepared
from game.rooms import limits
from game.rooms.models import Poll, Room, Seat, Vote
from game.rooms.seats import CLOSED
from game.rooms.talk.plot import Ballot, Subject
from shopbot.errors import Refused

VOTING_TIME = timedelta(seconds=90)
EXTRA_TIME = timedelta(seconds=30)
QUESTIONS = {
    Subject.HUNCH: "Who do you suspect?",
    Subject.SUSPECT: "Who did it?",
    Subject.GUARD: "Which guard would have caught it?",
}

_latest_poll = prepared(
    lambda room_id: Poll.objects.select_for_update().filter(room=room_id).order_by("-number")[:1]
)
_latest_vote = prepared(
    lambda seat_id: (
        Vote.objects.select_related("poll").filter(seat=seat_id).order_by("-poll_id")[:1]
    )
)


def open_poll(room: Room, subject: str, options: list[str], now: datetime, round: int = 1) -> Poll:
    return room.polls.create(
        number=room.polls.count() + 1,
        subject=subject,
        options=options,
        round=round,
        due_at=now + VOTING_TIME,
    )


def cast(seat: Seat, marked: str) -> None:
    """`marked` is "poll number:option". A second vote replaces the first, until the vote closes."""
    limits.count_action(seat.pk)
    number, _, choice = marked.partition(":")
    if seat.room.closed:
        raise Refused(CLOSED)
    with transaction.atomic():
        # Closing takes the same lock, so every vote that is acknowledged is in the tally.
        latest = next(iter(_latest_poll(seat.room_id)), None)
        if latest is None or number != str(latest.number) or latest.tally is not None:
            if number.isdecimal() and len(number) < 6 and _was_counted(seat, int(number), choice):
                return
            raise Refused("That vote is not open, so yours was not counted.")
        if choice not in latest.options:
            raise InputError("That is not one of the choices.")
        Vote.objects.bulk_create(
            [Vote(poll=latest, seat=seat, choice=choice)],
            update_conflicts=True,
            update_fields=["choice"],
            unique_fields=["poll", "seat"],
        )


def _was_counted(seat: Seat, number: int, choice: str) -> bool:
    """A phone that missed the acknowledgement sends its vote again, perhaps after the close."""
    return choice in seat.votes.filter(poll__number=number).values_list("choice", flat=True)


def latest_vote(seat: Seat) -> str:
    return next((f"{vote.poll.number}:{vote.choice}" for vote in _latest_vote(seat.pk)), "")


def close(poll: Poll) -> None:
    if poll.tally is None:
        Poll.objects.select_for_update().get(pk=poll.pk)
        counts = dict(poll.votes.values_list("choice").annotate(Count("id")))
        poll.tally = {option: counts.get(option, 0) for option in poll.options}
        poll.save(update_fields=["tally"])


def ballot_of(poll: Poll) -> Ballot:
    return Ballot(Subject(poll.subject), poll.round, poll.tally, poll.picked)


def question(case: Case, poll: Poll) -> str:
    if poll.subject == Subject.CHARGE:
        return f"Which change would prove it was {case.charges[poll.options[0]].layer.title()}?"
    return QUESTIONS[Subject(poll.subject)]


@dataclass(frozen=True)
class Option:
    id: str
    title: str
    votes: int | None
    percent: int | None
    """None until there are votes to share out."""
    percent_before: int | None
    """In the round before, or as a hunch."""

    @property
    def shift(self) -> str:
        if self.percent is None or self.percent_before is None:
            return ""
        return f"{self.percent - self.percent_before:+}".replace("-", "\N{MINUS SIGN}")


def options_of(case: Case, poll: Poll) -> list[Option]:
    suspects = {layer: layer.title() for layer in map(str, case.suspects)}
    titles: dict[str, str] = {
        Subject.HUNCH: suspects,
        Subject.SUSPECT: suspects,
        Subject.CHARGE: {charge.id: charge.title for charge in case.charges.values()},
        Subject.GUARD: {guard.id: guard.title for guard in case.guards},
    }[Subject(poll.subject)]
    tally = poll.tally or {}
    before = poll.room.polls.filter(number=poll.number - 1).first()
    earlier = before.tally if before and (poll.round > 1 or before.subject == Subject.HUNCH) else {}
    return [
        Option(name, titles[name], tally.get(name), _percent(tally, name), _percent(earlier, name))
        for name in poll.options
    ]


def _percent(tally: dict[str, int] | None, option: str) -> int | None:
    total = sum((tally or {}).values())
    return round(100 * tally[option] / total) if tally and total else None
