"""Keeps two traces abreast, so that a retry or an extra lookup in one does not part the rest."""

from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest

from costlab.core.receipt import Tally
from costlab.core.trace import Trace
from shopbot.journey.steps import Step, steps_of

WAITING, FINISHED = "Has no such step", "Has already finished"
Row = tuple[Step, ...]
Pair = tuple[Step | None, Step | None]


def abreast(traces: Iterable[Trace]) -> list[Row]:
    """A row for each frame, with a step for each of one or two lanes. They end together."""
    lanes = [steps_of(trace) for trace in traces]
    if len(lanes) == 1:
        return [(step,) for step in lanes[0]]
    pairs = list(_paired(*(steps[:-1] for steps in lanes)))
    filled = (_filled(steps, pairs) for steps in zip(*pairs, strict=True))
    return [*zip(*filled, strict=True), tuple(steps[-1] for steps in lanes)]


def _paired(first: list[Step], second: list[Step]) -> Iterator[Pair]:
    kinds, others = ([step.kind for step in lane] for lane in (first, second))
    matcher = SequenceMatcher(None, kinds, others, autojunk=False)
    for _, start, end, other_start, other_end in matcher.get_opcodes():
        yield from zip_longest(first[start:end], second[other_start:other_end])


def _filled(lane: Sequence[Step | None], pairs: list[Pair]) -> Iterator[Step]:
    """A lane's meter stands still while the other goes on."""
    last, tally = max(number for number, step in enumerate(lane) if step), Tally(())
    for number, (step, pair) in enumerate(zip(lane, pairs, strict=True)):
        tally = step.tally if step else tally
        layer = next(each.layer for each in pair if each)
        yield step or Step(layer, WAITING if number < last else FINISHED, tally=tally)
