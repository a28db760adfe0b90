"""A replay: one trace, or two side by side, as numbered frames."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from django.conf import settings
from django.template.loader import render_to_string
from django.utils.module_loading import import_string

from costlab.core.prefix import first_difference
from costlab.core.side_by_side import side_by_side
from costlab.core.trace import Trace
from costlab.core.unknown import known_part
from shopbot.engine.release import LAYERS
from shopbot.journey.lanes import abreast
from shopbot.journey.steps import Step
from shopbot.visitors import find_visitor


@dataclass(frozen=True)
class Lane:
    label: str
    trace: Trace


@dataclass(frozen=True)
class Replay:
    key: str
    """Replays with equal keys have equal frames."""
    lanes: tuple[Lane, ...] = field(compare=False)
    back_url: str = field(compare=False)
    others: tuple[tuple[str, str], ...] = field(default=(), compare=False)
    """The run's other questions, with their addresses."""
    aside: str = field(default="", compare=False)
    """Safe HTML for the foot of the page, from whoever lent the run."""

    @property
    def rows(self) -> list[list[tuple[str, Step]]]:
        """For each frame, every lane's label and step."""
        labels = [lane.label for lane in self.lanes]
        rows = abreast(lane.trace for lane in self.lanes)
        return [list(zip(labels, row, strict=True)) for row in rows]


def find_replay(cookies: Mapping[str, str], kind: str, reference: str) -> Replay | None:
    """The replay, if the visitor with these cookies may see it."""
    if kind not in settings.JOURNEY_FINDERS:
        return None
    visitor = find_visitor(cookies)
    replay: Replay | None = import_string(settings.JOURNEY_FINDERS[kind])(visitor, reference)
    return replay


@lru_cache(maxsize=32)
def frames_of(replay: Replay) -> list[str]:
    scale = max(known_part(lane.trace.total) for lane in replay.lanes)
    frames: list[str] = []
    for shown in replay.rows:
        context = {"lanes": shown, "layers": LAYERS, "scale": scale, **_compared(shown)}
        frames.append(render_to_string("shopbot/journey_frame.html", context))
    return frames


def _compared(shown: list[tuple[str, Step]]) -> dict[str, Any]:
    """Two lanes are told once if they agree, and in one table if their calls do the same job."""
    (_, first), (_, last) = shown[0], shown[-1]
    active = {"active": {first.layer, last.layer}}
    if first.entries and shown[1:] and first.kind == last.kind:
        parting = first_difference(first.prefix, last.prefix)
        return {
            **active,
            "rows": side_by_side(first.entries, last.entries),
            "between_lanes": parting,
        }
    if first == last:
        return {**active, "accounts": [("Same in both" if shown[1:] else "", first)]}
    return {**active, "accounts": shown}


def step_number(text: str, frames: list[str]) -> int:
    """A step from a query string. Anything that is not one means the start."""
    return min(int(text), len(frames) - 1) if text.isdecimal() and len(text) < 6 else 0
