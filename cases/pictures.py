"""The pictures that make a case's lesson visible, as SVG shapes. Each release gets a panel."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import inf

from cases.measures import MEASURES
from cases.sample import Sample
from costlab.core.cache import LIFETIME_SECONDS
from costlab.core.gate.classroom import outcomes_of
from costlab.core.gate.decision import holds
from costlab.core.gate.estimates import Estimator
from costlab.core.pricing import total
from costlab.core.source import BlockKind
from costlab.core.trace import ModelCall
from costlab.core.units import Unit, show
from costlab.core.unknown import Figure, as_decimal, exact, ratio
from shopbot.engine.results import counted_twice, prefix_units
from shopbot.engine.runs import rolled
from shopbot.engine.tools import POLICIES

WIDTH = 320
MOST_ROWS = 6
RERUNS = 6
SIGNATURES = {
    "tokens_per_call": "Size of a call",
    "frontier_share": "On the dear model",
    "cache_hit_rate_tokens": "From the cache",
    "restarts_per_chat": "Retries in a chat",
}
LINE = 21
"""The height of a line of text."""
GROUPS: dict[str, tuple[BlockKind, ...]] = {
    "Rules and tools": ("tools", "instructions", "greeting", "session"),
    "Policy passages": ("passages",),
    "The chat so far": ("earlier_question", "earlier_answer", "question"),
    "Lookups": ("tool_request", "tool_result"),
    "Second thoughts": ("remark", "correction"),
}


@dataclass(frozen=True)
class Shape:
    tag: str
    kind: str
    """Its CSS class."""
    attributes: dict[str, float]
    text: str = ""


@dataclass(frozen=True)
class Panel:
    caption: str
    """Says in words what the drawing shows."""
    height: int
    shapes: list[Shape]


def _box(kind: str, x: float, y: float, width: float, height: float) -> Shape:
    return Shape("rect", kind, {"x": x, "y": y, "width": width, "height": height})


def _text(kind: str, x: float, y: float, text: str) -> Shape:
    return Shape("text", kind, {"x": x, "y": y}, text)


def _line(kind: str, x1: float, y1: float, x2: float, y2: float) -> Shape:
    return Shape("line", kind, {"x1": x1, "y1": y1, "x2": x2, "y2": y2})


def _size(figure: Figure) -> float:
    """What is unknown is not drawn, and the caption says that it is unknown."""
    return float(exact(figure) or 0)


def cost_and_resolution(samples: Sequence[Sample]) -> Iterator[Panel]:
    """The bill is a block that only the resolved chats hold up. The fewer, the taller it is."""
    floor, tallest = 200, 170
    scale = tallest / (max(_size(sample.run.cost_per_resolved) for sample in samples) or 1)
    chalk = floor - _size(samples[0].run.cost_per_resolved) * scale
    for run in (sample.run for sample in samples):
        tile, height = WIDTH / run.cases, _size(run.cost_per_resolved) * scale
        width, each = tile * run.resolved, show(run.cost_per_resolved, Unit.USD)
        spent = show(run.cost_per_attempted, Unit.USD_BULK)
        shapes = [
            _box("bill", 0, floor - height, width, height),
            _line("chalk", 0, chalk, WIDTH, chalk),
            _text("bold", 0, min(floor - height, chalk) - 7, f"{each} per resolved chat"),
            _text("huge middle", width / 2, floor - 48, spent),
            _text("middle", width / 2, floor - 24, "spent in all"),
            *(
                _box("kept" if n < run.resolved else "lost", n * tile, floor + 4, tile, 22)
                for n in range(run.cases)
            ),
            _text("", 0, floor + 47, f"{run.resolved} resolved"),
            _text("end alarm", WIDTH, floor + 47, f"{run.cases - run.resolved} not"),
        ]
        share = show(run.resolution_rate, Unit.SHARE)
        yield Panel(f"{spent} for 100,000 chats, and {share} resolved.", floor + 54, shapes)


def prompt_sections(samples: Sequence[Sample]) -> Iterator[Panel]:
    """The first chat's last prompt, as a stack of paper."""
    group_of = {kind: group for group, kinds in GROUPS.items() for kind in kinds}
    stacks = [Counter[str]() for _ in samples]
    for stack, trace in zip(stacks, (sample.trace for sample in samples), strict=True):
        for block in (block for call in trace.calls[-1:] for block in trace.prompt(call)):
            is_search = block.kind == "tool_result" and block.tool and block.tool.name == POLICIES
            stack[group_of["passages" if is_search else block.kind]] += block.tokens
    tallest, paper = 240, 84
    scale = tallest / (max(stack.total() for stack in stacks) or 1)
    for stack in stacks:
        shapes, top, label_at = [], 4.0, -LINE / 2
        for number, group in enumerate(GROUPS):
            if height := stack[group] * scale:
                label_at = max(top + height / 2, label_at + LINE)
                grew = "bold alarm" if stack[group] > 1.25 * stacks[0][group] else ""
                shapes += [
                    _box(f"section-{number}", 0, top, paper, height),
                    _line("leader", paper, top + height / 2, paper + 16, label_at),
                    _text(grew, paper + 20, label_at + 6, group),
                    _text(f"end {grew}", WIDTH, label_at + 6, f"{stack[group]:,}"),
                ]
                top += height
        caption = f"{show(stack.total(), Unit.TOKENS)} in one prompt."
        yield Panel(caption, round(max(top + 4, label_at + LINE)), shapes)


