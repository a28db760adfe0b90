"""The kinds of record that an exhibit can show. Most are views of one trace."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

from cases.sample import Sample
from costlab.core.gate.evidence import Evidence
from costlab.core.prefix import first_difference
from costlab.core.receipt import Receipt, call_as_json, prompt_entries
from costlab.core.schema import compact, digest
from costlab.core.side_by_side import Entry
from costlab.core.tokens import estimate_tokens
from costlab.core.trace import ModelCall, ToolCall, Trace
from costlab.core.units import Unit, show
from costlab.core.unknown import Count, Unknown, known_part, ratio
from shopbot.engine.results import FAST_CALL_SECONDS, ChatResult, counted_twice, prefix_units
from shopbot.engine.runs import Run
from shopbot.engine.tools import PROFILE

WORDS_QUOTED = 3
ENDED = {
    "cut_off": "cut off",
    "call_cap": "cut short",
    "token_cap": "cut short",
    "model_failed": "gave up",
    "tool_failed": "handed over",
}


@dataclass(frozen=True)
class Record:
    heading: str
    entries: Callable[[Sample], list[Entry]]


def _count(count: Count) -> str:
    return show(count, Unit.COUNT)


def _per_call(trace: Trace, describe: Callable[[ModelCall], str]) -> list[Entry]:
    return [
        Entry(f"Call {number}", describe(call), json.dumps(call_as_json(call), indent=1))
        for number, call in enumerate(trace.calls, 1)
    ]


def _charges(sample: Sample) -> list[Entry]:
    return _per_call(sample.trace, lambda call: show(call.total, Unit.USD))


def _cache(sample: Sample) -> list[Entry]:
    def describe(call: ModelCall) -> str:
        used = {"wrote": call.usage.cache_write, "read": call.usage.cache_read}
        return ", ".join(f"{verb} {_count(n)}" for verb, n in used.items() if n != 0) or "unused"

    return _per_call(sample.trace, describe)


def _models(sample: Sample) -> list[Entry]:
    rates = {call.model: sample.prices.models.get(call.model) for call in sample.trace.calls}
    listed = {
        model: r.model_dump(mode="json", exclude_defaults=True) if r else None
        for model, r in rates.items()
    }
    return [
        *_per_call(sample.trace, lambda call: call.model),
        Entry("Price list", sample.prices.version, json.dumps(listed, indent=1)),
    ]


def _prefixes(sample: Sample) -> list[Entry]:
    trace = sample.trace
    prefixes = [trace.prefix(call) for call in trace.calls]

    def describe(prefix: str) -> str:
        """The fingerprint and, if another call's differs, the words where they part."""
        parting = next(filter(None, (first_difference(prefix, other) for other in prefixes)), None)
        words = (parting.shared + parting.first).split()[:WORDS_QUOTED] if parting else []
        return digest(prefix)[:6] + (f" “{' '.join(words)}”" if words else "")

    return [Entry(f"Call {n}", describe(prefix), prefix) for n, prefix in enumerate(prefixes, 1)]


def _layout(sample: Sample) -> list[Entry]:
    trace = sample.trace
    entries = []
    for call in trace.calls[:1]:
        blocks = trace.prompt(call)
        entries += prompt_entries(blocks, call.cached_blocks)
        if earlier := [block.text for block in blocks if block.kind == "earlier_question"]:
            entries.append(Entry("Exchanges sent again", f"({len(earlier)})", "\n".join(earlier)))
    return entries


def _composition(sample: Sample) -> list[Entry]:
    trace = sample.trace
    sections = Receipt(trace).composition.items()
    return [Entry(label, _count(n), f"{n} tokens ({trace.estimator})") for label, n in sections]


def _passages(sample: Sample) -> list[Entry]:
    entries = []
    for number, search in enumerate(sample.trace.retrievals, 1):
        entries += [Entry(f"Search {number}")] if number > 1 else []
        entries += [
            Entry(title, f"#{rank}", f"query: {search.query}")
            for rank, title in enumerate(search.passages, 1)
        ]
    return entries


