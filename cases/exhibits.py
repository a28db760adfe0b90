"""A suspect's exhibits, for one of the chats reproduced at the crime scene."""

from dataclasses import dataclass

from cases.dossier import Comparison, Dossier
from cases.records import RECORDS
from cases.schema import Exhibit
from costlab.core.gate.evidence import Evidence
from costlab.core.side_by_side import Entry, Row, side_by_side
from costlab.core.trace import Trace


@dataclass(frozen=True)
class Display:
    exhibit: Exhibit
    comparisons: list[Comparison]
    heading: str
    sides: dict[str, list[Entry]]

    @property
    def rows(self) -> list[Row]:
        return side_by_side(*self.sides.values())


def scene_traces(dossier: Dossier, chat: int) -> dict[str, Trace]:
    releases = {"Before": dossier.healthy, "After": dossier.shipped}
    return {side: dossier.runner.trace(dossier.scene_plan(r), chat) for side, r in releases.items()}


def display(dossier: Dossier, exhibit: Exhibit, chat: int) -> Display:
    """The summary and the record come from the same chat, so their figures agree."""
    before, after = (Evidence([run.results[chat]]) for run in dossier.scene)
    record = RECORDS[exhibit.record]
    traces = scene_traces(dossier, chat)
    return Display(
        exhibit,
        [dossier.compare(measure, before, after) for measure in exhibit.measures],
        record.heading,
        {side: record.entries(trace, dossier.world.prices) for side, trace in traces.items()},
    )
