"""What one visitor has done across all the cases, alone or in rooms."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q
from django.utils.functional import cached_property

from cases.schema import COLD_PREFIX, Case, Guard
from game import evidence
from game.editions import Edition, stored_edition
from game.models import GateTrial, Investigation
from game.play import Play
from shopbot.models import Visitor

COLD_CASES_SHOWN = 6
COLD_CASES_NOTED = 40


@dataclass(frozen=True)
class File:
    """A case on the board."""

    case: Case
    game: Investigation | None
    """The visitor's own latest."""
    closed: bool

    @cached_property
    def play(self) -> Play | None:
        return Play(self.game) if self.game else None


@dataclass(frozen=True)
class Note:
    case: Case
    guards: list[Guard]
    """Those that caught the release. Until the player has found one, none is given away."""
    is_own: bool


class Career:
    def __init__(self, visitor: Visitor | None) -> None:
        self._own: dict[str, Investigation] = {}
        self.closed: dict[str, Investigation] = {}
        """The latest game that closed each case, preferring one that found a guard."""
        if visitor is None:
            return
        shared = visitor.seats.filter(removed=False).values("team__investigation")
        games = Investigation.objects.filter(Q(visitor=visitor) | Q(pk__in=shared)).annotate(
            closes=Exists(GateTrial.objects.filter(investigation=OuterRef("pk"), closes=True))
        )
        for game in games.order_by("-id"):
            if game.visitor_id:
                self._own.setdefault(game.case_id, game)
            noted = self.closed.get(game.case_id)
            if game.closes and (noted is None or (game.guards and not noted.guards)):
                self.closed[game.case_id] = game

    def file(self, case: Case) -> File:
        return File(case, self._own.get(case.id), case.id in self.closed)

    def suggestion(self, editions: dict[str, Edition]) -> File | None:
        """The open case that they began last, or else the first that they have not closed."""
        waiting = (name for name in (*self._own, *editions) if name not in self.closed)
        name = next((name for name in waiting if name in editions), None)
        return self.file(editions[name].case) if name else None

    def other_files(self, editions: dict[str, Edition]) -> list[File]:
        """Their cold cases, and any case that has left the shelf since they began it."""
        games = [game for name, game in self._own.items() if name not in editions]
        games.sort(key=lambda game: game.case_id in self.closed)
        return [self.file(stored_edition(g.edition_id).case) for g in games[:COLD_CASES_SHOWN]]

    @property
    def notes(self) -> list[Note]:
        """The campaign in its order, then the rest. A lesson is noted once."""
        cold = [name for name in self.closed if name.startswith(COLD_PREFIX)]
        kept = (g for name, g in self.closed.items() if name not in cold[COLD_CASES_NOTED:])
        notes: dict[str, Note] = {}
        for play in sorted(map(Play, kept), key=lambda play: play.case.number or 1000):
            is_own = self._own.get(play.case.id) == play.investigation
            note = Note(play.case, evidence.guards(play)["caught_by"], is_own)
            notes.setdefault(play.case.story.lesson or play.case.id, note)
        return list(notes.values())