def _tool_results(sample: Sample) -> list[Entry]:
    trace = sample.trace
    results = ((call, trace.blocks[call.result]) for call in trace.tool_calls)
    return [
        Entry(call.request.name, "failed" if call.failed else _count(block.tokens), block.text)
        for call, block in results
    ]


def _errors(sample: Sample) -> list[Entry]:
    texts = (sample.trace.blocks[c.result].text for c in sample.trace.tool_calls if c.failed)
    advice = ((json.loads(text)["detail"].split(". ")[1].rstrip("."), text) for text in texts)
    return [Entry(f"Try {n}", *told) for n, told in enumerate(advice, 1)]


def _profile_fields(sample: Sample) -> list[Entry]:
    trace = sample.trace
    reads = [call for call in trace.tool_calls if call.request.name == PROFILE]
    fields = list(json.loads(trace.blocks[reads[0].result].text).items()) if reads else []
    # Each field's size is what it adds to those before it, so that the sizes add up to the whole.
    sizes = [estimate_tokens(compact(dict(fields[: n + 1]))) for n in range(len(fields))]
    return [
        Entry(name.replace("_", " "), _count(size - before), compact(value))
        for (name, value), (before, size) in zip(fields, pairwise([0, *sizes]), strict=True)
    ]


def _steps(sample: Sample) -> list[Entry]:
    def describe(call: ModelCall) -> str:
        wanted = len(call.tool_requests)
        if call.failure:
            return "failed"
        return f"{wanted} lookup{'' if wanted == 1 else 's'}" if wanted else "answered"

    ending = sample.trace.ending
    stopped = [] if ending == "answered" else [Entry("Ending", ENDED[ending], sample.trace.answer)]
    return [*_per_call(sample.trace, describe), *stopped]


def _timings(sample: Sample) -> list[Entry]:
    def describe(call: ModelCall) -> str:
        flag = ", flagged" if call.seconds < FAST_CALL_SECONDS else ""
        return show(Decimal(str(call.seconds)), Unit.SECONDS) + flag

    return _per_call(sample.trace, describe)


def _arrivals(sample: Sample) -> list[Entry]:
    """Each chat's first call: when it came, and what it paid for its prefix."""

    def entry(call: ModelCall) -> Entry:
        did = "read" if call.usage.cache_read != 0 else "wrote" if call.cache_eligible else "sent"
        units = show(prefix_units(call, sample.prices), Unit.UNITS).removesuffix(" units")
        return Entry(
            f"Minute {call.at // 60:.0f}",
            f"{did}, {units}",
            json.dumps(call_as_json(call), indent=1),
        )

    return [entry(call) for trace in sample.traces for call in trace.calls[:1]]


def _by_slice(describe: Callable[[Run], str]) -> Callable[[Sample], list[Entry]]:
    def entries(sample: Sample) -> list[Entry]:
        slices: dict[str, list[ChatResult]] = {}
        for chat in sample.run.results:
            slices.setdefault(chat.slice, []).append(chat)
        return [
            Entry(name, describe(Evidence(chats)), "\n".join(map(_log_line, chats)))
            for name, chats in slices.items()
        ]

    return entries


def _log_line(chat: ChatResult) -> str:
    outcome = "; ".join(chat.faults) or "resolved"
    return f"{chat.question} [{' '.join(dict.fromkeys(chat.models))}; {outcome}]"


def _usual_model(run: Run) -> str:
    models = Counter(model for chat in run.results for model in chat.models[:1])
    return "".join(model for model, _ in models.most_common(1))


def _roster(sample: Sample) -> list[Entry]:
    settings = sample.plan.release.model
    default = Entry("The default", settings.tier, settings.model_dump_json(indent=1))
    return [*_by_slice(_usual_model)(sample), default]


def _dashboard(sample: Sample) -> list[Entry]:
    """The first call's input, as the provider counted it and as the dashboard shows it."""
    entries = []
    for call in sample.trace.calls[:1]:
        usage, raw = call.usage, json.dumps(call_as_json(call), indent=1)
        cached = usage.cache_read + usage.cache_write
        shown = known_part(usage.input) + counted_twice(call, sample.plan.release)
        entries += [
            Entry("The provider says"),
            Entry("Whole prompt", _count(usage.input), raw),
            Entry("Of that, cached", _count(cached)),
            Entry("The dashboard says"),
            Entry("Input used", _count(int(shown))),
        ]
    return entries


