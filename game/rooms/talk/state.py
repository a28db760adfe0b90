"""A talk as it stands, read from the database."""

from django.utils.functional import cached_property

from cases.checker import possible_fixes
from cases.schema import Charge, Guard
from costlab.site.prepared import prepared
from game import evidence, rules
from game.play import Play
from game.rooms.models import Poll, Room, Talk
from game.rooms.talk import polls
from game.rooms.talk.deck import Kind, Pace, following
from game.rooms.talk.plot import Ballot, Move, Situation, next_move

_talks = prepared(lambda pk: Talk.objects.select_related("team__investigation").filter(room=pk))


class Running:
    def __init__(self, room: Room) -> None:
        self.room = room
        [self.talk] = _talks(room.pk)
        self.play = Play(self.talk.team.investigation)
        self.pace = Pace(self.talk.pace)

    @cached_property
    def poll(self) -> Poll | None:
        """The vote that the plot is waiting on, open or not."""
        last = self.talk.slides[-1]
        is_vote = last.kind in (Kind.HUNCH, Kind.VOTE)
        return self.room.polls.get(number=last.number) if is_vote else None

    @property
    def ballot(self) -> Ballot | None:
        return polls.ballot_of(self.poll) if self.poll else None

    @property
    def is_voting(self) -> bool:
        return self.poll is not None and self.poll.tally is None

    @property
    def choices(self) -> list[str]:
        """What the presenter may pick now. A pick can be corrected until the talk moves on."""
        if not (self.poll and self.ballot and self.ballot.decides):
            return []
        if self.talk.by_hands:
            return list(self.poll.options)
        return self.ballot.leaders if len(self.ballot.leaders) > 1 else []

    @cached_property
    def closing_fix(self) -> list[Charge] | None:
        """Confirmed changes that would close the case, if there are any."""
        play, dossier = self.play, self.play.dossier
        if play.progress.at_large(play.case.crimes):
            return None
        for fix in (play.latest_fix, *possible_fixes(play.case)):
            if play.progress.may_combine([charge.id for charge in fix]):
                succeeds = dossier.trial(dossier.fixed(fix)).succeeds
                if rules.closes(play.progress, play.case.crimes, fix_succeeds=succeeds):
                    return list(fix)
        return None

    @property
    def only_purpose_left(self) -> bool:
        """Everyone is proved guilty, but one of them only by undoing the release."""
        play = self.play
        return bool(play.wanted) and not play.progress.at_large(play.case.crimes)

    @property
    def guards_left(self) -> list[Guard]:
        """Those still worth a try: none, once one has caught the release."""
        tests = evidence.guards(self.play)
        return [] if tests["caught_by"] else [guard for guard, test in tests["guards"] if not test]

    @property
    def ahead(self) -> int | None:
        return following(self.talk.slides, self.talk.cursor, self.pace)

    @property
    def move(self) -> Move:
        return next_move(
            Situation(
                last=self.talk.slides[-1].kind,
                pace=self.pace,
                by_hands=self.talk.by_hands,
                ballot=self.ballot,
                fix_closes=self.closing_fix is not None,
                only_purpose_left=self.only_purpose_left,
                case_closed=self.play.progress.closed,
                guard_wanted=bool(self.guards_left),
            )
        )

    @property
    def next_closes_vote(self) -> bool:
        return self.ahead is None and self.move is Move.CLOSE_VOTE
