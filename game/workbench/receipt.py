"""The page where a learner pastes a provider's response. Nothing pasted is kept."""

from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_http_methods

from costlab.core.pricing import Quote
from costlab.core.receipt import Tally
from costlab.core.responses.calls import FORMATS, Call, read_calls
from costlab.core.schema import InputError, read_text
from costlab.core.unknown import Count
from costlab.core.usage import Category
from costlab.paths import ROOT
from costlab.providers.prices import load_prices
from shopbot.errors import is_htmx

MOST_CALLS = 2000
MOST_EXPLAINED = 10
SAMPLES = {
    "Anthropic": "anthropic.json",
    "OpenAI": "openai-chat.json",
    "Gemini": "gemini.json",
    "No cache counter": "no-cache-counter.json",
    "A stream, cut short": "cut-short.txt",
}


@dataclass(frozen=True)
class Step:
    category: Category
    source: str
    tokens: Count
    rates: list[tuple[str, Decimal]]
    """Each rate that could apply, with a few words if there is more than one."""


@require_http_methods(["GET", "HEAD", "POST"])
def receipt(request: HttpRequest) -> HttpResponse:
    text, sample = request.POST.get("response", ""), SAMPLES.get(request.GET.get("sample", ""))
    if sample:
        text = read_text(ROOT / "fixtures/responses" / sample)
    chosen, model = request.POST.get("format", ""), request.POST.get("model", "").strip()
    context: dict[str, Any] = {"text": text, "chosen": chosen, "model": model, "sample": sample}
    context |= {"formats": FORMATS.values(), "samples": SAMPLES}
    try:
        if sample or request.method == "POST":
            context |= _explained(text, chosen, model)
    except InputError as error:
        context["error"] = error
    return render(request, f"workbench/receipt.html{'#result' * is_htmx(request)}", context)


def _explained(text: str, format_name: str, model: str) -> dict[str, Any]:
    prices = load_prices(None)
    calls = list(islice(read_calls(text, prices, format_name, model), MOST_CALLS + 1))
    if len(calls) > MOST_CALLS:
        raise InputError(f"this page reads {MOST_CALLS:,} calls. Use costlab receipt for more.")
    explained = [(call, _steps(call)) for call in calls[:MOST_EXPLAINED]]
    return {"tally": Tally(calls), "explained": explained, "prices": prices.version}


def _steps(call: Call) -> list[Step]:
    names = {name: paths[0].rpartition(".")[2] for name, paths in call.format.counters.items()}
    return [
        Step(
            kind, call.format.sources[kind].format_map(names), call.usage[kind], _rates(call, kind)
        )
        for kind in Category
    ]


def _rates(call: Call, category: Category) -> list[tuple[str, Decimal]]:
    found: dict[str, Decimal] = {}
    for work, quote in call.quotes:
        if not isinstance(quote, Quote) or work.usage[category] == 0:
            continue
        rates, usage = quote.rates, work.usage
        own = {"": rates.of(category)}
        if category is Category.CACHE_WRITE and rates.cache_write_1h is not None:
            own = {" for five minutes": rates.cache_write, " for an hour": rates.cache_write_1h}
            if usage.split_writes == usage.cache_write:
                used = zip(own.items(), ("5m", "1h"), strict=True)
                own = dict(rate for rate, lifetime in used if lifetime in usage.write_lifetimes)
        for within, medium in work.media:
            if within is category and (rate := rates.media.get(f"{category}_{medium}")):
                own[f" for {medium}"] = rate
        whose = f" on {work.model}" if work.model != call.model else ""
        found |= {label + whose: rate for label, rate in own.items() if rate is not None}
    return list(found.items())