def _after_lookups(sample: Sample) -> list[Entry]:
    """Each call's input, by the lookups whose results it was the first to carry."""
    calls = sample.trace.calls
    asked = [(), *(call.tool_requests for call in calls)]
    return [
        Entry(
            f"After {' and '.join(r.name.partition('_')[2].replace('_', ' ') for r in requests)}"
            if requests
            else "At the start",
            _count(call.usage.input),
            json.dumps(call_as_json(call), indent=1),
        )
        for call, requests in zip(calls, asked, strict=False)
    ]


def _meter(sample: Sample) -> list[Entry]:
    limit = sample.plan.release.agent.meter_limit
    timed_out = _per_call(
        sample.trace, lambda c: "timed out" if isinstance(c.total, Unknown) else "recorded"
    )
    return [*timed_out, Entry("Most tokens it can take", _count(limit) if limit else "any")]


def _deployments(sample: Sample) -> list[Entry]:
    return _per_call(sample.trace, lambda call: f"{call.model} #{call.deployment}")


def _attempts(sample: Sample) -> list[Entry]:
    failed: dict[int, bool] = {}
    attempt = 1
    for event in sample.trace.events:
        if isinstance(event, ModelCall):
            failed.setdefault(attempt := event.attempt, False)
        elif isinstance(event, ToolCall) and event.failed:
            failed[attempt] = True
    return [Entry(f"Attempt {n}", "no reply" if lost else "worked") for n, lost in failed.items()]


def _price_list(sample: Sample) -> list[Entry]:
    return [
        Entry(f"{model.capitalize()}, {kind}", show(rate, Unit.USD_RATE), sample.prices.version)
        for model, rates in sample.prices.models.items()
        if model != "small"
        for kind, rate in (("input", rates.input), ("output", rates.output))
    ]


def _output(sample: Sample) -> list[Entry]:
    chat = sample.run.results[0]
    return [
        Entry("Thinking", _count(chat.thinking), "Billed, and never shown."),
        Entry("The answer", _count(estimate_tokens(chat.answer)), chat.answer),
    ]


def _instructions(sample: Sample) -> list[Entry]:
    usual = sample.plan.world.prompts.instructions["standard"]
    sent = "".join(block.text for block in sample.trace.blocks if block.kind == "instructions")
    added = filter(None, sent.removeprefix(usual).split("\n\n"))
    return [Entry("The usual ones", _count(estimate_tokens(usual)))] * sent.startswith(usual) + [
        Entry(f"“{' '.join(text.split()[:WORDS_QUOTED])} …”", _count(estimate_tokens(text)), text)
        for text in added
    ]


def _lost(sample: Sample) -> list[Entry]:
    return [Entry("Every entry", "unknown")]


def _coverage(sample: Sample) -> list[Entry]:
    failed = "dropped" if sample.trace.successful_calls_only else "kept"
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
    "errors": Record("Error", _errors),
    "timings": Record("Time", _timings),
    "arrivals": Record("Units", _arrivals),
    "resolved_by_slice": Record(
        "Resolved", _by_slice(lambda run: f"{run.resolved} of {run.cases}")
    ),
    "charge_by_slice": Record(
        "Per chat", _by_slice(lambda run: show(run.cost_per_attempted, Unit.USD))
    ),
    "model_by_slice": Record("Given to", _roster),
    "dashboard": Record("Tokens", _dashboard),
    "after_lookups": Record("Input", _after_lookups),
    "meter": Record("The meter", _meter),
    "deployments": Record("Sent to", _deployments),
    "attempts": Record("Carrier", _attempts),
    "price_list": Record("Per million", _price_list),
    "output": Record("Tokens", _output),
    "thinking_by_slice": Record(
        "Thinking",
        _by_slice(
            lambda run: show(ratio(sum(c.thinking for c in run.results), run.cases), Unit.WHOLE)
        ),
    ),
    "instructions": Record("Tokens", _instructions),
    "lost": Record("The log", _lost),
    "coverage": Record("The log", _coverage),
}