def cache_timeline(samples: Sequence[Sample]) -> Iterator[Panel]:
    """Each chat's first call, standing on the time for which the cache then stays alive."""
    floor, unit, left = 150, 58, 22
    for sample in samples:
        calls = [call for trace in sample.traces for call in trace.calls[:1]]
        start, end = (calls[0].at, calls[-1].at) if calls else (0, 0)
        span = (end - start) * len(calls) / max(len(calls) - 1, 1) or 3600
        scale, paid = (WIDTH - left) / span, [prefix_units(call, sample.prices) for call in calls]
        shapes = [_box("cold", left, floor, WIDTH - left, 26)]
        for call, units in zip(calls, paid, strict=True):
            x, height = left + (call.at - start) * scale, _size(units) * unit
            life = LIFETIME_SECONDS[call.cache_lifetime] * call.cache_eligible * scale
            shapes += [
                _box("warm", x, floor, min(life, WIDTH - x), 26),
                _box(_cache_use(call), x - 15, floor - height, 30, height),
                _text("bold middle", x, floor - height - 7, show(units, Unit.UNITS).split()[0]),
                _text("middle", x, floor + 46, f"{(call.at - start) // 60:.0f}"),
            ]
        shapes.append(_text("end", WIDTH, floor + 46, "min"))
        uses = Counter(map(_cache_use, calls))
        told = f"{uses['cache_write']} wrote to the cache and {uses['cache_read']} read from it"
        yield Panel(f"{told}: {show(sum(paid), Unit.UNITS)}.", floor + 54, shapes)


def _cache_use(call: ModelCall) -> str:
    if call.usage.cache_read != 0:
        return "cache_read"
    return "cache_write" if call.cache_eligible else "fresh_input"


def mounting_charge(samples: Sequence[Sample]) -> Iterator[Panel]:
    """The first chat's charge after each call. Calls that only go round again are marked."""
    traces, floor, tallest = [sample.trace for sample in samples], 200, 170
    step = WIDTH / max(10, *(len(trace.calls) for trace in traces))
    scale = tallest / (max(_size(trace.total) for trace in traces) or 1)
    for trace in traces:
        calls, total = trace.calls, show(trace.total, Unit.USD)
        heights = list(accumulate(_size(call.total) * scale for call in calls))
        shapes = [
            _box("lost" if call.remark or call.failure else "kept", n * step, floor - h, step, h)
            for n, (call, h) in enumerate(zip(calls, heights, strict=True))
        ]
        end = max(len(calls) * step, 110)
        shapes += [
            _line("leader", 0, floor, WIDTH, floor),
            _text("bold end", end, floor - max(heights, default=0) - 7, total),
            _text("", 0, floor + LINE, "Calls, in order"),
        ]
        again = sum(bool(call.remark) for call in calls)
        yield Panel(f"{len(calls)} calls, {again} of them an apology.", floor + 28, shapes)


def counted_calls(samples: Sequence[Sample]) -> Iterator[Panel]:
    """Each call's input as the dashboard counts it: once, twice or not at all."""
    pairs = [
        [(c, counted_twice(c, s.plan.release)) for c in s.trace.calls[:MOST_ROWS]] for s in samples
    ]
    scale = WIDTH / max([1, *(_size(c.usage.input) + twice for own in pairs for c, twice in own)])
    for sample, own in zip(samples, pairs, strict=True):
        shapes = []
        for number, (call, twice) in enumerate(own):
            top, size = number * 56 + 22, _size(call.usage.input) * scale
            shapes.append(_text("", 0, top - 5, f"Call {number + 1}"))
            if not size:
                shapes += [
                    _box("hole", 0, top, WIDTH, 26),
                    _text("end bold alarm", WIDTH, top - 5, "unknown, booked as 0"),
                ]
                continue
            cached = _size(call.usage.cache_read + call.usage.cache_write) * scale
            shapes += [
                _box("cache_read", 0, top, cached, 26),
                _box("kept", cached, top, size - cached, 26),
            ]
            shapes += [_box("lost", size, top, twice * scale, 26)] * bool(twice)
            told = f"{twice:,} counted twice" if twice else show(call.usage.input, Unit.TOKENS)
            shapes.append(_text("end bold alarm" if twice else "end", WIDTH, top - 5, told))
        chat = sample.run.results[0]
        shown, true = show(chat.dashboard, Unit.USD), show(total(chat.charge), Unit.USD)
        yield Panel(f"The dashboard says {shown}. The receipt says {true}.", len(own) * 56, shapes)


