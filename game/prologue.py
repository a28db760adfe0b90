"""The prologue's runs: one question to the healthy release, and one word that breaks its cache."""

from dataclasses import dataclass

from costlab.core.prefix import Divergence, first_difference
from costlab.core.source import Block
from costlab.core.trace import Trace
from shopbot import pictures
from shopbot.engine.runs import Plan
from shopbot.engine.suite import Question
from shopbot.engine.synthetic.source import SyntheticSource, as_request
from shopbot.engine.world import World
from shopbot.stored_runs import runner


@dataclass(frozen=True)
class Breakage:
    body: pictures.Body
    divergence: Divergence | None


def trace_for(world: World, text: str) -> Trace:
    question = Question(
        id="prologue", customer=world.shop.default_customer, text=text, need="policy"
    )
    return runner.trace(Plan(world, world.healthy, (question,)), 0)


def add_word(world: World, trace: Trace, word: str) -> Breakage:
    """Send the trace's last call again, with `word` at the top of its instructions."""
    *earlier, last = trace.calls
    source = SyntheticSource(world)
    source.remember(trace, earlier)
    blocks = [
        Block(kind=block.kind, text=f"{word} {block.text}")
        if block.kind == "instructions"
        else block
        for block in trace.prompt(last)
    ]
    reply = source.complete(as_request(blocks, last, world.healthy.model.output_cap))
    old, new = (
        next(block.text for block in prompt if block.kind == "instructions")
        for prompt in (trace.prompt(last), blocks)
    )
    return Breakage(pictures.body(last.charge, [reply.charge]), first_difference(old, new))
