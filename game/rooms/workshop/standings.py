"""How each team is getting on. Speed is never scored: the clock only finds who needs help."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Prefetch

from cases.lab import Outcome
from cases.schema import Charge, Paper
from game.play import Play
from game.rooms.models import Room, Seat, Team

STUCK_AFTER_MINUTES = 5


@dataclass(frozen=True)
class Standing:
    team: Team
    play: Play
    players: list[Seat]
    idle_minutes: int

    @property
    def stage(self) -> str:
        progress = self.play.progress
        if progress.closed:
            left = self.play.papers_left
            return f"Release desk, {left} to go" if left else "Case closed"
        # Running both releases opens the Line-up, but the exhibits are still to be read.
        reading = progress.reproduced and not progress.attempts and self.play.unlabelled
        return "Crime scene" if reading else self.play.next_stage.label

    @property
    def misses(self) -> list[tuple[Charge, Outcome]]:
        missed = self.play.progress.misses
        return [(charge, outcome) for charge, outcome in self.play.notebook if charge.id in missed]

    @property
    def last_miss(self) -> Charge | None:
        return self.misses[-1][0] if self.misses else None

    @property
    def papers_missed(self) -> list[Paper]:
        ruled = zip(self.play.case.desk, self.play.investigation.rulings, strict=False)
        return [paper for paper, ruling in ruled if ruling != paper.answer]

    @property
    def trouble(self) -> list[str]:
        """Why they may be stuck."""
        play = self.play
        if play.progress.closed and not play.papers_left:
            return []
        signs = {
            "Idle": self.idle_minutes >= STUCK_AFTER_MINUTES,
            "Out of Lives": play.progress.free_play and play.progress.attempts[-1].is_miss,
            "Out of hints": bool(play.hints) and play.hints_ran_out,
        }
        return [sign for sign, shown in signs.items() if shown]


def standings(room: Room, now: datetime) -> list[Standing]:
    """In the order of arrival. A team whose players were all removed is left out."""
    seated = Prefetch("seats", Seat.objects.filter(removed=False).order_by("id"), to_attr="players")
    teams = room.teams.select_related("investigation").prefetch_related(
        seated, "investigation__accusations", "investigation__trials"
    )
    return [
        Standing(team, _prefetched_play(team), team.players, _idle_minutes(room, team, now))
        for team in teams
        if team.players
    ]


def commonest_misses(rows: list[Standing]) -> list[tuple[Charge, Outcome, int]]:
    """Each wrong accusation, with the number of teams that made it."""
    misses = {charge.id: (charge, outcome) for row in rows for charge, outcome in row.misses}
    counts = Counter(charge.id for row in rows for charge, _ in row.misses)
    return [(*misses[charge_id], teams) for charge_id, teams in counts.most_common()]


def _prefetched_play(team: Team) -> Play:
    game = team.investigation
    play = Play(game)
    play.accusations, play.trials = list(game.accusations.all()), list(game.trials.all())
    return play


def _idle_minutes(room: Room, team: Team, now: datetime) -> int:
    if room.paused or room.closed:
        return 0
    since = max(team.acted_at, room.resumed_at or team.acted_at)
    return max((now - since) // timedelta(minutes=1), 0)
