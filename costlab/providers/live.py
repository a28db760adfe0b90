"""A real model, behind the same interface as the synthetic one."""

from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from time import monotonic, sleep
from typing import Any

from costlab.core import pricing
from costlab.core.pricing import Work
from costlab.core.responses.calls import read_usage
from costlab.core.responses.format import Response
from costlab.core.schema import InputError
from costlab.core.source import Halted, Reply, Request, ToolRequest
from costlab.core.unknown import Unknown, known_part
from costlab.core.usage import Category, Usage
from costlab.providers import budget
from costlab.providers.anthropic import Anthropic
from costlab.providers.bedrock import Bedrock
from costlab.providers.budget import Ledger, Settlement
from costlab.providers.config import FILE_NAME, Endpoint
from costlab.providers.openai import OpenAI
from costlab.providers.transport import Attempt, send
from costlab.providers.wire import Adapter, Prompt, Said

ADAPTERS: dict[str, Callable[[Endpoint], Adapter]] = {
    "anthropic": Anthropic,
    "bedrock": Bedrock,
    "openai": OpenAI,
}
LENGTH_STOPS = ("max_tokens", "length", "model_context_window_exceeded")
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 30
NOTHING = Usage(fresh_input=0, cache_write=0, cache_read=0, output=0)


class Provider:
    """An endpoint that has a key, and a price for each of its models."""

    def __init__(self, name: str, endpoint: Endpoint, folder: Path) -> None:
        self.name, self.endpoint = name, endpoint
        self.adapter = ADAPTERS[endpoint.api](endpoint)
        self.prices = endpoint.load_prices(folder)
        self.seller = None
        if not (endpoint.free or endpoint.prices):
            from costlab.providers.list_prices import seller_at

            # A gateway or a local server does not charge what a model's maker does.
            self.seller = seller_at(f"{self.adapter.url}/") or "nobody listed"
        for model in endpoint.models.values():
            self.worst_case(model, 1, 1)

    def worst_case(self, model: str, request_bytes: int, output_cap: int) -> Decimal:
        worst = budget.worst_case(self.prices, model, self.seller, request_bytes, output_cap)
        if isinstance(worst, Unknown):
            raise Halted(
                f"{model} has no full price at this source, so its spending cannot be capped. "
                f"In {FILE_NAME}, give {self.name} a prices file, or free = true."
            )
        return worst


class LiveSource:
    """For one answer."""

    def __init__(
        self, provider: Provider, ledger: Ledger, progress: Callable[[str], None] = lambda _: None
    ) -> None:
        self.name, self.price_version = provider.name, provider.prices.version
        self._provider, self._ledger, self._progress = provider, ledger, progress
        self._echoes: dict[tuple[ToolRequest, ...], Any] = {}
        self._calls = 0
        self._pause = 0.0

    def model_for(self, tier: str) -> str:
        return self._provider.endpoint.models[tier]

    def complete(self, request: Request) -> Reply:
        if request.batch:
            raise Halted("A live source has no batch queue. Choose another release.")
        provider, endpoint = self._provider, self._provider.endpoint
        if self._pause:
            self._progress(f"Call {self._calls} failed. Trying again in {self._pause:.2g} s.")
            sleep(self._pause)
        prompt = Prompt.of(request, self._echoes, marked=endpoint.cache_marks)
        post = provider.adapter.post(prompt)
        reserved = provider.worst_case(request.model, len(post.body), request.max_output_tokens)
        entry = self._ledger.reserve(request.model, reserved)
        self._calls += 1
        self._progress(f"Call {self._calls}: waiting for {request.model}.")
        start = monotonic()
        attempt = send(post, endpoint.timeout_seconds)
        reply = self._reply(request, prompt, attempt, round(monotonic() - start, 3))
        self._ledger.settle(entry, _settlement(reserved, attempt, reply))
        backoff = min(max(2 * self._pause, FIRST_PAUSE_SECONDS), LONGEST_PAUSE_SECONDS)
        self._pause = max(attempt.retry_after or backoff, 0.1) if attempt.failure else 0
        return replace(reply, final=reply.final or self._pause > LONGEST_PAUSE_SECONDS)

    def _reply(self, request: Request, prompt: Prompt, attempt: Attempt, seconds: float) -> Reply:
        provider, work = self._provider, self._work(prompt, attempt)
        said = provider.adapter.said({} if attempt.failure else attempt.body)
        self._echoes[said.tool_requests] = said.echo
        prefix = sum(block.tokens for block in request.blocks[: request.cached_blocks])
        long_enough = prefix >= (provider.endpoint.minimum_for(request.model) or 1)
        cached = known_part(work.usage.cache_read + work.usage.cache_write) > 0
        return Reply(
            usage=work.usage,
            charge=pricing.charge(work, provider.prices.quote(work)),
            seconds=seconds,
            cache_eligible=cached or (long_enough and not attempt.failure),
            text=said.text.strip(),
            tool_requests=said.tool_requests,
            cut_off=said.stop_reason in LENGTH_STOPS,
            failure=attempt.failure or _emptiness(said),
            final=attempt.final,
            request_id=attempt.request_id,
        )

    def _work(self, prompt: Prompt, attempt: Attempt) -> Work:
        provider, form = self._provider, self._provider.adapter.format
        if not attempt.sent:
            return Work(prompt.model, NOTHING, seller=provider.seller)
        if attempt.failure and not form.usage_in(attempt.body):
            lost = Usage.unknown("a call that failed did not say what it used")
            return Work(prompt.model, lost, seller=provider.seller)
        try:
            works = read_usage(form, Response(attempt.body), prompt.model).works
        except InputError:
            works = [Work(prompt.model, Usage.unknown("the reply's counters make no sense"))]
        usage = Usage.total(work.usage for work in works)
        usage = _as_requested(usage, provider.adapter.lifetime_of_writes(prompt), form.name)
        work = Work(prompt.model, usage) if provider.endpoint.free else works[0]
        return replace(work, model=prompt.model, usage=usage, seller=provider.seller)


def _as_requested(usage: Usage, lifetime: str | None, format_name: str) -> Usage:
    """Fills in what a reply leaves out, where our own request settles it."""
    if lifetime and isinstance(usage.cache_write, int) and not usage.split_writes:
        split = {lifetime: usage.cache_write} if usage.cache_write else {}
        return usage.model_copy(update={"write_lifetimes": split})
    unreported = [kind for kind in Category if isinstance(usage[kind], Unknown)]
    no_cache_counters = unreported == [Category.CACHE_WRITE, Category.CACHE_READ]
    # Anthropic caches only where a request has a marker. Others can do it unasked.
    if format_name == Anthropic.format.name and not lifetime and no_cache_counters:
        return usage.model_copy(update={"cache_write": 0, "cache_read": 0})
    return usage


def _emptiness(said: Said) -> str | None:
    if said.text.strip() or said.tool_requests or said.stop_reason in LENGTH_STOPS:
        return None
    return f"the reply was empty{said.stop_reason and f' ({said.stop_reason[:40]})'}"


def _settlement(reserved: Decimal, attempt: Attempt, reply: Reply) -> Settlement:
    charge = pricing.total(reply.charge)
    costs_nothing = attempt.turned_away or not attempt.sent
    spent = Decimal(0) if costs_nothing else budget.spent(reserved, charge, reply.usage)
    is_exact = costs_nothing or spent == charge
    return Settlement(spent, is_exact, reply.request_id, reply.failure or "")
