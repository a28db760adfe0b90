"""A suspect's exhibits and the case's picture, filled from runs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import groupby

from cases.dossier import Comparison, Dossier
from cases.pictures import PICTURES, Panel
from cases.records import RECORDS
from cases.schema import Exhibit
from costlab.core.side_by_side import Entry, Row, side_by_side
from costlab.core.trace import Trace
from shopbot.engine.release import Release

MOST_ROWS = 13
ROWS_BEFORE_THE_FOLD = 5


@dataclass(frozen=True)
class Display:
    exhibit: Exhibit
    comparisons: list[Comparison]
    heading: str
    sides: dict[str, list[Entry]]
    questions: list[str]
    """What was asked in the chats that it shows."""

    @property
    def rows(self) -> list[Row]:
        return side_by_side(*self.sides.values())

    @property
    def differs(self) -> bool:
        figures = (figure.before != figure.after for figure in self.comparisons)
        return any(row.changed for row in self.rows) or any(figures)


def scene_traces(dossier: Dossier, chat: int) -> dict[str, Trace]:
    releases = {"Before": dossier.healthy, "After": dossier.shipped}
    return {side: dossier.runner.trace(dossier.scene_plan(r), chat) for side, r in releases.items()}


def display(dossier: Dossier, exhibit: Exhibit, chat: int) -> Display:
    """The summary and the record come from the same chats, so their figures agree."""
    before, after = (
        replace(dossier.sample(exhibit.chats, release), only=None if exhibit.chats else chat)
        for release in (dossier.healthy, dossier.shipped)
    )
    record = RECORDS[exhibit.record]
    return Display(
        exhibit,
        [dossier.compare(measure, before.run, after.run) for measure in exhibit.measures],
        record.heading,
        {"Before": _folded(record.entries(before)), "After": _folded(record.entries(after))},
        [result.question for result in before.run.results],
    )


def panels(dossier: Dossier, releases: Mapping[str, Release]) -> dict[str, Panel]:
    """The case's picture, if it has one, drawn to one scale for each release."""
    picture = dossier.case.picture
    if picture is None:
        return {}
    samples = [dossier.sample(picture.chats, release) for release in releases.values()]
    return dict(zip(releases, PICTURES[picture.kind](samples), strict=True))


def _folded(entries: list[Entry]) -> list[Entry]:
    """Each stretch between dividing lines folds by itself, so that no line is hidden."""
    stretches = groupby(entries, key=lambda entry: bool(entry.value))
    return [entry for _, stretch in stretches for entry in _shortened(list(stretch))]


def _shortened(entries: list[Entry]) -> list[Entry]:
    if len(entries) <= MOST_ROWS:
        return entries
    *between, last = entries[ROWS_BEFORE_THE_FOLD:]
    return [*entries[:ROWS_BEFORE_THE_FOLD], Entry("And so on", f"{len(between)} more rows"), last]
