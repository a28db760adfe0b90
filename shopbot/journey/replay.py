"""A replay: one trace, or two side by side, as numbered frames."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from django.conf import settings
from django.template.loader import render_to_string
from django.utils.module_loading import import_string

from costlab.core.prefix import first_difference
from costlab.core.trace import Trace
from costlab.core.unknown import known_part
from shopbot.engine.release import LAYERS
from shopbot.journey.steps import steps_of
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
    back_label: str = field(compare=False)
    others: tuple[tuple[str, str], ...] = field(default=(), compare=False)
    """The run's other questions, with their addresses."""


def find_replay(cookies: Mapping[str, str], kind: str, reference: str) -> Replay | None:
    """The replay, if the visitor with these cookies may see it."""
    visitor = find_visitor(cookies)
    if visitor is None or kind not in settings.JOURNEY_FINDERS:
        return None
    replay: Replay | None = import_string(settings.JOURNEY_FINDERS[kind])(visitor, reference)
    return replay


@lru_cache(maxsize=64)
def frames_of(replay: Replay) -> list[str]:
    lanes = [(lane.label, steps_of(lane.trace)) for lane in replay.lanes]
    scale = max(known_part(lane.trace.total) for lane in replay.lanes)
    frames: list[str] = []
    for number in range(max(len(steps) for _, steps in lanes)):
        # A lane that has finished waits on its last step.
        shown = [(label, steps[min(number, len(steps) - 1)]) for label, steps in lanes]
        prefixes = [step.prefix for _, step in shown if step.prefix is not None]
        (_, first), (_, last) = shown[0], shown[-1]
        one_account = [("Same in both" if shown[1:] else "", first)]
        context = {
            "lanes": shown,
            "accounts": one_account if first == last else shown,
            "active": {step.layer for _, step in shown},
            "layers": LAYERS,
            "scale": scale,
            "compared": len(prefixes) == 2,
            "between_lanes": first_difference(*prefixes) if len(prefixes) == 2 else None,
        }
        frames.append(render_to_string("shopbot/journey_frame.html", context))
    return frames


def step_number(text: str, frames: list[str]) -> int:
    """A step from a query string. Anything that is not one means the start."""
    return min(int(text), len(frames) - 1) if text.isdecimal() and len(text) < 6 else 0
