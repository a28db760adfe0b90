"""Every figure that a case may quote, test or guard, by name."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

from costlab.core.gate.evidence import p95
from costlab.core.pricing import PriceTable
from costlab.core.tokens import estimate_tokens
from costlab.core.units import Unit, show
from costlab.core.unknown import Count, Figure, Money, Unknown, ratio
from shopbot.engine.results import ChatResult
from shopbot.engine.runs import Run

Read = Callable[[Run, PriceTable], Figure]


@dataclass(frozen=True)
class Measure:
    label: str
    unit: Unit
    read: Read

    def show(self, figure: Figure) -> str:
        return show(figure, self.unit)


def _per_chat(count: Callable[[ChatResult], Count]) -> Read:
    return lambda run, _: ratio(sum(map(count, run.results)), run.cases)


def _per_call(total: Callable[[Run], Figure]) -> Read:
    return lambda run, _: ratio(total(run), sum(len(chat.models) for chat in run.results))


def _input_rate(run: Run, prices: PriceTable) -> Figure:
    def rate(model: str) -> Money:
        listed = prices.models[model].input if model in prices.models else None
        return Unknown(reason=f"no price for {model}") if listed is None else listed

    rates = [rate(model) for chat in run.results for model in chat.models]
    return ratio(sum(rates, Decimal(0)), len(rates))


def _share_of_chats(test: Callable[[ChatResult], bool]) -> Read:
    return _per_chat(lambda chat: int(test(chat)))


def _p95(count: Callable[[ChatResult], int]) -> Read:
    return lambda run, _: p95(map(count, run.results))


MEASURES = {
    "chats": Measure("Chats tested", Unit.COUNT, lambda run, _: run.cases),
    "cost_per_resolved": Measure(
        "Charge per [[resolved]] chat", Unit.USD, lambda run, _: run.cost_per_resolved
    ),
    "cost_per_chat": Measure("Charge per chat", Unit.USD, lambda run, _: run.cost_per_attempted),
    "bulk_cost": Measure(
        "Charge per 100,000 chats", Unit.USD_BULK, lambda run, _: run.cost_per_attempted
    ),
    "resolution_rate": Measure(
        "Chats [[resolved]]", Unit.SHARE, lambda run, _: run.resolution_rate
    ),
    "cost_per_call": Measure(
        "Charge per [[model call]]", Unit.USD, _per_call(lambda run: run.total)
    ),
    "input_rate": Measure("Price of a million input [[tokens|token]]", Unit.USD_RATE, _input_rate),
    "input_per_call": Measure(
        "Input per [[model call]]", Unit.TOKENS, _per_call(lambda run: run.usage.input)
    ),
    "cache_hit_rate_calls": Measure(
        "[[Cache hit rate]], by [[eligible calls]]",
        Unit.HIT_RATE,
        lambda run, _: run.cache_hit_rate_calls,
    ),
    "cache_hit_rate_tokens": Measure(
        "[[Cache hit rate]], by tokens", Unit.SHARE, lambda run, _: run.cache_hit_rate_tokens
    ),
    "prefixes_per_chat": Measure(
        "Different [[prefixes|prefix]] per chat", Unit.COUNT, _per_chat(lambda chat: chat.prefixes)
    ),
    "passage_tokens_per_chat": Measure(
        "[[Passage]] text fetched per chat",
        Unit.TOKENS,
        _per_chat(lambda chat: chat.passage_tokens),
    ),
    "tool_calls_per_chat": Measure(
        "[[Tool]] calls per chat", Unit.COUNT, _per_chat(lambda chat: chat.tool_calls)
    ),
    "tool_tokens_per_chat": Measure(
        "Records read by [[tools|tool]], per chat",
        Unit.TOKENS,
        _per_chat(lambda chat: chat.tool_tokens),
    ),
    "tokens_per_lookup": Measure(
        "Size of a record that a [[tool]] brings back",
        Unit.TOKENS,
        lambda run, _: ratio(
            sum(chat.tool_tokens for chat in run.results),
            sum(chat.records_read for chat in run.results),
        ),
    ),
    "profile_tokens_p95": Measure(
        "Profile tool's output, [[p95]]", Unit.TOKENS, lambda run, _: run.profile_tokens_p95
    ),
    "calls_per_chat": Measure(
        "Successful [[model calls|model call]] per chat",
        Unit.COUNT,
        _per_chat(lambda chat: chat.steps),
    ),
    "failed_calls_per_chat": Measure(
        "Failed attempts per chat", Unit.COUNT, _per_chat(lambda chat: chat.failed_calls)
    ),
    "critical_failures": Measure(
        "[[Critical failures|critical failure]]", Unit.COUNT, lambda run, _: run.critical_failures
    ),
    "small_model_share": Measure(
        "Chats given to the small model",
        Unit.SHARE,
        _share_of_chats(lambda chat: chat.models[:1] == ("small",)),
    ),
    "opening_tokens": Measure(
        "Context's own papers in the first call",
        Unit.TOKENS,
        _per_chat(lambda chat: chat.opening_tokens),
    ),
    "history_tokens": Measure(
        "[[Earlier messages]] in a prompt, on average",
        Unit.TOKENS,
        _per_chat(lambda chat: chat.history_tokens),
    ),
    "history_tokens_p95": Measure(
        "[[Earlier messages]] in a prompt, [[p95]]",
        Unit.TOKENS,
        _p95(lambda chat: chat.history_tokens),
    ),
    "prefix_units": Measure(
        "Paid for the [[prefix]], in all",
        Unit.UNITS,
        lambda run, _: sum((chat.prefix_units for chat in run.results), Decimal(0)),
    ),
    "failed_lookups_per_chat": Measure(
        "Failed lookups per chat", Unit.COUNT, _per_chat(lambda chat: chat.failed_lookups)
    ),
    "attempts_per_chat": Measure(
        "[[Model calls|model call]] per chat, failed ones too",
        Unit.COUNT,
        _per_chat(lambda chat: chat.steps + chat.failed_calls),
    ),
    "restarts_per_chat": Measure(
        "Retries of the whole answer, per chat",
        Unit.DECIMAL,
        _per_chat(lambda chat: chat.attempts - 1),
    ),
    "tokens_per_call": Measure(
        "Input and output per [[model call]]",
        Unit.TOKENS,
        _per_call(lambda run: run.usage.input + run.usage.output),
    ),
    "frontier_share": Measure(
        "Calls on the frontier model",
        Unit.SHARE,
        _per_call(lambda run: sum(chat.models.count("frontier") for chat in run.results)),
    ),
    "deployments_per_chat": Measure(
        "[[Deployments|deployment]] used in a chat",
        Unit.COUNT,
        _per_chat(lambda chat: chat.deployments),
    ),
    "unmetered_share": Measure(
        "Calls with no usage recorded",
        Unit.SHARE,
        _per_call(lambda run: sum(chat.unmetered_calls for chat in run.results)),
    ),
    "dashboard_cost": Measure(
        "The dashboard's charge per chat",
        Unit.USD,
        lambda run, _: ratio(sum(chat.dashboard for chat in run.results), run.cases),
    ),
    "longest_chat": Measure(
        "Calls in the longest chat",
        Unit.COUNT,
        lambda run, _: max(chat.steps for chat in run.results),
    ),
    "fast_call_share": Measure(
        "Calls flagged as too fast",
        Unit.SHARE,
        _per_call(lambda run: sum(chat.fast_calls for chat in run.results)),
    ),
    "answer_tokens": Measure(
        "Length of an answer", Unit.TOKENS, _per_chat(lambda chat: estimate_tokens(chat.answer))
    ),
    "thinking_tokens": Measure(
        "[[Thinking]] before an answer", Unit.TOKENS, _per_chat(lambda chat: chat.thinking)
    ),
    "seconds_p95": Measure(
        "Wait for an answer, [[p95]]", Unit.SECONDS, lambda run, _: run.seconds_p95
    ),
}
