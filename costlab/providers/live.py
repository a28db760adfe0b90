"""A real model, behind the same interface as the synthetic one."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from time import monotonic, sleep
from typing import Any

from costlab.core import pricing
from costlab.core.source import Halted, Reply, Request, ToolRequest
from costlab.core.unknown import known_part
from costlab.providers import metering
from costlab.providers.budget import Ledger
from costlab.providers.config import ADAPTERS, FILE_NAME, Endpoint
from costlab.providers.tariff import Tariff
from costlab.providers.transport import Attempt, send
from costlab.providers.wire import Adapter, Prompt, Said

LENGTH_STOPS = ("max_tokens", "length", "model_context_window_exceeded")
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 30


class Provider:
    """An endpoint that has a key, and a price for each of its models."""

    def __init__(self, name: str, endpoint: Endpoint, folder: Path) -> None:
        self.name, self.endpoint = name, endpoint
        self.adapter: Adapter = resolve_name(ADAPTERS[endpoint.api])(endpoint)
        self.tariff = Tariff(endpoint, folder, self.adapter.url, f"{FILE_NAME}, give {name}")


class LiveSource:
    """For one answer."""

    def __init__(
        self, provider: Provider, ledger: Ledger, progress: Callable[[str], None] = lambda _: None
    ) -> None:
        self.name, self.price_version = provider.name, provider.tariff.prices.version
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
        reserved = provider.tariff.worst_case(
            request.model, len(post.body), request.max_output_tokens
        )
        entry = self._ledger.reserve(request.model, reserved)
        self._calls += 1
        self._progress(f"Call {self._calls}: waiting for {request.model}.")
        start = monotonic()
        attempt = send(post, endpoint.timeout_seconds)
        reply = self._reply(request, prompt, attempt, round(monotonic() - start, 3))
        settled = metering.settlement(reserved, attempt, pricing.total(reply.charge), reply.usage)
        self._ledger.settle(entry, replace(settled, failure=reply.failure or ""))
        backoff = min(max(2 * self._pause, FIRST_PAUSE_SECONDS), LONGEST_PAUSE_SECONDS)
        self._pause = max(attempt.retry_after or backoff, 0.1) if attempt.failure else 0
        return replace(reply, final=reply.final or self._pause > LONGEST_PAUSE_SECONDS)

    def _reply(self, request: Request, prompt: Prompt, attempt: Attempt, seconds: float) -> Reply:
        provider, adapter = self._provider, self._provider.adapter
        work = metering.work_of(
            adapter.format, attempt, prompt.model, adapter.lifetime_of_writes(prompt)
        )
        said = adapter.said({} if attempt.failure else attempt.body)
        self._echoes[said.tool_requests] = said.echo
        prefix = sum(block.tokens for block in request.blocks[: request.cached_blocks])
        long_enough = prefix >= (provider.endpoint.minimum_for(request.model) or 1)
        cached = known_part(work.usage.cache_read + work.usage.cache_write) > 0
        return Reply(
            usage=work.usage,
            charge=provider.tariff.charge(work),
            seconds=seconds,
            cache_eligible=cached or (long_enough and not attempt.failure),
            text=said.text.strip(),
            tool_requests=said.tool_requests,
            cut_off=said.stop_reason in LENGTH_STOPS,
            failure=attempt.failure or _emptiness(said),
            final=attempt.final,
            request_id=attempt.request_id,
        )


def _emptiness(said: Said) -> str | None:
    if said.text.strip() or said.tool_requests or said.stop_reason in LENGTH_STOPS:
        return None
    return f"the reply was empty{said.stop_reason and f' ({said.stop_reason[:40]})'}"