def signatures(samples: Sequence[Sample]) -> Iterator[Panel]:
    """The four habits that multiply, each against the first release's mark."""
    figures = [[MEASURES[name].read(s.run, s.prices) for name in SIGNATURES] for s in samples]
    longest = [max(map(_size, column)) or 1 for column in zip(*figures, strict=True)]
    for sample, own in zip(samples, figures, strict=True):
        shapes = []
        for number, (name, label) in enumerate(SIGNATURES.items()):
            top, scale = number * 54 + 22, (WIDTH - 2) / longest[number]
            usual, size = _size(figures[0][number]) * scale, _size(own[number]) * scale
            moved = abs(size - usual) > usual / 10
            shapes += [
                _text("", 0, top - 5, label),
                _text(
                    "end bold" + " alarm" * moved, WIDTH, top - 5, MEASURES[name].show(own[number])
                ),
                _box("section-2" if moved else "kept", 0, top, size, 22),
                _line("leader", usual, top - 2, usual, top + 27),
            ]
        times = ratio(sample.run.cost_per_attempted, samples[0].run.cost_per_attempted)
        yield Panel(
            f"A chat costs {show(times, Unit.FACTOR)} the estimate.", 54 * len(SIGNATURES), shapes
        )


def reruns(samples: Sequence[Sample]) -> Iterator[Panel]:
    """The gate on a few chats, again and again, each time against the first release."""
    policy, row, left, right = samples[0].policy, 30, 52, WIDTH - 26
    limit = 1 + float(policy.cost_per_resolved.share)

    def place(times: Figure | float) -> float:
        size = times if isinstance(times, float) else _size(times)
        return left + (right - left) * min(max((size - 0.75) / 0.75, 0), 1)

    for sample in samples:
        floor, green = LINE + RERUNS * row, 0
        shapes = [
            _box("allowed", left, LINE, place(limit) - left, RERUNS * row),
            _line("chalk", place(1), LINE, place(1), floor),
            _line("limit", place(limit), LINE, place(limit), floor),
            _text("bold", place(limit) - 4, LINE - 6, f"limit {show(limit, Unit.RATIO)}"),
            _text("middle", place(1), floor + LINE - 2, "no change"),
        ]
        for run in range(1, RERUNS + 1):
            old, new = map(sample.runner.run, rolled(samples[0].plan, sample.plan, run))
            found = Estimator(1, 999).cost_ratio(outcomes_of(old), outcomes_of(new))
            y, is_green = (
                LINE + (run - 0.5) * row,
                bool(holds(found.value, "at most", as_decimal(limit))),
            )
            lower, upper = found.bounds(1) if found.bounds else (0.0, inf)
            green, kind = green + is_green, "green" if is_green else "red"
            tick = [(WIDTH - 19, y, WIDTH - 13, y + 7), (WIDTH - 13, y + 7, WIDTH - 2, y - 8)]
            cross = [(WIDTH - 17, y - 7, WIDTH - 3, y + 7), (WIDTH - 17, y + 7, WIDTH - 3, y - 7)]
            shapes += [
                _text("", 0, y + 6, f"Run {run}"),
                _line(f"range {kind}", place(lower), y, place(upper), y),
                Shape("circle", kind, {"cx": place(found.value), "cy": y, "r": 7}),
                *(_line(f"range {kind}", *stroke) for stroke in (tick if is_green else cross)),
            ]
        yield Panel(f"{green} of {RERUNS} runs got a tick.", floor + LINE + 4, shapes)


PICTURES: dict[str, Callable[[Sequence[Sample]], Iterator[Panel]]] = {
    "cost_and_resolution": cost_and_resolution,
    "prompt_sections": prompt_sections,
    "cache_timeline": cache_timeline,
    "mounting_charge": mounting_charge,
    "counted_calls": counted_calls,
    "signatures": signatures,
    "reruns": reruns,
}
