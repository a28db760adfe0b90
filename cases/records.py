"""The kinds of record that an exhibit can show. Each is a view of one trace."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

from costlab.core.prefix import first_difference
from costlab.core.pricing import PriceTable
from costlab.core.receipt import Receipt, call_as_json, prompt_entries
from costlab.core.schema import digest
from costlab.core.side_by_side import Entry
from costlab.core.tokens import estimate_tokens
from costlab.core.trace import ModelCall, Trace
from costlab.core.units import Unit, show
from costlab.core.unknown import Count
from shopbot.engine.tools import PROFILE, compact

WORDS_QUOTED = 3


@dataclass(frozen=True)
class Record:
    heading: str
    entries: Callable[[Trace, PriceTable], list[Entry]]


def _count(count: Count) -> str:
    return show(count, Unit.COUNT)


def _per_call(trace: Trace, describe: Callable[[ModelCall], str]) -> list[Entry]:
    return [
        Entry(f"Call {number}", describe(call), json.dumps(call_as_json(call), indent=1))
        for number, call in enumerate(trace.calls, 1)
    ]


def _charges(trace: Trace, prices: PriceTable) -> list[Entry]:
    return _per_call(trace, lambda call: show(call.total, Unit.USD))


def _cache(trace: Trace, prices: PriceTable) -> list[Entry]:
    def describe(call: ModelCall) -> str:
        used = {"wrote": call.usage.cache_write, "read": call.usage.cache_read}
        return ", ".join(f"{verb} {_count(n)}" for verb, n in used.items() if n != 0) or "unused"

    return _per_call(trace, describe)


def _models(trace: Trace, prices: PriceTable) -> list[Entry]:
    rates = {call.model: prices.models.get(call.model) for call in trace.calls}
    listed = {model: r.model_dump(mode="json") if r else None for model, r in rates.items()}
    return [
        *_per_call(trace, lambda call: call.model),
        Entry("Price list", trace.price_version, json.dumps(listed, indent=1)),
    ]


def _prefixes(trace: Trace, prices: PriceTable) -> list[Entry]:
    prefixes = [trace.prefix(call) for call in trace.calls]

    def describe(prefix: str) -> str:
        """The fingerprint and, if another call's differs, the words where they part."""
        parting = next(filter(None, (first_difference(prefix, other) for other in prefixes)), None)
        words = (parting.shared + parting.first).split()[:WORDS_QUOTED] if parting else []
        return digest(prefix)[:6] + (f" “{' '.join(words)}”" if words else "")

    return [Entry(f"Call {n}", describe(prefix), prefix) for n, prefix in enumerate(prefixes, 1)]


def _layout(trace: Trace, prices: PriceTable) -> list[Entry]:
    return [e for c in trace.calls[:1] for e in prompt_entries(trace.prompt(c), c.cached_blocks)]


def _composition(trace: Trace, prices: PriceTable) -> list[Entry]:
    sections = Receipt(trace).composition.items()
    return [Entry(label, _count(n), f"{n} tokens ({trace.estimator})") for label, n in sections]


def _passages(trace: Trace, prices: PriceTable) -> list[Entry]:
    return [
        Entry(title, f"rank {rank}", f"query: {search.query}")
        for search in trace.retrievals
        for rank, title in enumerate(search.passages, 1)
    ]


def _tool_results(trace: Trace, prices: PriceTable) -> list[Entry]:
    results = ((call.request.name, trace.blocks[call.result]) for call in trace.tool_calls)
    return [Entry(name, _count(block.tokens), block.text) for name, block in results]


def _profile_fields(trace: Trace, prices: PriceTable) -> list[Entry]:
    reads = [call for call in trace.tool_calls if call.request.name == PROFILE]
    fields = list(json.loads(trace.blocks[reads[0].result].text).items()) if reads else []
    # Each field's size is what it adds to those before it, so that the sizes add up to the whole.
    sizes = [estimate_tokens(compact(dict(fields[: n + 1]))) for n in range(len(fields))]
    return [
        Entry(name.replace("_", " "), _count(size - before), compact(value))
        for (name, value), (before, size) in zip(fields, pairwise([0, *sizes]), strict=True)
    ]


def _steps(trace: Trace, prices: PriceTable) -> list[Entry]:
    def describe(call: ModelCall) -> str:
        wanted = len(call.tool_requests)
        if call.failure:
            return "failed"
        return f"{wanted} lookup{'' if wanted == 1 else 's'}" if wanted else "answered"

    return _per_call(trace, describe)


def _coverage(trace: Trace, prices: PriceTable) -> list[Entry]:
    failed = "dropped" if trace.successful_calls_only else "kept"
    return [
        Entry("Calls that worked", "kept", "status=ok: kept"),
        Entry("Calls that failed", failed, f"status=failed: {failed}"),
    ]


RECORDS = {
    "charges": Record("Charge", _charges),
    "models": Record("Model", _models),
    "cache": Record("Tokens", _cache),
    "prefixes": Record("Print", _prefixes),
    "layout": Record("Tokens", _layout),
    "composition": Record("Tokens", _composition),
    "passages": Record("Page", _passages),
    "tool_results": Record("Tokens", _tool_results),
    "profile_fields": Record("Tokens", _profile_fields),
    "steps": Record("Outcome", _steps),
    "coverage": Record("The log", _coverage),
}
