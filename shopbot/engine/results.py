"""What a run keeps of each chat, so that its figures can be read without its trace."""

from decimal import Decimal

from costlab.core.gate.evidence import CaseResult
from costlab.core.pricing import PER_TOKEN, PriceTable, total
from costlab.core.receipt import Receipt
from costlab.core.tokens import estimate_tokens
from costlab.core.trace import Ending, ModelCall, Trace
from costlab.core.unknown import Count, Money, Unknown, known_part
from costlab.core.usage import Category, Usage
from shopbot.engine import rubric
from shopbot.engine.release import Release
from shopbot.engine.suite import Question
from shopbot.engine.tools import POLICIES, PROFILE
from shopbot.engine.world import World

FAST_CALL_SECONDS = 1


class ChatResult(CaseResult):
    slice: str
    question: str
    answer: str
    ending: Ending
    remarks: tuple[str, ...]
    faults: tuple[str, ...]
    models: tuple[str, ...]
    """The model of each attempt."""
    failed_calls: Count
    fast_calls: int
    opening_tokens: int
    """The first call's prompt, without the passages that a search put there."""
    history_tokens: int
    passage_tokens: int
    tool_calls: int
    failed_lookups: int
    tool_tokens: int
    """The size of the results of the four record tools."""
    prefixes: int
    """How many different texts the calls sent above the cache boundary."""
    prefix_units: Money
    attempts: int = 1
    """At the whole answer."""
    records_read: int = 0
    deployments: int = 1
    unmetered_calls: int = 0
    thinking: int = 0
    """The last call's output, less the answer."""
    dashboard: Decimal = Decimal(0)
    """The charge as a careless dashboard adds it up."""


def summarise(world: World, release: Release, question: Question, trace: Trace) -> ChatResult:
    score = rubric.score(world.shop, question, trace)
    receipt = Receipt(trace)
    calls = trace.calls
    opening = [block for call in calls[:1] for block in trace.prompt(call)]
    reads = [(call.request.name, trace.blocks[call.result].tokens) for call in trace.tool_calls]
    return ChatResult(
        case_id=question.id,
        resolved=score.resolved,
        critical=bool(score.critical),
        usage=receipt.usage,
        charge=receipt.charge,
        steps=sum(not call.failure for call in calls),
        seconds=trace.seconds,
        eligible_calls=receipt.eligible_calls,
        cache_hits=receipt.cache_hits,
        profile_tokens=tuple(tokens for name, tokens in reads if name == PROFILE),
        slice=question.slice,
        question=question.text,
        answer=trace.answer,
        ending=trace.ending,
        remarks=tuple(call.remark for call in calls if call.remark),
        faults=(*score.critical, *(f"left out “{fact}”" for fact in score.missing)),
        models=tuple(call.model for call in calls),
        failed_calls=trace.failed_calls,
        fast_calls=sum(call.seconds < FAST_CALL_SECONDS for call in calls),
        opening_tokens=sum(block.tokens for block in opening if block.kind != "passages"),
        history_tokens=sum(b.tokens for b in opening if b.kind.startswith("earlier")),
        passage_tokens=sum(search.tokens for search in trace.retrievals),
        tool_calls=len(reads),
        failed_lookups=sum(call.failed for call in trace.tool_calls),
        tool_tokens=sum(tokens for name, tokens in reads if name != POLICIES),
        prefixes=len({trace.prefix(call) for call in calls}),
        prefix_units=sum((prefix_units(call, world.prices) for call in calls), Decimal(0)),
        attempts=max((call.attempt for call in calls), default=1),
        records_read=sum(name != POLICIES for name, _ in reads),
        deployments=len({call.deployment for call in calls}),
        unmetered_calls=sum(isinstance(call.usage.input, Unknown) for call in calls),
        thinking=sum(
            max(int(known_part(c.usage.output)) - estimate_tokens(trace.answer), 0)
            for c in calls[-1:]
        ),
        dashboard=sum(
            (on_the_dashboard(call, release, world.prices) for call in calls), Decimal(0)
        ),
    )


def counted_twice(call: ModelCall, release: Release) -> int:
    """Cached tokens that the dashboard also counts as fresh input."""
    cached = known_part(call.usage.cache_read + call.usage.cache_write)
    return int(cached) * release.agent.dashboard_adds_cache


def on_the_dashboard(call: ModelCall, release: Release, prices: PriceTable) -> Decimal:
    """The wrong sum that a case teaches: lost usage is zero, and cached tokens may count twice."""
    if not (twice := counted_twice(call, release)):
        return known_part(call.total)
    again = Usage(fresh_input=twice, cache_write=0, cache_read=0, output=0)
    return known_part(call.total + total(prices.charge(call.model, again)))


def prefix_units(call: ModelCall, prices: PriceTable) -> Money:
    """What a call paid for its prefix, where sending that as fresh input is one unit."""
    tokens = call.usage.cache_write + call.usage.cache_read
    if tokens == 0:
        return Decimal(1)
    rate = prices.models[call.model].input if call.model in prices.models else None
    paid = call.charge[Category.CACHE_WRITE] + call.charge[Category.CACHE_READ]
    if not rate or isinstance(paid, Unknown):
        return Unknown(reason=f"a price for {call.model} is missing")
    return paid / (known_part(tokens) * rate * PER_TOKEN)
