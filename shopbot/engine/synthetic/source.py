"""The synthetic model behind the same interface as a live one. It is free and deterministic."""

from collections.abc import Sequence
from dataclasses import replace
from math import log
from random import Random
from typing import cast

from costlab.core.cache import InputSplit, PromptCache
from costlab.core.source import Block, Reply, Request, ToolRequest
from costlab.core.tokens import CHARACTERS_PER_TOKEN, estimate_tokens
from costlab.core.trace import SYNTHETIC, ModelCall, Trace
from costlab.core.usage import Usage
from shopbot.engine.agent import reader_for
from shopbot.engine.release import Tier
from shopbot.engine.shop import ModelTraits
from shopbot.engine.synthetic.answers import compose
from shopbot.engine.synthetic.planner import next_reads, remark
from shopbot.engine.synthetic.situation import Situation
from shopbot.engine.world import World

BATCH_QUEUE_SECONDS = 20 * 60


class SyntheticSource:
    """Each instance has a cache of its own, which starts cold."""

    name = SYNTHETIC

    def __init__(self, world: World, roll: int = 0) -> None:
        """The same roll of the dice gives the same thinking about the same question."""
        self._roll = roll
        self.price_version = world.prices.version
        self._prices = world.prices
        self._models = world.shop.models
        self._reader = reader_for(world)
        self._cache = PromptCache()

    def model_for(self, tier: str) -> str:
        return tier

    def complete(self, request: Request) -> Reply:
        traits = self._traits(request.model)
        situation = Situation(request.blocks, self._reader, weighs_rules=traits.weighs_rules)
        text, wanted = respond(situation)
        tokens = estimate_tokens(text) + sum(estimate_tokens(read.text) for read in wanted)
        cut_off = tokens > request.max_output_tokens
        if cut_off:
            tokens = request.max_output_tokens
            text = text[: tokens * CHARACTERS_PER_TOKEN]
            wanted = [_cut(read) for read in wanted[:1]]
        read = sum(block.tokens for block in request.blocks)
        thought = read * request.thinking // 100 + (
            0 if wanted else self._musing(request, situation)
        )
        tokens = min(tokens + thought, request.max_output_tokens)
        queue = BATCH_QUEUE_SECONDS if request.batch else 0
        split = self._send(replace(request, at=request.at + queue))
        speed = traits.uncached_tokens_per_second
        reading = (split.fresh + sum(split.writes.values())) / speed if speed else 0
        usage = Usage(
            fresh_input=split.fresh,
            cache_write=sum(split.writes.values()),
            cache_read=split.read,
            output=tokens,
            write_lifetimes=split.writes,
        )
        if 0 < request.meter_limit < read:
            usage = Usage.unknown("the meter timed out on a call")
        return Reply(
            usage=usage,
            charge=self._prices.charge(request.model, usage, batch=request.batch),
            seconds=round(
                queue + reading + traits.first_token_seconds + tokens / traits.tokens_per_second, 3
            ),
            cache_eligible=split.eligible,
            text=text,
            tool_requests=tuple(wanted),
            cut_off=cut_off,
        )

    def remember(self, trace: Trace, calls: Sequence[ModelCall] | None = None) -> None:
        """Put the cache back as an earlier answer, or some of its calls, left it."""
        for call in trace.calls if calls is None else calls:
            self._send(as_request(trace.prompt(call), call))

    def _musing(self, request: Request, situation: Situation) -> int:
        if not request.musing:
            return 0
        dice = Random(f"roll {self._roll}: {situation.question}")
        return round(-log(1 - dice.random()) * request.musing)

    def _send(self, request: Request) -> InputSplit:
        traits = self._traits(request.model)
        last_cached = request.cached_blocks - 1
        return self._cache.send(
            f"{request.model} {request.deployment}",
            [block.text for block in request.blocks],
            {last_cached: request.cache_lifetime} if request.cached_blocks else {},
            minimum_tokens=traits.minimum_cached_tokens,
            at=request.at,
            reply_starts_at=request.at + traits.first_token_seconds,
        )

    def _traits(self, model: str) -> ModelTraits:
        return self._models[cast(Tier, model)]


def respond(situation: Situation) -> tuple[str, list[ToolRequest]]:
    wanted = next_reads(situation)
    return remark(situation, wanted) if wanted else compose(situation), wanted


def as_request(blocks: Sequence[Block], call: ModelCall, max_output_tokens: int = 1) -> Request:
    """A recorded call, ready to be sent again with the given prompt."""
    return Request(
        model=call.model,
        blocks=tuple(blocks),
        cached_blocks=call.cached_blocks,
        cache_lifetime=call.cache_lifetime,
        max_output_tokens=max_output_tokens,
        batch=False,
        at=call.at,
        deployment=call.deployment,
    )


def _cut(request: ToolRequest) -> ToolRequest:
    return request.model_copy(update={"arguments": request.arguments[:-1]})
