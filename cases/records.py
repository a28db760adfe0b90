"""The kinds of record that an exhibit can show. Each is a view of one trace."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

from costlab.core.pricing import PriceTable
from costlab.core.receipt import SECTION_LABELS, Receipt, call_as_json
from costlab.core.schema import digest
from costlab.core.tokens import estimate_tokens
from costlab.core.trace import ModelCall, Trace
from costlab.core.units import Unit, show
from costlab.core.unknown import Count
from shopbot.engine.tools import PROFILE, compact


@dataclass(frozen=True)
class Entry:
    label: str
    value: str = ""
    raw: str = ""
    """What the log itself holds. An entry with no value is a dividing line."""


def _tokens(count: Count) -> str:
    return show(count, Unit.TOKENS)


def _per_call(trace: Trace, describe: Callable[[ModelCall], str]) -> list[Entry]:
    return [
        Entry(f"Call {number}", describe(call), json.dumps(call_as_json(call), indent=1))
        for number, call in enumerate(trace.calls, 1)
    ]


def _charges(trace: Trace, prices: PriceTable) -> list[Entry]:
    return _per_call(trace, lambda call: show(call.total, Unit.USD))


def _cache(trace: Trace, prices: PriceTable) -> list[Entry]:
    def describe(call: ModelCall) -> str:
        wrote, read = call.usage.cache_write, call.usage.cache_read
        return f"wrote {show(wrote, Unit.COUNT)}, read {show(read, Unit.COUNT)}"

    return _per_call(trace, describe)


def _models(trace: Trace, prices: PriceTable) -> list[Entry]:
    rates = {call.model: prices.models.get(call.model) for call in trace.calls}
    listed = {model: r.model_dump(mode="json") if r else None for model, r in rates.items()}
    return [
        *_per_call(trace, lambda call: call.model),
        Entry("Price list", trace.price_version, json.dumps(listed, indent=1)),
    ]


def _prefixes(trace: Trace, prices: PriceTable) -> list[Entry]:
    return [
        Entry(f"Call {number}", digest(trace.prefix(call))[:8], trace.prefix(call))
        for number, call in enumerate(trace.calls, 1)
    ]


def _layout(trace: Trace, prices: PriceTable) -> list[Entry]:
    entries = []
    for call in trace.calls[:1]:
        for number, block in enumerate(trace.prompt(call), 1):
            entries.append(Entry(SECTION_LABELS[block.kind], _tokens(block.tokens), block.text))
            if number == call.cached_blocks:
                entries.append(Entry("Cache boundary"))
    return entries


def _composition(trace: Trace, prices: PriceTable) -> list[Entry]:
    sections = sorted(Receipt(trace).composition.items(), key=lambda section: -section[1])
    return [Entry(label, _tokens(n), f"{n} tokens ({trace.estimator})") for label, n in sections]


def _passages(trace: Trace, prices: PriceTable) -> list[Entry]:
    return [
        Entry(title, f"rank {rank}", f"query: {search.query}")
        for search in trace.retrievals[:1]
        for rank, title in enumerate(search.passages, 1)
    ]


def _tool_results(trace: Trace, prices: PriceTable) -> list[Entry]:
    results = ((call.request.name, trace.blocks[call.result]) for call in trace.tool_calls)
    return [Entry(name, _tokens(block.tokens), block.text) for name, block in results]


def _profile_fields(trace: Trace, prices: PriceTable) -> list[Entry]:
    reads = [call for call in trace.tool_calls if call.request.name == PROFILE]
    fields = list(json.loads(trace.blocks[reads[0].result].text).items()) if reads else []
    # Each field's size is what it adds to those before it, so that the sizes add up to the whole.
    sizes = [estimate_tokens(compact(dict(fields[: n + 1]))) for n in range(len(fields))]
    return [
        Entry(name, _tokens(size - before), compact(value))
        for (name, value), (before, size) in zip(fields, pairwise([0, *sizes]), strict=True)
    ]


def _steps(trace: Trace, prices: PriceTable) -> list[Entry]:
    def describe(call: ModelCall) -> str:
        wanted = len(call.tool_requests)
        if call.failure:
            return "failed"
        return f"asked for {wanted} tool{'' if wanted == 1 else 's'}" if wanted else "answered"

    return _per_call(trace, describe)


def _coverage(trace: Trace, prices: PriceTable) -> list[Entry]:
    dropped = trace.successful_calls_only
    return [
        Entry("Calls that worked", "logged", "status=ok: keep"),
        Entry(
            "Calls that failed",
            "not logged" if dropped else "logged",
            f"status=failed: {'drop' if dropped else 'keep'}",
        ),
    ]


RECORDS: dict[str, Callable[[Trace, PriceTable], list[Entry]]] = {
    "charges": _charges,
    "models": _models,
    "cache": _cache,
    "prefixes": _prefixes,
    "layout": _layout,
    "composition": _composition,
    "passages": _passages,
    "tool_results": _tool_results,
    "profile_fields": _profile_fields,
    "steps": _steps,
    "coverage": _coverage,
}
