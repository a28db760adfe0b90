"""Turns a trace into the steps of a replay. It only reads: no model is called."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

from costlab.core.prefix import Divergence, first_difference
from costlab.core.receipt import Tally, prompt_entries
from costlab.core.side_by_side import Entry
from costlab.core.source import Block
from costlab.core.trace import Ending, ModelCall, Retrieval, ToolCall, Trace
from costlab.core.units import Unit, show
from costlab.core.usage import Category
from shopbot.engine.release import Layer
from shopbot.engine.tools import POLICIES

ENDINGS: dict[Ending, str] = {
    "answered": "The answer goes out",
    "cut_off": "The answer is cut off by the output cap",
    "call_cap": "The agent stops: too many calls",
    "token_cap": "The agent stops: too many tokens",
    "model_failed": "The agent stops: the model has failed",
    "tool_failed": "The agent stops: a tool failed",
    "halted": "The agent stops: the next call is refused",
}


@dataclass(frozen=True)
class Step:
    layer: Layer
    title: str
    note: str = ""
    """Our own words, which may mark glossary terms. Text from the run goes in the other fields."""
    quote: str = ""
    items: tuple[str, ...] = ()
    raw: str = ""
    call: ModelCall | None = None
    prompt: tuple[Block, ...] = ()
    prefix: str = ""
    since_last_call: Divergence | None = None
    receipt: Tally | None = None
    """Lines to print at this step."""
    tally: Tally = field(default_factory=lambda: Tally(()), compare=False)
    """The charge so far."""

    @property
    def kind(self) -> str:
        """The title without its number, which a retry in another lane shifts."""
        return re.sub(r"\d+", "", self.title)

    @property
    def call_number(self) -> int:
        """A call whose prompt is being laid out is not in the tally yet."""
        return len(self.tally.calls) + bool(self.prompt)

    @property
    def entries(self) -> list[Entry]:
        """A call's figures, to set beside another lane's."""
        if self.call is None:
            return []
        if self.prompt:
            return prompt_entries(self.prompt, self.call.cached_blocks)
        counts = [Entry(kind.label, show(self.call.usage[kind], Unit.COUNT)) for kind in Category]
        return [*counts, Entry("Charge", show(self.call.total, Unit.USD))]


def steps_of(trace: Trace) -> list[Step]:
    steps, paid = [], []
    for step in _untallied(trace):
        if step.layer == "model" and step.call:
            paid.append(step.call)
        steps.append(replace(step, tally=Tally(tuple(paid))))
    return steps


def _untallied(trace: Trace) -> Iterator[Step]:
    yield Step("agent", "A question arrives", "Nothing has been charged yet.", trace.question)
    calls: list[ModelCall] = []
    for previous, event in pairwise([None, *trace.events]):
        if isinstance(event, ModelCall):
            if calls and event.attempt > calls[-1].attempt:
                note = "A lookup failed, so that answer is thrown away. It was still paid for."
                yield Step("agent", f"Attempt {event.attempt} starts from the top", note)
            elif calls:
                note = "The model remembers nothing, so everything so far is sent again."
                yield Step("agent", "Round again", note)
            calls.append(event)
            yield _prompt_step(trace, calls)
            yield _model_step(event, len(calls))
        elif isinstance(event, Retrieval) and not event.by_tool:
            size = show(event.tokens, Unit.TOKENS)
            note = f"The best [[passages|passage]] go into the prompt: {size}."
            yield Step("retrieval", "The policy pages are searched", note, items=event.passages)
        elif isinstance(event, ToolCall):
            yield _tool_step(trace, event, previous if isinstance(previous, Retrieval) else None)
    said = trace.failure or trace.answer
    yield Step("agent", ENDINGS[trace.ending], quote=said, receipt=Tally(tuple(trace.calls)))


def _prompt_step(trace: Trace, calls: list[ModelCall]) -> Step:
    call, prefix = calls[-1], trace.prefix(calls[-1])
    blocks = tuple(trace.prompt(call))
    size = show(sum(block.tokens for block in blocks), Unit.TOKENS)
    return Step(
        "context",
        f"Call {len(calls)}: the prompt is laid out",
        f"The [[prompt]] comes to {'roughly ' * trace.is_live}{size}.",
        call=call,
        prompt=blocks,
        prefix=prefix,
        since_last_call=first_difference(trace.prefix(calls[-2]), prefix) if calls[1:] else None,
    )


def _model_step(call: ModelCall, number: int) -> Step:
    cost = f"This call costs {show(call.total, Unit.USD)}."
    if call.failure:
        return Step("model", f"Call {number} fails", cost, quote=call.failure, call=call)
    if call.deployment != 1:
        cost = f"{cost} It went to deployment {call.deployment}."
    did = "asks for a lookup" if call.tool_requests else "writes the answer"
    wanted = tuple(request.text for request in call.tool_requests)
    return Step(
        "model", f"Call {number}: the model {did}", cost, call.remark, items=wanted, call=call
    )


def _tool_step(trace: Trace, call: ToolCall, search: Retrieval | None) -> Step:
    result, name = trace.blocks[call.result], call.request.name
    return Step(
        "retrieval" if name == POLICIES else "tools",
        f"{name} {'fails' if call.failed else 'reports back'}",
        f"Its result adds {show(result.tokens, Unit.TOKENS)} to every later call.",
        items=search.passages if search and name == POLICIES else (),
        raw=result.text,
    )
